"""Judges a task's gates, cheapest first. `judge_gate` is where a new kind of gate is added.

`require` gates come first, then `run` gates (`checks.py`). All other kinds follow, one at a time, and see
the change merged on trial. `acceptance.py` judges the final tree with the same functions.
"""

from collections.abc import Iterable, Sequence

from ...compiler import expressions
from ...compiler.errors import EvaluationError
from ...compiler.plan import ApprovalGate, CriticGate, Gate, Json, RequireGate, RunGate, judging_order
from ...compiler.values import short_json
from ..model.events import Cleared, GateResult
from ..model.jobs import failure_items
from ..model.state import Run, Task
from . import approvals, checks, critics, protection
from .formatting import listing
from .merges import ReviewTarget, trial_merge
from .rule_context import AttemptError, RuleContext
from .scheduler import Scheduler
from .scope import RunScope


def judge_gate(
    context: RuleContext,
    scheduler: Scheduler,
    gate: Gate,
    target: ReviewTarget,
    scope: RunScope,
    results: Sequence[GateResult],
) -> GateResult:
    """Judges one of the `gates_judged_on_merge`, on a task's change or on the final tree.

    Returns a result that has passed, or raises `AttemptError("gate", why)`. `target` has the commits and
    the task, `scope` renders templates, and `results` are those of the earlier gates. This is called again
    after every `Wait`, so anything slow must be a job: see `RuleContext.outcome`.
    """
    assert not isinstance(gate, RequireGate | RunGate)
    match gate:
        case CriticGate():
            return critics.judge(context, scheduler, gate, target, scope, results)
        case ApprovalGate():
            return approvals.ask_gate_approval(context, gate, target, scope)


def gates_judged_on_merge(gates: Iterable[Gate]) -> list[Gate]:
    """Returns the gates for `judge_gate`, in order. It selects by exclusion so that no kind is skipped."""
    others = [gate for gate in gates if not isinstance(gate, RequireGate | RunGate)]
    return sorted(others, key=lambda gate: judging_order(gate.kind))


def judge_require(gate: RequireGate, scope: RunScope) -> GateResult:
    if scope.is_true(gate.expression):
        return GateResult(name=gate.name, kind="require", passed=True)
    names = sorted(expressions.names(gate.expression))
    values = [f"{name} = {short_json(scope(name), 600)}" for name in names]
    detail = f"`{gate.expression}` is false.\n{listing(values)}"
    raise AttemptError("gate", detail, code="require_false", items=failure_items([gate.expression]))


def pass_gates(context: RuleContext, scheduler: Scheduler, task: Task) -> Cleared:
    """Returns once the work has passed every gate that need not wait for its landing."""
    scope = RunScope.for_gates(context.run, task)
    results: list[GateResult] = []
    run_gates: dict[int, checks.BoundGate] = {}
    try:
        gates = {index: gate for index, gate in enumerate(task.stage.gates) if _applies(gate, task, scope)}
        for gate in gates.values():
            if isinstance(gate, RequireGate):
                results.append(judge_require(gate, scope))
        for index, gate in gates.items():
            if isinstance(gate, RunGate):
                run_gates[index] = checks.bind(gate, scope)
    except EvaluationError as error:
        detail = f"A gate has no value for this work: {error.message}"
        raise AttemptError("gate", detail, code="no_value") from error

    _check_protected_files(context.run, task)
    for bound in run_gates.values():
        if bound.gate.must_fail_before and task.change:
            checks.check_fails_without_fix(context, bound, task)

    reviews = gates_judged_on_merge(gates.values())
    # A change that nobody reviews has its `run` gates checked only once, when it lands.
    if reviews or (run_gates and not task.change):
        target = trial_merge(context, task)
        retires = task.assignment.retires
        results += checks.judge_task(context, task, run_gates.values(), target.before, target.after, retires)
        for gate in reviews:
            results.append(judge_gate(context, scheduler, gate, target, scope, results))

    edited = approvals.ask_plan_approval(context, task)
    applied = {index: bound.check for index, bound in run_gates.items()}
    return Cleared(task=task.id, gates=tuple(results), checks=applied, edited=edited)


def objection(run: Run, task: Task, edited: Json) -> str | None:
    """Returns why the stage's `require` gates refuse a person's version of the task's plan, if they do."""
    scope = RunScope.for_gates(run, task).with_names(handoff=edited)
    try:
        for gate in task.stage.gates:
            if isinstance(gate, RequireGate) and _applies(gate, task, scope):
                judge_require(gate, scope)
    except AttemptError as error:
        return error.failure.detail
    except EvaluationError as error:
        return error.message
    return None


def _applies(gate: Gate, task: Task, scope: RunScope) -> bool:
    if gate.per_item and task.assignment.repair:
        return False
    return scope.is_true(gate.when)


def _check_protected_files(run: Run, task: Task) -> None:
    if protected := protection.protected(run, task, task.files):
        lines = [f"{path} (the gate {gate})" for path, gate in protected.items()]
        detail = f"The change touches protected files:\n{listing(lines)}"
        raise AttemptError("gate", detail, code="protected_files", items=failure_items(lines))
