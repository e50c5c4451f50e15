"""What a resumed run does before its rules start."""

from ..model import stage_order
from ..model.events import Resumed, Revived
from ..model.jobs import Checked, JobKey, KeyKind, has_failed, key_kind
from ..model.state import Run, StageRun, Status
from . import keys
from .failures import fail_attempt
from .rule_context import AttemptError, RuleContext

_UNKNOWN_EFFECT = (
    "The run was interrupted while this ran, so what it did to the outside world is unknown. "
    "Look, and if it should run again, resume with --retry-blocked."
)


def recover(context: RuleContext, event: Resumed, old_status: Status) -> None:
    run = context.run
    lost = [key for key, job in run.running.items() if job.started.job not in event.reattached]
    may_have_acted = {key for key in lost if run.running[key].started.job not in event.unstarted}
    for task in list(run.working.values()):
        if task.stage.once and task.attempting and keys.work(run, task) in may_have_acted:
            fail_attempt(context, task, AttemptError("executor", _UNKNOWN_EFFECT, final=True))

    for key in lost + _worth_another_try(run, old_status) + _failed_by_sandbox(run):
        context.drop(key)
    context.drop(keys.confirm_branch())
    # A wait that `max_duration` cut short would pass for finished when the provider names the same reset.
    for key in [key for key in run.outcomes if key_kind(key) == "throttle"]:
        context.drop(key)
    if event.retry_blocked:
        revived = _revival(run, old_status)
        if revived.tasks or revived.stages:
            context.record(revived)


def _worth_another_try(run: Run, old_status: Status) -> list[JobKey]:
    """The user may have fixed something outside the tree, such as a branch in the way or a missing tool."""
    kinds: set[KeyKind] = {"publish"}
    if old_status == "failed":
        kinds.update(("check", "verdict"))
    return [key for key, outcome in run.outcomes.items() if key_kind(key) in kinds and has_failed(outcome)]


def _failed_by_sandbox(run: Run) -> list[JobKey]:
    """If the run paused for a hidden path, every check that failed in the sandbox may pass now."""
    checks = {key: outcome for key, outcome in run.outcomes.items() if isinstance(outcome, Checked)}
    if not any(outcome.obstacle for outcome in checks.values()):
        return []
    return [key for key, outcome in checks.items() if outcome.obstacle or outcome.home_hidden]


def _revival(run: Run, old_status: Status) -> Revived:
    """Returns the stuck tasks to try again, and the stages that must start afresh."""
    has_ended = old_status in ("passed", "failed")
    with_stuck_tasks: list[StageRun] = []
    failed_otherwise: set[str] = set()
    for instance in run.stages.values():
        # Tasks that `max_stuck` let pass wait until the run has ended, as later stages must then run again.
        if instance.stuck and (has_ended or not instance.finished):
            with_stuck_tasks.append(instance)
        elif instance.state == "failed":
            failed_otherwise.add(instance.stage.id)

    stale: set[str] = set()
    for instance in with_stuck_tasks:
        if instance.finished:
            later = stage_order.with_dependents(run.plan, [instance.stage.id])
            stale.update(id for id in later if id != instance.stage.id and not run.plan.stages[id].once)

    tasks: list[str] = []
    for instance in with_stuck_tasks:
        if instance.stage.id not in stale:
            tasks += [task.id for task in instance.tasks if task.state == "stuck"]
    stages = [id for id in run.plan.stages if id in stale or id in failed_otherwise]
    return Revived(tuple(tasks), tuple(stages))
