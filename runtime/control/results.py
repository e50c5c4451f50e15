"""The diffs of a run: of everything that landed, or of one task."""

from ...compiler.errors import UserError
from ...compiler.text.suggestions import did_you_mean
from ..git.store import Store
from ..model.jobs import Pick
from ..storage.run_folders import RunFolder


def diff_between(folder: RunFolder, old: str, new: str, *, stat: bool = False) -> str:
    return Store(folder.kept_store()).patch(old, new, stat=stat)


def diff_of(folder: RunFolder, task: str | None = None, *, stat: bool = False) -> str:
    """Returns the diff of all that has landed, or of one task's latest work, even if that was rejected."""
    commits = _commit_range(folder, task)
    return diff_between(folder, *commits, stat=stat) if commits else ""


def exact_patch(folder: RunFolder, task: str | None = None) -> bytes:
    """Returns the same change as `diff_of`, in a form that `git apply` takes."""
    commits = _commit_range(folder, task)
    return Store(folder.kept_store()).exact_patch(*commits) if commits else b""


def _commit_range(folder: RunFolder, task_id: str | None) -> tuple[str, str] | None:
    run = folder.read()
    if task_id is None:
        return run.base.commit.id, run.tip.id
    if task_id not in run.tasks and task_id not in run.stages:
        cause = f"Run {run.id} has no task {task_id!r}{did_you_mean(task_id, run.tasks)}"
        raise UserError(cause, "`orchestrate status` lists them.")
    changes = [task.change for task in run.all_tasks() if task.id == task_id and task.change]
    if not changes:
        return None
    latest = changes[-1]
    return Store(folder.kept_store()).isolate_pick(Pick(latest.commit, latest.files))
