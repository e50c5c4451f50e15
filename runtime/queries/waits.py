"""Says why a task has not started, and which outages a run is waiting out."""

import time

from ..model.events import Throttled
from ..model.owned_paths import overlapping_task
from ..model.state import Run, Task

_MOST_NAMED = 3
_CAUSES = {"rate_limit": "a rate limit", "unavailable": "an outage", "usage_limit": "a usage limit"}
_STATES = {
    "rate_limit": "is rate limited",
    "unavailable": "is unavailable",
    "usage_limit": "has reached its usage limit",
}


def wait_reason(run: Run, task_id: str) -> str:
    """Returns nothing for a task that is not pending. A stage that has no tasks yet goes by its own id."""
    instance = run.stages.get(task_id)
    if instance and instance.state == "pending":
        return _needs_text([need for need in instance.stage.needs if not run.stages[need].finished])
    task = run.tasks.get(task_id)
    if task and task.state == "pending":
        return _task_wait_reason(run, task)
    return ""


def _task_wait_reason(run: Run, task: Task) -> str:
    if needs := [need for need in task.assignment.needs if run.tasks[need].state != "done"]:
        return _needs_text(needs)
    if other := overlapping_task(task, run.working.values()):
        return f"shares a path with {other.id}"
    if run.status != "running" or run.pause_asked or run.halt:
        return "waits for the run to be resumed"
    return outage_reason(run, task) or "waits for a free worker"


def outage_reason(run: Run, task: Task) -> str:
    """Returns nothing unless the run is waiting for the executor of the task's own role."""
    executor = run.settings.executor_of(run.plan, run.plan.roles[task.role]) if task.role else None
    for throttle in _current_throttles(run):
        if executor and executor.name == throttle.executor:
            return f"waits out {_CAUSES[throttle.cause]}"
    return ""


def outage_notices(run: Run) -> list[str]:
    return [f"{throttle.executor} {outage_text(throttle)}" for throttle in _current_throttles(run)]


def outage_text(throttle: Throttled) -> str:
    """Returns the rest of a sentence that starts with the executor's name."""
    if throttle.resets_at:
        reset = _local_time(throttle.resets_at)
        return f"has reached its usage limit, which resets at {reset}. The run goes on by itself then."
    return f"{_STATES[throttle.cause]}. The run tries again at {_local_time(throttle.until)}."


def _current_throttles(run: Run) -> list[Throttled]:
    if run.status != "running":
        return []
    return [throttle for throttle in run.throttles.values() if throttle.until > run.updated_at]


def _local_time(moment: float) -> str:
    """Names the day too, if it is not today."""
    local = time.localtime(moment)
    is_today = local[:3] == time.localtime()[:3]
    return time.strftime("%H:%M:%S %Z" if is_today else "%H:%M %Z on %a %d %b", local)


def _needs_text(ids: list[str]) -> str:
    if not ids:
        return ""
    text = f"needs {', '.join(ids[:_MOST_NAMED])}"
    if len(ids) > _MOST_NAMED:
        text += f" and {len(ids) - _MOST_NAMED} more"
    return text
