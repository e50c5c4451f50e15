"""The rule for a stage: it opens when its needs have finished, and ends when its tasks can do no more."""

from ...compiler.errors import EvaluationError
from ..model.events import StageEnded, StageKept, TasksAdded
from ..model.jobs import Commit, Failure
from ..model.state import StageRun, Task
from . import assignments, checks
from .rule_context import AttemptError, RuleContext, ask_all
from .scheduler import Scheduler
from .scope import RunScope
from .tasks import TaskRule
from .topics import AnyTaskMoved, StageOver


class StageRule:
    def __init__(self, context: RuleContext, scheduler: Scheduler, instance: StageRun) -> None:
        self.context = context
        self.scheduler = scheduler
        self.run = context.run
        self.instance = instance
        self.stage = instance.stage
        self._tasks_with_rules = 0

    def advance(self) -> None:
        if self.instance.state == "pending":
            self._wait_for_needs()
            self.context.record(self._opening_event())
        is_replaced = self.run.stages[self.stage.id] is not self.instance
        if self.instance.state != "running" or is_replaced:
            return

        for task in self.instance.tasks[self._tasks_with_rules :]:
            self.context.wake(TaskRule(self.context, self.scheduler, task))
        self._tasks_with_rules = len(self.instance.tasks)
        if self._has_work_left():
            self.context.wait_for(AnyTaskMoved(self.instance))

        event = self._closing_event()
        self.context.record(event)
        if isinstance(event, TasksAdded):
            # The repair task gets its rule on the next pass.
            self.context.wake(self)

    def _wait_for_needs(self) -> None:
        # The last need tends to finish last, so starting there wakes a stage with many needs only once.
        for need in reversed(self.stage.needs):
            if not self.run.stages[need].finished:
                self.context.wait_for(StageOver(need))

    def _opening_event(self) -> TasksAdded | StageEnded | StageKept:
        stage = self.stage
        if stage.once and self.instance.earlier:
            return StageKept(stage.id)
        scope = RunScope(self.run, stage.within)
        try:
            if scope.is_included() and scope.is_true(stage.when):
                return TasksAdded(stage.id, assignments.expand_stage(stage, scope))
        except EvaluationError as error:
            return StageEnded(stage.id, "failed", error.message)
        return StageEnded(stage.id, "skipped")

    def _has_work_left(self) -> bool:
        unsettled = self.instance.unsettled
        if not self.instance.stuck:
            return bool(unsettled)
        # A task that needs a stuck one can never start.
        return any(self._needs_are_done(task) for task in unsettled.values())

    def _needs_are_done(self, task: Task) -> bool:
        return all(self.run.tasks[need].state == "done" for need in task.assignment.needs)

    def _closing_event(self) -> StageEnded | TasksAdded:
        """Ends the stage, or adds a repair task if its items have left a shared gate red."""
        stage, tasks = self.stage, self.instance.tasks
        fans_out = stage.for_each is not None
        was_repaired = bool(tasks) and tasks[-1].assignment.repair
        unfinished = self.instance.stuck + len(self.instance.unsettled)
        tolerated = stage.max_stuck if fans_out else 0
        if unfinished > tolerated or (was_repaired and tasks[-1].state == "stuck"):
            detail = f"{unfinished} of {len(tasks)} tasks did not finish" if len(tasks) > 1 else ""
            return StageEnded(stage.id, "failed", detail)
        if was_repaired or not fans_out:
            return StageEnded(stage.id, "succeeded")

        failure = self._shared_gate_failure()
        if not failure:
            return StageEnded(stage.id, "succeeded")
        if stage.role and not stage.once and any(task.assignment.owns for task in tasks):
            return TasksAdded(stage.id, (assignments.repair(self.run, self.instance, failure),))
        return StageEnded(stage.id, "failed", failure.detail)

    def _shared_gate_failure(self) -> Failure | None:
        """Items landed as long as they made no shared gate worse. Now those gates must be green."""
        shared: list[checks.BoundGate] = []
        for task in self.instance.tasks:
            if task.state == "done":
                shared += [bound for bound in checks.bound_to(task) if not bound.gate.per_item]
        shared = checks.distinct(shared)
        assert self.instance.tip
        # The tree of the stage's last landing is checked already. The tip matters only if that is red.
        if not self._first_failure(shared, self.instance.tip):
            return None
        return self._first_failure(shared, self.run.tip)

    def _first_failure(self, gates: list[checks.BoundGate], commit: Commit) -> Failure | None:
        try:
            ask_all(lambda bound: checks.judge(self.context, bound, commit), gates)
        except AttemptError as error:
            return error.failure
        return None
