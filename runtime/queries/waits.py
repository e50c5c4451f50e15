"""Why a task has not started, for the views."""

from ..engine import ownership
from ..model.state import Run, Task


def wait_reason(run: Run, task_id: str) -> str:
    """Empty for a task that is not pending. A stage that has no tasks yet goes by its own id."""
    instance = run.stages.get(task_id)
    if instance and instance.state == "pending":
        return _needs([need for need in instance.stage.needs if not run.stages[need].finished])
    task = run.tasks.get(task_id)
    return _of_task(run, task) if task and task.state == "pending" else ""


def _of_task(run: Run, task: Task) -> str:
    if needs := [need for need in task.assignment.needs if run.tasks[need].state != "done"]:
        return _needs(needs)
    if rival := ownership.overlapping_task(task, run.working.values()):
        return f"shares a path with {rival.id}"
    if run.status != "running" or run.pause_asked or run.halt:
        return "waits for the run to be resumed"
    if any(key.startswith("throttle/") for key in run.running):
        return "waits out a rate limit"
    return "waits for a free worker"


def _needs(ids: list[str]) -> str:
    more = f" and {len(ids) - 3} more" if len(ids) > 3 else ""
    return f"needs {', '.join(ids[:3])}{more}" if ids else ""
