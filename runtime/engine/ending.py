"""When nothing more can proceed: the run waits, pauses, starts a cycle or ends."""

from collections.abc import Callable

from ..model import verdict
from ..model.events import CycleStarted, FinalChecked, RunStopped
from ..model.jobs import Done, Published, WaitJob
from . import acceptance, cycles
from .landing import confirm_branch, publish_key
from .rule_context import RuleContext
from .scheduler import Scheduler

_WORK = ("agent", "command", "check", "merge")


class EndingRule:
    def __init__(self, context: RuleContext, scheduler: Scheduler, restart: Callable[[], None]) -> None:
        self.context, self.scheduler, self.run, self._restart = context, scheduler, context.run, restart

    def advance(self) -> None:
        run = self.run
        if self.scheduler.has_waiting_rules or any(run.running_by_kind[kind] for kind in _WORK):
            return
        throttled = any(key.startswith("throttle/") for key in run.running)
        held = self.context.obstacle or self.scheduler.held
        if held or (run.pause_asked and (throttled or run.waiting_for)):
            self.stop(RunStopped("paused", held or "Paused on request."))
        elif run.waiting_for and not throttled:
            self._wait_for_people()
        elif not throttled:
            self._conclude()

    def cancel(self) -> None:
        for key in [key for key, job in self.run.running.items() if job.started.kind != "publish"]:
            self.context.drop(key)
        self.stop(RunStopped("cancelled", "Cancelled on request."))

    def stop(self, stopped: RunStopped) -> None:
        """Only once the branch is written: a run must not be called passed while its result is missing."""
        run = self.run
        if run.running_by_kind["publish"]:
            return
        has_ended = stopped.status in ("passed", "failed")
        branch = run.outcomes.get(publish_key(run))
        if has_ended and isinstance(branch, Published) and not branch.problem:
            branch = confirm_branch(self.context)
        if isinstance(branch, Published) and branch.problem:
            status = "paused" if has_ended else stopped.status
            stopped = RunStopped(status, f"{stopped.reason}\n{branch.problem}".strip())
        elif isinstance(branch, Published) and branch.edited and stopped.status == "passed":
            reasons = (*stopped.unverified, verdict.branch_changed(run.branch_name))
            stopped = RunStopped("passed", unverified=reasons)
        for key in list(run.running):
            self.context.drop(key)
        self.context.record(stopped)

    def _wait_for_people(self) -> None:
        settings, now = self.run.settings, self.context.now
        if settings.attended:
            if (timeout := settings.limits.approval_timeout) is None:
                return
            asked = max(self.run.live_since, *(it.asked_at for it in self.run.waiting_for.values()))
            seconds = max(asked + timeout - now, 0)
            self.context.outcome(Done, f"deadline/{asked}", lambda id: WaitJob(id=id, seconds=seconds))
        self.stop(RunStopped("waiting", "A person has to decide."))

    def _conclude(self) -> None:
        run = self.run
        if failed := [instance for instance in run.stages.values() if instance.state == "failed"]:
            return self._follow(cycles.after_stages(run, failed))
        assert all(instance.finished for instance in run.stages.values())
        results = acceptance.final_checks(self.context, self.scheduler)
        if results != run.final_gates:
            self.context.record(FinalChecked(results))
        if not acceptance.all_passed(results):
            return self._follow(cycles.after_final_checks(run, results))
        reasons = acceptance.unverified(self.context, results)
        return self.stop(RunStopped("passed", verified=not reasons, unverified=reasons))

    def _follow(self, step: CycleStarted | RunStopped) -> None:
        if isinstance(step, RunStopped):
            self.stop(RunStopped(step.status, step.reason + cycles.about_old_failures(self.run)))
        else:
            self.context.record(step)
            self._restart()
