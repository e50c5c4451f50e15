"""The rule for a task: each attempt, from waiting for a worker to joining the landing queue."""

from ...compiler.errors import EvaluationError
from ..model import events as e
from ..model import owned_paths, worklists
from ..model.jobs import Pick, Worked
from ..model.state import Task
from . import audit, calls, critics, gates, keys, ownership, protection
from .failures import fail_attempt
from .rule_context import AttemptError, RuleContext
from .scheduler import Scheduler
from .topics import TaskMoved


class TaskRule:
    def __init__(self, context: RuleContext, scheduler: Scheduler, task: Task) -> None:
        self.context = context
        self.scheduler = scheduler
        self.run = context.run
        self.task = task

    def advance(self) -> None:
        while self.task.state in ("pending", "in_progress"):
            try:
                self._advance_attempt()
            except AttemptError as error:
                fail_attempt(self.context, self.task, error)
            except EvaluationError as error:
                detail = f"A template of `{self.task.stage.id}` has no value: {error.message}"
                fail_attempt(self.context, self.task, AttemptError("executor", detail, final=True))

    def _advance_attempt(self) -> None:
        task = self.task
        if not task.attempting:
            self._start_attempt()
        attempt = task.attempt
        assert attempt
        if attempt.cleared:
            # The landing queue has the task now. It either lands it or fails the attempt.
            self.context.wait_for(TaskMoved(task))
        if not attempt.work:
            self._plan_first()
            self._hand_in()
        audit.audit(self.run, task)
        self.context.record(gates.pass_gates(self.context, self.scheduler, task))

    def _start_attempt(self) -> None:
        run, task = self.run, self.task
        for need in reversed(task.assignment.needs):
            if run.tasks[need].state != "done":
                self.context.wait_for(TaskMoved(run.tasks[need]))
        if other := ownership.ahead_on_manifest(run, task):
            self.context.wait_for(TaskMoved(other))
        executor = calls.executor_of(run, run.plan.roles[task.role]).name if task.role else None
        self.scheduler.claim(task, executor, new_attempt=True)
        self.scheduler.reserve(task)
        self.context.record(e.AttemptStarted(task.id, self._work_to_carry()))

    def _work_to_carry(self) -> Pick | None:
        """Returns the last attempt's work, without what the task may not change or another has changed."""
        task, last = self.task, self.task.attempt
        if not last:
            return None
        if last.work and task.change:
            work = Pick(task.change.commit, task.files)
        elif not last.work and last.carried:
            work = last.carried
        else:
            return None

        protected = protection.protected(self.run, task, work.paths)
        kept: list[str] = []
        for path in work.paths:
            is_allowed = owned_paths.holds(task, path) and path not in protected
            if is_allowed and not self.run.changes.changed(path, since=last.landings_at_start):
                kept.append(path)
        return Pick(work.commit, tuple(kept)) if kept else None

    def _plan_first(self) -> None:
        task = self.task
        if task.stage.plan_first and not task.proposal:
            proposal = audit.answer_of(calls.propose(self.context, self.scheduler, task))
            critics.judge_proposal(self.context, self.scheduler, task, proposal)
            self.context.record(e.ProposalAccepted(task.id, proposal))

    def _hand_in(self) -> None:
        task = self.task
        if task.once_result:
            self.context.record(e.HandedIn(task.id, task.once_result))
        elif given := worklists.given_for_task(self.run, task):
            self.context.record(e.HandedIn(task.id, Worked(handoff=given)))
        else:
            work = calls.work(self.context, self.scheduler, task)
            granted = audit.paths_to_grant(self.run, task, work)
            self.context.record(e.HandedIn(task.id, keys.work(self.run, task), granted))
            self.scheduler.ownership_index.add(task)
