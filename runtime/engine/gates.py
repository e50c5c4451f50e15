"""A task's gates, cheapest first: `require`, `run`, `critic`, `approval`."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from ...compiler import expressions
from ...compiler.evaluation import EvaluationError, glimpse
from ...compiler.plan import ApprovalGate, CriticGate, Gate, Json, RequireGate, RunGate
from ..events import Cleared, GateResult
from ..state import Run, Task
from . import approvals, checks, critics, landing, protection
from .agenda import Agenda, Fault
from .prose import listing
from .roster import Roster
from .scope import Scope
from .subject import Subject

G = TypeVar("G", bound=Gate)
Opinion = CriticGate | ApprovalGate


def clear(agenda: Agenda, roster: Roster, task: Task) -> Cleared:
    """Returns once the work has passed every gate that need not wait for its landing."""
    scope = Scope.for_gates(agenda.run, task)
    try:
        gates = {at: gate for at, gate in enumerate(task.stage.gates) if _applies(gate, task, scope)}
        results = [require(gate, scope) for gate in of_kind(RequireGate, gates.values())]
        bound = {
            at: (gate, checks.bind(gate, scope)) for at, gate in gates.items() if isinstance(gate, RunGate)
        }
    except EvaluationError as error:
        raise Fault("gate", f"A gate has no value for this work: {error.message}") from error
    _check_integrity(agenda, task, bound.values())
    judges = opinions(gates.values())
    # A change that nobody has to look at has its `run` gates checked once, as it lands.
    if judges or (bound and not task.change):
        subject = landing.trial(agenda, task)
        results += checks.judge_task(
            agenda, task, list(bound.values()), subject.before, subject.after, task.assignment.retires
        )
        for gate in judges:
            results.append(opinion(agenda, roster, gate, subject, scope, results))
    edited = approvals.of_plan(agenda, task)
    applied = {at: check for at, (_, check) in bound.items()}
    return Cleared(task=task.id, gates=tuple(results), checks=applied, edited=edited)


def _check_integrity(agenda: Agenda, task: Task, bound: Iterable[checks.Bound]) -> None:
    if tampered := protection.protected(agenda.run, task, task.files):
        lines = (f"{path} (the gate {gate})" for path, gate in tampered.items())
        raise Fault("gate", f"The change touches protected files:\n{listing(lines)}")
    for gate, check in bound:
        if gate.must_fail_before and task.change:
            checks.fails_without_the_fix(agenda, gate, check, task)


def objection(run: Run, task: Task, edited: Json) -> str | None:
    """What the stage's `require` gates have against a person's version of the task's plan."""
    scope = Scope.for_gates(run, task).adding(handoff=edited)
    try:
        for gate in of_kind(RequireGate, task.stage.gates):
            if _applies(gate, task, scope):
                require(gate, scope)
    except Fault as fault:
        return fault.failure.detail
    except EvaluationError as error:
        return error.message
    return None


def of_kind(kind: type[G], gates: Iterable[Gate]) -> list[G]:
    return [gate for gate in gates if isinstance(gate, kind)]


def require(gate: RequireGate, scope: Scope) -> GateResult:
    if scope.holds(gate.expression):
        return GateResult(name=gate.name, kind="require", passed=True)
    values = (f"{name} = {glimpse(scope(name), 600)}" for name in sorted(expressions.names(gate.expression)))
    raise Fault("gate", f"`{gate.expression}` is false.\n{listing(values)}")


def opinions(gates: Iterable[Gate]) -> list[Opinion]:
    """All that are not measured, so that no kind can be passed over. A person is asked last."""
    others = (gate for gate in gates if not isinstance(gate, RequireGate | RunGate))
    return sorted(others, key=lambda gate: isinstance(gate, ApprovalGate))


def opinion(
    agenda: Agenda,
    roster: Roster,
    gate: Opinion,
    subject: Subject,
    scope: Scope,
    results: Sequence[GateResult],
) -> GateResult:
    match gate:
        case CriticGate():
            return critics.judge(agenda, roster, gate, subject, scope, results)
        case ApprovalGate():
            return approvals.of_gate(agenda, gate, subject, scope)


def _applies(gate: Gate, task: Task, scope: Scope) -> bool:
    return not (gate.per_item and task.assignment.repair) and scope.holds(gate.when)
