"""Judges the final tree: the plan's own gates, and the `run` gates of every stage once more."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ...compiler.errors import EvaluationError
from ...compiler.plan import Gate, RequireGate, RunGate
from ..model import verdict
from ..model.events import GateResult, Unverified
from ..model.state import Run
from . import checks, gates, keys, untracked
from .failures import GateFailed
from .merges import ReviewTarget
from .rule_context import AttemptError, RuleContext, ask_all
from .scheduler import Scheduler
from .scope import RunScope


class _FinalGates(NamedTuple):
    of_plan: list[Gate]
    """The plan's own gates whose `when` is true."""
    run_gates: list[checks.BoundGate]
    """The `run` gates of the stages and of the plan."""
    errors: list[GateResult]
    """A failed result for each gate that cannot be evaluated."""


def final_checks(context: RuleContext, scheduler: Scheduler) -> tuple[GateResult, ...]:
    """Judges every `require` and `run` gate. Any other gate is judged only if none before it has failed."""
    run = context.run
    final = _final_gates(run)
    results = list(final.errors)
    for gate in final.of_plan:
        if isinstance(gate, RequireGate):
            results.append(_result_of(gate, partial(gates.judge_require, gate, RunScope(run, gate.within))))

    def judge_run_gate(bound: checks.BoundGate) -> GateResult:
        return _result_of(bound.gate, partial(checks.judge, context, bound, run.tip))

    results += ask_all(judge_run_gate, final.run_gates)

    target = ReviewTarget(run.base.commit, run.tip)
    for gate in gates.gates_judged_on_merge(final.of_plan):
        if none_failed(results):
            scope = RunScope(run, gate.within)
            judge = partial(gates.judge_gate, context, scheduler, gate, target, scope, tuple(results))
            results.append(_result_of(gate, judge))
        else:
            results.append(GateResult(name=gate.name, kind=gate.kind, passed=None))
    return tuple(results)


def none_failed(results: Sequence[GateResult]) -> bool:
    return all(result.passed is not False for result in results)


def unverified(context: RuleContext, results: Sequence[GateResult]) -> tuple[Unverified, ...]:
    """Returns the reasons why a run is not verified, though none of its final checks has failed."""
    run_gates = _final_gates(context.run).run_gates
    return tuple(verdict.unmeasured(results) + untracked.unverified_reasons(context, run_gates))


def _final_gates(run: Run) -> _FinalGates:
    of_plan: list[Gate] = []
    run_gates = _gates_of_finished_tasks(run) + _gates_of_empty_stages(run)
    errors: list[GateResult] = []
    for gate in run.plan.gates:
        scope = RunScope(run, gate.within)
        try:
            if scope.is_included() and scope.is_true(gate.when):
                of_plan.append(gate)
                if isinstance(gate, RunGate):
                    run_gates.append(checks.bind(gate, scope))
        except EvaluationError as error:
            errors.append(_failed_result(gate, error.message))
    return _FinalGates(of_plan, checks.distinct(run_gates), errors)


def _gates_of_finished_tasks(run: Run) -> list[checks.BoundGate]:
    latest: dict[str, checks.BoundGate] = {}
    for task in run.finished:
        for bound in checks.bound_to(task):
            # A later cycle can give the same id to another item, and can leave a gate's `when` false.
            item = task.assignment.item if bound.gate.per_item else None
            latest[keys.digest(task.id, bound.gate, item)] = bound
    return list(latest.values())


def _gates_of_empty_stages(run: Run) -> list[checks.BoundGate]:
    """A stage that succeeded with no finished task, such as one with no items, still has its gates run."""
    found: list[checks.BoundGate] = []
    for instance in run.stages.values():
        if instance.state != "succeeded" or any(task.state == "done" for task in instance.tasks):
            continue
        scope = RunScope(run, instance.stage.within)
        for gate in instance.stage.gates:
            # A gate that reads a task's handoff or diff is left out, since there is no task.
            with suppress(EvaluationError):
                if isinstance(gate, RunGate) and not gate.per_item and scope.is_true(gate.when):
                    found.append(checks.bind(gate, scope))
    return found


def _result_of(gate: Gate, judge: Callable[[], GateResult]) -> GateResult:
    """Turns a gate's failure into its result, because the final checks report on every gate."""
    try:
        return judge()
    except AttemptError as error:
        failure = error.failure
        result = error.result if isinstance(error, GateFailed) else _failed_result(gate, failure.detail)
        return replace(result, code=failure.code, items=failure.items)
    except EvaluationError as error:
        return _failed_result(gate, error.message)


def _failed_result(gate: Gate, detail: str) -> GateResult:
    return GateResult(name=gate.name, kind=gate.kind, passed=False, detail=detail)
