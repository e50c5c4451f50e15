"""A gate's `protect`: files of the base that must stay as they are."""

from collections.abc import Iterable, Iterator

from ...compiler import globs
from ...compiler.errors import EvaluationError
from ...compiler.plan import RunGate
from ..model import stage_order
from ..model.events import Globs
from ..model.state import Run, Task
from .ownership import expand_globs
from .scope import RunScope


def protected(run: Run, task: Task, files: Iterable[str]) -> dict[str, str]:
    """Returns those of the files that the task must leave alone, each with the gate that says so."""
    if not run.has_protection:
        return {}
    new: set[str] = set()
    if task.change:
        new = set(task.change.created).difference(run.changes.files)
    at_base = [path for path in files if path not in new and path not in run.created]
    if not at_base:
        return {}

    found: dict[str, str] = {}
    for gate_name, patterns in _protected_patterns(run, task):
        for path in at_base:
            if globs.matches(patterns, path):
                found[path] = gate_name
    return found


def _protected_patterns(run: Run, task: Task) -> Iterator[tuple[str, Globs]]:
    gates = [(gate, RunScope.for_gates(run, task)) for gate in task.stage.gates]
    gates += [(gate, RunScope(run, gate.within)) for gate in run.plan.gates]
    gates += _gates_of_other_stages(run, task)
    for gate, scope in gates:
        if isinstance(gate, RunGate) and gate.protect and _may_apply(gate, scope):
            known = [
                text for text in gate.protect if scope.can_render(text) and not scope.awaits_a_stage(text)
            ]
            yield gate.name, expand_globs(run, scope.render_all(known))


def _gates_of_other_stages(run: Run, task: Task) -> Iterable[tuple[RunGate, RunScope]]:
    """Every gate is checked again on the final tree, so the gates of other stages bind this task too.

    Those of later stages do not: a stage may write the tests that the next one must not touch.
    """
    later = set(stage_order.with_dependents(run.plan, [task.stage.id]))
    unique: dict[object, tuple[RunGate, RunScope]] = {}
    for id, instance in run.stages.items():
        if id in later or instance.state == "skipped":
            continue
        within = instance.stage.within
        for gate in instance.stage.gates:
            if isinstance(gate, RunGate) and gate.protect and not gate.per_item:
                unique[gate.name, gate.protect, gate.when, within] = gate, RunScope(run, within)
    return unique.values()


def _may_apply(gate: RunGate, scope: RunScope) -> bool:
    """A condition that cannot be evaluated yet may still come true, so the gate protects its files now."""
    try:
        return scope.is_included() and scope.is_true(gate.when)
    except EvaluationError:
        return True
