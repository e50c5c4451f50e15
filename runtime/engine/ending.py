"""The rule for a run at rest: it waits for a person, pauses, starts a new cycle or ends."""

from collections.abc import Callable

from ..model import retry, verdict
from ..model.events import CycleStarted, FinalChecked, RunStopped
from ..model.jobs import Done, Published, WaitJob
from . import acceptance, cycles, keys
from .publishing import confirm_branch
from .rule_context import RuleContext
from .scheduler import Scheduler

_WORKING_JOBS = ("agent", "command", "check", "merge")
_OLD_FAILURES = " Tests were red before the run. To allow that, resume with --known-failures --retry-blocked."


class EndingRule:
    """The engine runs this rule whenever no other can move, so it simply returns if it is too early."""

    def __init__(self, context: RuleContext, scheduler: Scheduler, restart_rules: Callable[[], None]) -> None:
        self.context = context
        self.scheduler = scheduler
        self.run = context.run
        self._restart_rules = restart_rules

    def advance(self) -> None:
        run = self.run
        if self.scheduler.has_waiting_rules or any(run.running_by_kind[kind] for kind in _WORKING_JOBS):
            return
        if reason := self.context.obstacle or self.scheduler.hold_reasons:
            self._stop(RunStopped("paused", reason))
        elif run.pause_asked and (run.is_throttled or run.waiting_for):
            self._stop(RunStopped("paused", "Paused on request."))
        elif run.is_throttled:
            return
        elif run.waiting_for:
            self._wait_for_people()
        else:
            self._conclude()

    def cancel(self) -> None:
        for key, job in list(self.run.running.items()):
            if job.started.kind != "publish":
                self.context.drop(key)
        self._stop(RunStopped("cancelled", "Cancelled on request."))

    def _stop(self, stopped: RunStopped) -> None:
        """Stops the run once its branch is written, so that no run has passed while its result is missing."""
        if self.run.running_by_kind["publish"]:
            return
        stopped = self._with_branch_state(stopped)
        for key in list(self.run.running):
            self.context.drop(key)
        self.context.record(stopped)

    def _with_branch_state(self, stopped: RunStopped) -> RunStopped:
        """A branch that git refuses pauses the run, and one that somebody has edited is not verified."""
        branch = self.run.outcomes.get(keys.publish(self.run))
        if not isinstance(branch, Published):
            return stopped
        has_ended = stopped.status in ("passed", "failed")
        if has_ended and not branch.problem:
            branch = confirm_branch(self.context)
        if branch.problem:
            status = "paused" if has_ended else stopped.status
            return RunStopped(status, f"{stopped.reason}\n{branch.problem}".strip())
        if branch.edited and stopped.status == "passed":
            reasons = (*stopped.unverified, verdict.branch_changed(self.run.branch_name))
            return RunStopped("passed", unverified=reasons)
        return stopped

    def _wait_for_people(self) -> None:
        """An attended run stays live until `approval_timeout`. Any other stops at once as `waiting`."""
        run = self.run
        if run.settings.attended:
            timeout = run.settings.limits.approval_timeout
            if timeout is None:
                return
            last_asked = max(question.asked_at for question in run.waiting_for.values())
            since = max(run.live_since, last_asked)
            seconds = max(since + timeout - self.context.now, 0)
            key = keys.approval_deadline(since)
            self.context.outcome(Done, key, lambda id: WaitJob(id=id, seconds=seconds))
        self._stop(RunStopped("waiting", "A person has to decide."))

    def _conclude(self) -> None:
        run = self.run
        failed = [instance for instance in run.stages.values() if instance.state == "failed"]
        if failed:
            self._repeat_or_fail(cycles.after_stages(run, failed))
            return

        assert all(instance.finished for instance in run.stages.values())
        results = acceptance.final_checks(self.context, self.scheduler)
        if results != run.final_gates:
            self.context.record(FinalChecked(results))
        if acceptance.none_failed(results):
            reasons = acceptance.unverified(self.context, results)
            self._stop(RunStopped("passed", verified=not reasons, unverified=reasons))
        else:
            self._repeat_or_fail(cycles.after_final_checks(run, results))

    def _repeat_or_fail(self, event: CycleStarted | RunStopped) -> None:
        if isinstance(event, CycleStarted):
            self.context.record(event)
            self._restart_rules()
        elif retry.failed_on_old_tests(self.run):
            self._stop(RunStopped(event.status, event.reason + _OLD_FAILURES))
        else:
            self._stop(event)
