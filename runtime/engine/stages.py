"""A stage opens when what it needs has finished, and ends when its tasks can do no more."""

from ...compiler.errors import EvaluationError
from ..model.events import StageEnded, StageKept, TasksAdded
from ..model.jobs import Failure
from ..model.state import StageRun, Task
from . import assignments, checks
from .rule_context import AttemptError, RuleContext, ask_all
from .scheduler import Scheduler
from .scope import RunScope
from .tasks import TaskRule


class StageRule:
    def __init__(self, context: RuleContext, scheduler: Scheduler, instance: StageRun) -> None:
        self.context, self.scheduler, self.run = context, scheduler, context.run
        self.instance, self.stage = instance, instance.stage
        self._tasks_with_rules = 0

    def advance(self) -> None:
        if self.instance.state == "pending":
            self._open()
        if self.instance.state != "running" or self.run.stages[self.stage.id] is not self.instance:
            return
        for task in self.instance.tasks[self._tasks_with_rules :]:
            self.context.wake(TaskRule(self.context, self.scheduler, task))
        self._tasks_with_rules = len(self.instance.tasks)
        if self._can_go_on():
            self.context.wait_for(self.instance)
        self._close()

    def _open(self) -> None:
        # From the last, which tends to finish last: a stage with many needs is then woken once.
        for need in reversed(self.stage.needs):
            if not self.run.stages[need].finished:
                self.context.wait_for(("stage", need))
        if self.stage.once and self.instance.earlier:
            return self.context.record(StageKept(self.stage.id))
        scope = RunScope(self.run, self.stage.within)
        try:
            wanted = scope.is_included() and scope.holds(self.stage.when)
            tasks = assignments.expand_stage(self.stage, scope) if wanted else None
        except EvaluationError as error:
            return self.context.record(StageEnded(self.stage.id, "failed", error.message))
        id = self.stage.id
        return self.context.record(StageEnded(id, "skipped") if tasks is None else TasksAdded(id, tasks))

    def _can_go_on(self) -> bool:
        unsettled = self.instance.unsettled
        return any(map(self._is_free, unsettled.values())) if self.instance.stuck else bool(unsettled)

    def _is_free(self, task: Task) -> bool:
        return all(self.run.tasks[need].state == "done" for need in task.assignment.needs)

    def _close(self) -> None:
        instance, id = self.instance, self.stage.id
        unfinished = instance.stuck + len(instance.unsettled)
        repair = next((task for task in instance.tasks[-1:] if task.assignment.repair), None)
        tolerated = self.stage.max_stuck if self.stage.for_each is not None else 0
        if unfinished > tolerated or (repair and repair.state == "stuck"):
            detail = (
                f"{unfinished} of {len(instance.tasks)} tasks did not finish" if instance.tasks[1:] else ""
            )
            return self.context.record(StageEnded(id, "failed", detail))
        if repair or self.stage.for_each is None or not (red := self._still_red()):
            return self.context.record(StageEnded(id, "succeeded"))
        if not (self.stage.role and any(task.assignment.owns for task in instance.tasks)) or self.stage.once:
            return self.context.record(StageEnded(id, "failed", red.detail))
        self.context.record(TasksAdded(id, (assignments.repair(self.run, instance, red),)))
        return self.context.wake(self)

    def _still_red(self) -> Failure | None:
        """Tasks landed as long as no shared gate got worse. Now those gates must be green."""
        shared = checks.distinct(
            (gate, check)
            for task in self.instance.tasks
            for gate, check in checks.bound_to(task)
            if task.state == "done" and not gate.per_item
        )
        assert self.instance.tip
        failure = None
        # The tree of the stage's last landing is checked already; the tip matters only if that is red.
        for commit in (self.instance.tip, self.run.tip):
            try:
                ask_all(lambda bound, at=commit: checks.judge(self.context, *bound, at), shared)
            except AttemptError as error:
                failure = error.failure
            else:
                return None
        return failure
