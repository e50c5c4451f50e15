"""What a resumed run does first."""

from ..model.events import Resumed, Revived
from ..model.jobs import Checked, has_failed
from ..model.state import Run, Status
from . import calls, stage_order
from .failures import fail
from .landing import CONFIRM_BRANCH
from .rule_context import AttemptError, RuleContext


def recover(context: RuleContext, event: Resumed, was: Status) -> None:
    run = context.run
    lost = {
        key: job.started.job for key, job in run.running.items() if job.started.job not in event.reattached
    }
    unknown = {key for key, id in lost.items() if id not in event.unstarted}
    for task in list(run.working.values()):
        if task.stage.once and task.attempting and calls.work_key(run, task) in unknown:
            detail = (
                "The run was interrupted while this ran, so what it did to the outside world is unknown. "
                "Look, and if it should run again, resume with --retry-blocked."
            )
            fail(context, task, AttemptError("executor", detail, final=True))
    for key in [*lost, *_worth_another_try(run, was), *_obstructed(run), CONFIRM_BRANCH]:
        context.drop(key)
    if event.retry_blocked and (revived := _revived(run, was)):
        context.record(revived)


def _worth_another_try(run: Run, was: Status) -> list[str]:
    """The user may have mended what lies outside the tree: a branch in the way, a missing tool."""

    kinds = ("publish/", "check/", "verdict/") if was == "failed" else ("publish/",)
    return [key for key, outcome in run.outcomes.items() if key.startswith(kinds) and has_failed(outcome)]


def _obstructed(run: Run) -> list[str]:
    """If a hidden path was in the way, every check that failed in the sandbox may pass now."""
    checks = {key: outcome for key, outcome in run.outcomes.items() if isinstance(outcome, Checked)}
    if not any(outcome.obstacle for outcome in checks.values()):
        return []
    return [key for key, outcome in checks.items() if outcome.obstacle or outcome.home_hidden]


def _revived(run: Run, was: Status) -> Revived | None:
    """Tasks that `max_stuck` let pass wait until the run has ended, as later stages must run again."""
    ended = was in ("passed", "failed")
    troubled = [it for it in run.stages.values() if it.stuck and (ended or not it.finished)]
    unopened = [it.stage.id for it in run.stages.values() if it.state == "failed" and not it.stuck]
    stale = {
        later
        for instance in troubled
        if instance.finished
        for later in stage_order.with_dependents(run.plan, [instance.stage.id])
        if later != instance.stage.id and not run.plan.stages[later].once
    }
    kept = (instance for instance in troubled if instance.stage.id not in stale)
    tasks = tuple(task.id for instance in kept for task in instance.tasks if task.state == "stuck")
    stages = tuple(id for id in run.plan.stages if id in stale or id in unopened)
    return Revived(tasks, stages) if tasks or stages else None
