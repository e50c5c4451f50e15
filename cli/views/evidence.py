"""Shows what the runtime measured: the results of gates, and the caveats that go with them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...compiler.plan import RunGate
from ...runtime.model.events import GateResult, RedAtBase, Unverified
from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary
from .formatting import count, excerpt, first_line, marked, shell, short_id, short_list
from .page import Line, Page, Quote, Span, Table, Text, facts, joined, section

RESULTS = {True: "passed", False: "failed", None: "not run"}
_MAX_VARIANTS = 3


def verification(summary: Summary, gaps: Iterable[str]) -> Text:
    """Says whether the run is verified, and with which exceptions or why not."""
    if summary.verified:
        exceptions = list(gaps)
        if any(gate.kind == "run" and gate.known_failures for gate in summary.gates):
            exceptions.insert(0, "the known failures")
        claim = "yes: every command gate ran on the final tree and passed"
        if exceptions:
            claim += ", but for " + ", and for ".join(exceptions)
        return Span(claim, "good")
    if summary.status != "passed":
        return "no: the run has not passed"
    return Span(f"no. {why_unverified(summary.unverified)}", "warning")


def why_unverified(reasons: Iterable[Unverified]) -> str:
    return " ".join(reason.detail for reason in reasons)


def item_gaps(run: Run) -> Iterator[str]:
    """Describes the gates that use `item` and never ran for the stuck tasks that `max_stuck` allowed."""
    for instance in run.stages.values():
        names = [gate.name for gate in instance.stage.gates if isinstance(gate, RunGate) and gate.per_item]
        if not names:
            continue
        unfinished = sum(task.state != "done" for task in instance.tasks)
        if unfinished:
            gates = "the gates" if len(names) > 1 else "the gate"
            yield f"{gates} {short_list(names)}, which did not run for {count(unfinished, 'unfinished task')}"


def final_gates(run: Run, summary: Summary, *, lines: int) -> Page:
    unreached = "" if run.final_gates else " · the run has not come to them"
    title = ["Gates on the final tree", Span(unreached, "faint")]
    return section(title, gates_page(summary.gates, lines=lines))


def gates_page(gates: Iterable[GateResult], *, lines: int, landed: bool = False) -> Page:
    """Yields a table of gates, and then up to `lines` lines of each failure.

    A gate that uses `item` has a result for each task, so results with the same verdict share a row.
    If the task has `landed`, a red gate did not stop it, and the gate's detail is only a note on why not.
    """
    groups: defaultdict[tuple[str, bool | None], list[GateResult]] = defaultdict(list)
    for gate in gates:
        groups[gate.name, gate.passed].append(gate)
    yield Table([_gate_row(results, landed) for results in groups.values()])
    if landed:
        return
    for results in groups.values():
        details = dict.fromkeys(gate.detail for gate in results if gate.passed is False and gate.detail)
        for detail in list(details)[:_MAX_VARIANTS]:
            yield Quote(excerpt(detail, lines))


def red_at_base(found: Iterable[RedAtBase], most: int | None = 3) -> Page:
    for red in found:
        failures = short_list(red.tests, most) or first_line(red.detail)
        warning = Span(f"! {red.gate} is already red at the base", "warning")
        yield Line([warning, f": {failures}" if failures else ""])


def caveats(summary: Summary, most: int | None) -> Table:
    """Lists what a reader should know before trusting the gates, with up to `most` names in a row."""
    gates = list(summary.gates)
    granted: list[str] = []
    for task in summary.tasks:
        if task.state == "done":
            gates += task.gates
            granted += [f"{path} to {task.id}" for path in task.granted]
    already_red: list[str] = []
    for red in summary.red_at_base:
        already_red += red.tests or [red.gate]
    known_failures: list[str] = []
    for gate in summary.gates:
        known_failures += gate.known_failures

    def listing(names: Iterable[str]) -> str:
        return short_list(list(dict.fromkeys(names)), most)

    return facts(
        ("Red at the base", listing(already_red)),
        ("Known failures", listing(known_failures)),
        ("Passed on a rerun (flaky)", listing(gate.name for gate in gates if gate.flaky)),
        ("Changed tests and settings", listing(summary.changed_tests)),
        ("Retired tests", listing(retired_tests(gates))),
        ("Granted paths", listing(granted)),
        ("Untracked, not on the branch", listing(summary.left_off_branch) if summary.branch else ""),
    )


def retired_tests(gates: Iterable[GateResult]) -> list[str]:
    tests: list[str] = []
    for gate in gates:
        tests += gate.retired
    return tests


def _gate_row(results: Sequence[GateResult], landed: bool) -> list[Text]:
    """Returns one row for `results`, which all have the same name and verdict."""
    gate = results[0]
    variants = list(dict.fromkeys(_gate_notes(result, landed) for result in results))
    notes: list[Text] = []
    if len(variants) <= _MAX_VARIANTS:
        for variant in variants:
            notes += variant
    else:
        notes += variants[0]
        notes.append(f"and {len(variants) - 1:,} like it")
    if any(result.flaky for result in results):
        notes.append(Span("flaky", "warning"))
    if gate.tree and gate.passed is not None:
        notes.append(Span(f"tree {short_id(gate.tree)}", "faint"))
    verdict = "still red" if landed and gate.passed is False else RESULTS[gate.passed]
    name = gate.name
    if len(results) > 1:
        name += f" ({len(results):,} checks)"
    return [marked(verdict), name, joined(notes)]


def _gate_notes(gate: GateResult, landed: bool) -> tuple[Span, ...]:
    notes = [Span(text, "code") for text in map(shell, gate.commands) if text != gate.name]
    detail = gate.detail
    if gate.kind == "critic":
        detail = " ".join(detail.split())  # A critic's detail has a line for each lens.
    # The detail of a failure is quoted below the table instead.
    if detail and (landed or gate.passed is not False):
        notes.append(Span(first_line(detail, 1000)))
    return tuple(notes)
