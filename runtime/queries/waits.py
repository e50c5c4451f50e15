"""Says why a task has not started."""

from ..model.owned_paths import overlapping_task
from ..model.state import Run, Task

_MOST_NAMED = 3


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
    if run.is_throttled:
        return "waits out a rate limit"
    return "waits for a free worker"


def _needs_text(ids: list[str]) -> str:
    if not ids:
        return ""
    text = f"needs {', '.join(ids[:_MOST_NAMED])}"
    if len(ids) > _MOST_NAMED:
        text += f" and {len(ids) - _MOST_NAMED} more"
    return text
