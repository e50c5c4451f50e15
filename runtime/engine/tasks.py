"""One task's attempts, from a free worker to the landing queue."""

from msgspec.structs import replace

from ...compiler.errors import EvaluationError
from ..model import events as e
from ..model.jobs import Pick, Worked
from ..model.state import Attempt, Task
from . import audit, calls, critics, gates, ownership, protection
from .failures import fail
from .rule_context import AttemptError, RuleContext
from .scheduler import Scheduler


class TaskRule:
    def __init__(self, context: RuleContext, scheduler: Scheduler, task: Task) -> None:
        self.context, self.scheduler, self.run, self.task = context, scheduler, context.run, task

    def advance(self) -> None:
        while self.task.state in ("pending", "in_progress"):
            try:
                self._attempt()
            except AttemptError as attempt_error:
                fail(self.context, self.task, attempt_error)
            except EvaluationError as error:
                detail = f"A template of `{self.task.stage.id}` has no value: {error.message}"
                fail(self.context, self.task, AttemptError("executor", detail, final=True))

    def _attempt(self) -> None:
        task = self.task
        if not task.attempting:
            self._begin()
        attempt = task.attempt
        assert attempt
        if attempt.cleared:
            self.context.wait_for(task)
        if not attempt.work:
            self._plan_first()
            self._hand_in()
        audit.audit(self.run, task)
        self.context.record(gates.pass_gates(self.context, self.scheduler, task))

    def _begin(self) -> None:
        task = self.task
        for need in map(self.run.tasks.__getitem__, reversed(task.assignment.needs)):
            if need.state != "done":
                self.context.wait_for(need)
        if ahead := ownership.ahead_in_turn(self.run, task):
            self.context.wait_for(ahead)
        executor = calls.executor_of(self.run, self.run.plan.roles[task.role]).name if task.role else None
        self.scheduler.claim(task, executor, new_attempt=True)
        self.scheduler.reserve(task)
        self.context.record(e.AttemptStarted(task.id, task.attempt and self._carried(task.attempt)))

    def _carried(self, last: Attempt) -> Pick | None:
        """The last attempt's work, less what the task may not change or another has changed since."""
        task = self.task
        work = Pick(task.change.commit, task.files) if last.work and task.change else None
        if not (work := work or (None if last.work else last.carried)):
            return None
        forbidden = protection.protected(self.run, task, work.paths)
        kept = (path for path in work.paths if ownership.holds(task, path) and path not in forbidden)
        fresh = tuple(path for path in kept if not self.run.changes.changed(path, since=last.landed_before))
        return replace(work, paths=fresh) if fresh else None

    def _plan_first(self) -> None:
        task = self.task
        if task.stage.plan_first and not task.proposal:
            proposal = audit.answer_of(calls.propose(self.context, self.scheduler, task))
            critics.judge_proposal(self.context, self.scheduler, task, proposal)
            self.context.record(e.ProposalAccepted(task.id, proposal))

    def _hand_in(self) -> None:
        task = self.task
        if task.once_result:
            return self.context.record(e.HandedIn(task.id, task.once_result))
        if given := audit.given_worklist(self.run, task):
            return self.context.record(e.HandedIn(task.id, Worked(handoff=given)))
        work = calls.work(self.context, self.scheduler, task)
        granted = audit.grants(self.run, task, work)
        self.context.record(e.HandedIn(task.id, calls.work_key(self.run, task), granted))
        return self.scheduler.ownership_index.add(task)
