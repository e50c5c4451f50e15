"""What comes before and after a stage."""

from collections.abc import Iterable, Iterator

from ...compiler.plan import Plan, Stage
from ..model.jobs import Pick
from ..model.state import Run, StageRun, Task


def in_order(plan: Plan) -> Iterator[Stage]:
    """Each stage after all that it needs."""
    return (plan.stages[id] for wave in plan.waves for id in wave)


def with_dependents(plan: Plan, stages: Iterable[str]) -> tuple[str, ...]:
    """These stages and all that needs them, directly or not, in listed order."""
    found = set(stages)
    for stage in in_order(plan):
        if not found.isdisjoint(stage.needs):
            found.add(stage.id)
    return tuple(id for id in plan.stages if id in found)


def ancestors(plan: Plan, stage: Stage) -> list[Stage]:
    """All that a stage needs, directly or not, earliest first."""
    found = set(stage.needs)
    for other in reversed(list(in_order(plan))):
        if other.id in found:
            found.update(other.needs)
    return [other for other in in_order(plan) if other.id in found]


def built_on(run: Run, stage: Stage) -> list[StageRun]:
    """The stages that one needs directly. A skipped one gives way to what it needed."""
    todo, seen = list(stage.needs), set(stage.needs)
    for id in todo:
        if run.stages[id].state == "skipped":
            todo += (further := [need for need in run.plan.stages[id].needs if need not in seen])
            seen.update(further)
    return [run.stages[id] for id in todo if run.stages[id].state == "succeeded"]


def draft_of(run: Run, task: Task) -> Pick | None:
    """The artifacts that a task goes on from: its last attempt's or, for an agent, its last cycle's."""
    earlier = run.stages[task.stage.id].earlier
    if task.artifacts or not (task.role and task.stage.artifacts and earlier):
        return task.artifacts
    same = (it for it in earlier.tasks if it.id == task.id and it.assignment.item == task.assignment.item)
    return next((it.artifacts for it in same), None)
