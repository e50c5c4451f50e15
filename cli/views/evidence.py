"""What the runtime measured: gates, and all that a reader should know before trusting them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...runtime.events import GateResult, RedAtBase
from ...runtime.state import Run
from ...runtime.summary import Summary
from .page import Line, Page, Quote, Span, Table, Text, facts, joined, section
from .words import excerpt, first_line, marked, shell, short_id, some

RESULTS = {True: "passed", False: "failed", None: "not run"}


def verification(summary: Summary) -> Text:
    commands = [gate for gate in summary.gates if gate.kind == "run"]
    if summary.verified:
        tolerated = ", but for the known failures" if any(gate.known_failures for gate in commands) else ""
        return Span(f"yes: every command gate ran on the final tree and passed{tolerated}", "good")
    if summary.status != "passed":
        return "no: the run has not passed"
    missing = [gate.name for gate in commands if gate.passed is None]
    why = f"{some(missing)} did not run" if missing else "no gate ran a command"
    return Span(f"no: {why} on the final tree", "warning")


def final_gates(run: Run, summary: Summary, *, lines: int) -> Page:
    unreached = "" if run.final_gates else " · the run has not come to them"
    title = ["Gates on the final tree", Span(unreached, "faint")]
    return section(title, gates_page(summary.gates, lines=lines))


def gates_page(gates: Sequence[GateResult], *, lines: int, indent: int = 2) -> Page:
    """At most `lines` gates, and as many lines of each failure: a gate that uses `item` has one per task."""
    shown = gates if len(gates) <= lines else sorted(gates, key=_worst_first)[:lines]
    yield Table([_gate_row(gate) for gate in shown], indent=indent)
    if rest := Counter(RESULTS[gate.passed] for gate in gates) - Counter(RESULTS[it.passed] for it in shown):
        yield Line("and " + ", ".join(f"{number:,} more {result}" for result, number in rest.items()), indent)
    for gate in shown:
        if gate.passed is False and gate.detail:
            yield Quote(excerpt(gate.detail, lines), indent)


def red_at_base(found: Iterable[RedAtBase], most: int | None = 3) -> Page:
    for red in found:
        what = some(red.tests, most) or first_line(red.detail)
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
    return facts(*((label, some(list(dict.fromkeys(names)), most)) for label, names in listed.items()))


def _worst_first(gate: GateResult) -> int:
    return (False, None, True).index(gate.passed)


def _gate_row(gate: GateResult) -> list[Text]:
    commands = [Span(text, "code") for text in map(shell, gate.commands) if text != gate.name]
    # A critic's detail has a line for each lens.
    detail = " ".join(gate.detail.split()) if gate.kind == "critic" else gate.detail
    notes = [
        first_line(detail, 1000) if gate.passed is not False else "",
        Span("flaky", "warning") if gate.flaky else "",
        Span(f"tree {short_id(gate.tree)}", "faint") if gate.tree and gate.passed is not None else "",
    ]
    return [marked(RESULTS[gate.passed]), gate.name, joined([*commands, *notes])]
