"""A task's gates, cheapest first: `require`, `run`, `critic`, `approval`."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from ...compiler import expressions
from ...compiler.errors import EvaluationError
from ...compiler.plan import ApprovalGate, CriticGate, Gate, Json, RequireGate, RunGate
from ...compiler.values import short_json
from ..model.events import Cleared, GateResult
from ..model.jobs import failure_items
from ..model.state import Run, Task
from . import approvals, checks, critics, landing, protection
from .formatting import listing
from .rule_context import AttemptError, ReviewTarget, RuleContext
from .scheduler import Scheduler
from .scope import RunScope

G = TypeVar("G", bound=Gate)
Opinion = CriticGate | ApprovalGate


def pass_gates(context: RuleContext, scheduler: Scheduler, task: Task) -> Cleared:
    """Returns once the work has passed every gate that need not wait for its landing."""
    scope = RunScope.for_gates(context.run, task)
    try:
        gates = {at: gate for at, gate in enumerate(task.stage.gates) if _applies(gate, task, scope)}
        results = [require(gate, scope) for gate in of_kind(RequireGate, gates.values())]
        bound = {
            at: (gate, checks.bind(gate, scope)) for at, gate in gates.items() if isinstance(gate, RunGate)
        }
    except EvaluationError as error:
        raise AttemptError(
            "gate", f"A gate has no value for this work: {error.message}", code="no_value"
        ) from error
    _check_integrity(context, task, bound.values())
    judges = opinions(gates.values())
    # A change that nobody has to look at has its `run` gates checked once, as it lands.
    if judges or (bound and not task.change):
        target = landing.trial_merge(context, task)
        results += checks.judge_task(
            context, task, list(bound.values()), target.before, target.after, task.assignment.retires
        )
        for gate in judges:
            results.append(opinion(context, scheduler, gate, target, scope, results))
    edited = approvals.ask_plan_approval(context, task)
    applied = {at: check for at, (_, check) in bound.items()}
    return Cleared(task=task.id, gates=tuple(results), checks=applied, edited=edited)


def _check_integrity(context: RuleContext, task: Task, bound: Iterable[checks.Bound]) -> None:
    if tampered := protection.protected(context.run, task, task.files):
        lines = [f"{path} (the gate {gate})" for path, gate in tampered.items()]
        raise AttemptError(
            "gate",
            f"The change touches protected files:\n{listing(lines)}",
            code="protected_files",
            items=failure_items(lines),
        )
    for gate, check in bound:
        if gate.must_fail_before and task.change:
            checks.fails_without_the_fix(context, gate, check, task)


def objection(run: Run, task: Task, edited: Json) -> str | None:
    """What the stage's `require` gates have against a person's version of the task's plan."""
    scope = RunScope.for_gates(run, task).with_names(handoff=edited)
    try:
        for gate in of_kind(RequireGate, task.stage.gates):
            if _applies(gate, task, scope):
                require(gate, scope)
    except AttemptError as attempt_error:
        return attempt_error.failure.detail
    except EvaluationError as error:
        return error.message
    return None


def of_kind(kind: type[G], gates: Iterable[Gate]) -> list[G]:
    return [gate for gate in gates if isinstance(gate, kind)]


def require(gate: RequireGate, scope: RunScope) -> GateResult:
    if scope.holds(gate.expression):
        return GateResult(name=gate.name, kind="require", passed=True)
    values = (
        f"{name} = {short_json(scope(name), 600)}" for name in sorted(expressions.names(gate.expression))
    )
    raise AttemptError(
        "gate",
        f"`{gate.expression}` is false.\n{listing(values)}",
        code="require_false",
        items=failure_items([gate.expression]),
    )


def opinions(gates: Iterable[Gate]) -> list[Opinion]:
    """All that are not measured, so that no kind can be passed over. A person is asked last."""
    others = (gate for gate in gates if not isinstance(gate, RequireGate | RunGate))
    return sorted(others, key=lambda gate: isinstance(gate, ApprovalGate))


def opinion(
    context: RuleContext,
    scheduler: Scheduler,
    gate: Opinion,
    target: ReviewTarget,
    scope: RunScope,
    results: Sequence[GateResult],
) -> GateResult:
    match gate:
        case CriticGate():
            return critics.judge(context, scheduler, gate, target, scope, results)
        case ApprovalGate():
            return approvals.ask_gate_approval(context, gate, target, scope)


def _applies(gate: Gate, task: Task, scope: RunScope) -> bool:
    return not (gate.per_item and task.assignment.repair) and scope.holds(gate.when)
