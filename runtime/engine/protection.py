"""A gate's `protect`: files of the base that must stay as they are."""

from collections.abc import Iterable, Iterator

from ...compiler import globs
from ...compiler.errors import EvaluationError
from ...compiler.plan import RunGate
from ..model.state import Run, Task
from . import stage_order
from .ownership import expand_globs
from .scope import RunScope


def protected(run: Run, task: Task, files: Iterable[str]) -> dict[str, str]:
    """Those of the task's files that it had to leave alone, each with the gate that says so."""
    if not run.has_protection:
        return {}
    new = set(task.change.created if task.change else ()).difference(run.changes.files)
    at_base = [path for path in files if path not in new and path not in run.created]
    guards = _guards(run, task) if at_base else ()
    return {path: name for name, guard in guards for path in at_base if globs.matches(guard, path)}


def _guards(run: Run, task: Task) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Every gate is checked again on the final tree, so other stages' gates bind this task too.

    Those of later stages do not: a stage may write the tests that the next one must not touch.
    """
    gates = [
        *((gate, RunScope.for_gates(run, task)) for gate in task.stage.gates),
        *((gate, RunScope(run, gate.within)) for gate in run.plan.gates),
        *((gate, RunScope(run, within)) for gate, within in _of_other_stages(run, task)),
    ]
    for gate, scope in gates:
        if isinstance(gate, RunGate) and gate.protect and _may_apply(gate, scope):
            known = (it for it in gate.protect if scope.can_render(it) and not scope.awaits_a_stage(it))
            yield gate.name, expand_globs(run, scope.render_all(known))


def _of_other_stages(run: Run, task: Task) -> Iterable[tuple[RunGate, str]]:
    """Each with its scope, and once, however many stages name it."""
    later = set(stage_order.with_dependents(run.plan, [task.stage.id]))
    others = (it.stage for id, it in run.stages.items() if id not in later and it.state != "skipped")
    return {
        (gate.name, gate.protect, gate.when, stage.within): (gate, stage.within)
        for stage in others
        for gate in stage.gates
        if isinstance(gate, RunGate) and gate.protect and not gate.per_item
    }.values()


def _may_apply(gate: RunGate, scope: RunScope) -> bool:
    try:
        return scope.is_included() and scope.holds(gate.when)
    except EvaluationError:
        return True
