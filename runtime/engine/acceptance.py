"""The checks on the final tree."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from ...compiler.errors import EvaluationError
from ...compiler.plan import Gate, RequireGate, RunGate
from ..model import verdict
from ..model.events import GateResult, Unverified
from ..model.state import Run
from . import checks, gates, untracked
from .rule_context import AttemptError, ReviewTarget, RuleContext, ask_all, job_key
from .scheduler import Scheduler
from .scope import RunScope


def final_checks(context: RuleContext, scheduler: Scheduler) -> tuple[GateResult, ...]:
    """Every measurement is taken. Opinions are asked for only while all before them hold."""
    run = context.run
    own, bound, results = _final_gates(run)

    for gate in gates.of_kind(RequireGate, own):
        results.append(_result(gate, partial(gates.require, gate, RunScope(run, gate.within))))
    results += ask_all(lambda it: _result(it[0], partial(checks.judge, context, *it, run.tip)), bound)
    target = ReviewTarget(run.base.commit, run.tip)
    for gate in gates.opinions(own):
        ask = partial(
            gates.opinion, context, scheduler, gate, target, RunScope(run, gate.within), tuple(results)
        )
        results.append(_result(gate, ask) if all_passed(results) else replace(_failed(gate, ""), passed=None))
    return tuple(results)


def all_passed(results: list[GateResult] | tuple[GateResult, ...]) -> bool:
    return all(result.passed is not False for result in results)


def unverified(context: RuleContext, results: tuple[GateResult, ...]) -> tuple[Unverified, ...]:
    """Why a run whose final checks hold is still not verified."""
    _, bound, _ = _final_gates(context.run)
    return (*verdict.unmeasured(results), *untracked.doubts(context, bound))


def _final_gates(run: Run) -> tuple[list[Gate], list[checks.Bound], list[GateResult]]:
    """The plan's own gates that apply, every `run` gate, and a failure for each that cannot be evaluated."""
    own: list[Gate] = []
    bound = list(_of_stages(run))
    failures: list[GateResult] = []
    for gate in run.plan.gates:
        try:
            scope = RunScope(run, gate.within)
            if scope.is_included() and scope.holds(gate.when):
                own.append(gate)
                if isinstance(gate, RunGate):
                    bound.append((gate, checks.bind(gate, scope)))
        except EvaluationError as error:
            failures.append(_failed(gate, error.message))
    return own, checks.distinct(bound), failures


def _of_stages(run: Run) -> Iterator[checks.Bound]:
    """The `run` gates that finished tasks had to pass, and those of stages that had nothing to do."""
    latest: dict[str, checks.Bound] = {}
    for task in run.finished:
        for gate, check in checks.bound_to(task):
            # A later cycle can give the same id to another item, and can leave a gate's `when` false.
            item = task.assignment.item if gate.per_item else None
            latest[job_key("gate", task.id, gate, item)] = gate, check
    yield from latest.values()
    for instance in run.stages.values():
        if instance.state == "succeeded" and not any(task.state == "done" for task in instance.tasks):
            scope = RunScope(run, instance.stage.within)
            for gate in gates.of_kind(RunGate, instance.stage.gates):
                try:
                    if not gate.per_item and scope.holds(gate.when):
                        yield gate, checks.bind(gate, scope)
                except EvaluationError:
                    continue  # It reads a task's handoff or diff, and there is no task.


def _result(gate: Gate, judge: Callable[[], GateResult]) -> GateResult:
    try:
        return judge()
    except checks.GateFailed as red:
        return replace(red.result, code=red.failure.code, items=red.failure.items)
    except AttemptError as attempt_error:
        return replace(
            _failed(gate, attempt_error.failure.detail),
            code=attempt_error.failure.code,
            items=attempt_error.failure.items,
        )
    except EvaluationError as error:
        return _failed(gate, error.message)


def _failed(gate: Gate, detail: str) -> GateResult:
    return GateResult(name=gate.name, kind=gate.kind, passed=False, detail=detail)
