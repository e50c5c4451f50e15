"""What the runtime measured: gates, and all that a reader should know before trusting them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...compiler.plan import RunGate
from ...runtime.model.events import GateResult, RedAtBase, Unverified
from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary
from .formatting import count, excerpt, first_line, marked, shell, short_id, short_list
from .page import Line, Page, Quote, Span, Table, Text, facts, joined, section

RESULTS = {True: "passed", False: "failed", None: "not run"}
_MOST_ALIKE = 3


def verification(summary: Summary, gaps: Iterable[str]) -> Text:
    commands = [gate for gate in summary.gates if gate.kind == "run"]
    if summary.verified:
        known = ["the known failures"] if any(gate.known_failures for gate in commands) else []
        but = ", and for ".join([*known, *gaps])
        claim = "yes: every command gate ran on the final tree and passed"
        return Span(f"{claim}, but for {but}" if but else claim, "good")
    if summary.status != "passed":
        return "no: the run has not passed"
    return Span(f"no. {why_unverified(summary.unverified)}", "warning")


def why_unverified(reasons: Iterable[Unverified]) -> str:
    return " ".join(reason.detail for reason in reasons)


def item_gaps(run: Run) -> Iterator[str]:
    """A gate that reads `item` never sees the items that `max_stuck` let through."""
    for instance in run.stages.values():
        names = [gate.name for gate in instance.stage.gates if isinstance(gate, RunGate) and gate.per_item]
        if names and (left := sum(task.state != "done" for task in instance.tasks)):
            gates = f"the gate{'s' * (len(names) > 1)} {short_list(names)}"
            yield f"{gates}, which did not run for {count(left, 'unfinished task')}"


def final_gates(run: Run, summary: Summary, *, lines: int) -> Page:
    unreached = "" if run.final_gates else " · the run has not come to them"
    title = ["Gates on the final tree", Span(unreached, "faint")]
    return section(title, gates_page(summary.gates, lines=lines))


def gates_page(gates: Iterable[GateResult], *, lines: int, landed: bool = False) -> Page:
    """A gate that uses `item` has a result for each task, so equal results share a row.

    A red gate did not stop a task that has `landed`, and its detail only says why not.
    """
    groups: defaultdict[tuple[str, bool | None], list[GateResult]] = defaultdict(list)
    for gate in gates:
        groups[gate.name, gate.passed].append(gate)
    yield Table([_gate_row(alike, landed) for alike in groups.values()])
    for alike in () if landed else groups.values():
        details = dict.fromkeys(gate.detail for gate in alike if gate.passed is False and gate.detail)
        yield from (Quote(excerpt(detail, lines)) for detail in list(details)[:_MOST_ALIKE])


def red_at_base(found: Iterable[RedAtBase], most: int | None = 3) -> Page:
    for red in found:
        what = short_list(red.tests, most) or first_line(red.detail)
        yield Line([Span(f"! {red.gate} is already red at the base", "warning"), what and f": {what}"])


def caveats(summary: Summary, most: int | None) -> Table:
    done = [task for task in summary.tasks if task.state == "done"]
    gates = [*summary.gates, *(gate for task in done for gate in task.gates)]
    listed = {
        "Red at the base": (name for red in summary.red_at_base for name in red.tests or [red.gate]),
        "Known failures": (test for gate in summary.gates for test in gate.known_failures),
        "Passed on a rerun (flaky)": (gate.name for gate in gates if gate.flaky),
        "Changed tests and settings": summary.changed_tests,
        "Retired tests": (test for gate in gates for test in gate.retired),
        "Granted paths": (f"{path} to {task.id}" for task in done for path in task.granted),
        "Untracked, not on the branch": summary.left_off_branch if summary.branch else (),
    }
    return facts(*((label, short_list(list(dict.fromkeys(names)), most)) for label, names in listed.items()))


def _gate_row(alike: Sequence[GateResult], landed: bool) -> list[Text]:
    gate = alike[0]
    variants = list(dict.fromkeys(_particulars(it, landed) for it in alike))
    shown = variants if len(variants) <= _MOST_ALIKE else variants[:1]
    notes = [
        *(span for variant in shown for span in variant),
        f"and {len(variants) - len(shown):,} like it" if shown != variants else "",
        Span("flaky", "warning") if any(it.flaky for it in alike) else "",
        Span(f"tree {short_id(gate.tree)}", "faint") if gate.tree and gate.passed is not None else "",
    ]
    result = "still red" if landed and gate.passed is False else RESULTS[gate.passed]
    return [marked(result), gate.name + (f" ({len(alike):,} checks)" if alike[1:] else ""), joined(notes)]


def _particulars(gate: GateResult, landed: bool) -> tuple[Span, ...]:
    commands = (Span(text, "code") for text in map(shell, gate.commands) if text != gate.name)
    # A critic's detail has a line for each lens.
    detail = " ".join(gate.detail.split()) if gate.kind == "critic" else gate.detail
    is_note = detail and (landed or gate.passed is not False)
    return (*commands, *([Span(first_line(detail, 1000))] if is_note else []))
