"""Which stages come before and after a stage."""

from collections.abc import Iterable, Iterator

from ...compiler.plan import Plan, Stage
from .jobs import Pick
from .state import Run, StageRun, Task


def in_order(plan: Plan) -> Iterator[Stage]:
    """Yields each stage after all the stages that it needs."""
    for wave in plan.waves:
        for id in wave:
            yield plan.stages[id]


def with_dependents(plan: Plan, stages: Iterable[str]) -> tuple[str, ...]:
    """Returns these stages and all that need them, directly or not, in listed order."""
    found = set(stages)
    for stage in in_order(plan):
        if not found.isdisjoint(stage.needs):
            found.add(stage.id)
    return tuple(id for id in plan.stages if id in found)


def ancestors(plan: Plan, stage: Stage) -> list[Stage]:
    """Returns all that a stage needs, directly or not, earliest first."""
    found = set(stage.needs)
    ordered = list(in_order(plan))
    for other in reversed(ordered):
        if other.id in found:
            found.update(other.needs)
    return [other for other in ordered if other.id in found]


def built_on(run: Run, stage: Stage) -> list[StageRun]:
    """Returns the succeeded stages that a stage needs directly. A skipped one is replaced by its needs."""
    needs = list(stage.needs)
    seen = set(needs)
    for id in needs:
        if run.stages[id].state == "skipped":
            further = [need for need in run.plan.stages[id].needs if need not in seen]
            needs.extend(further)
            seen.update(further)
    return [run.stages[id] for id in needs if run.stages[id].state == "succeeded"]


def draft_of(run: Run, task: Task) -> Pick | None:
    """Returns the artifacts that a task continues from: its last attempt's, or an agent's last cycle's."""
    if task.artifacts:
        return task.artifacts
    earlier = run.stages[task.stage.id].earlier
    if not (task.role and task.stage.artifacts and earlier):
        return None
    for other in earlier.tasks:
        if other.id == task.id and other.assignment.item == task.assignment.item:
            return other.artifacts
    return None


def artifacts_for(run: Run, task: Task | None) -> tuple[Pick, ...]:
    """Returns the artifacts of all that the task needs. Without a task, it returns everyone's."""
    if not run.has_artifacts:
        return ()
    stages = ancestors(run.plan, task.stage) if task else in_order(run.plan)
    makers: list[Task] = []
    for stage in stages:
        makers += run.stages[stage.id].tasks
    if task:
        makers += [run.tasks[need] for need in task.assignment.needs]
    return tuple(maker.artifacts for maker in makers if maker.artifacts and maker.state == "done")
