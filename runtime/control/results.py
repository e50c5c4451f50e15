"""The diffs of a run."""

from ...compiler.errors import UserError
from ...compiler.suggestions import did_you_mean
from ..git.store import Store
from ..model.jobs import Pick
from ..storage.run_folders import RunFolder


def diff_between(folder: RunFolder, old: str, new: str, *, stat: bool = False) -> str:
    return Store(folder.kept_store()).patch(old, new, stat=stat)


def diff_of(folder: RunFolder, task: str | None = None, *, stat: bool = False) -> str:
    """All that has landed, or one task's latest work, landed or rejected."""
    commits = _commits(folder, task)
    return diff_between(folder, *commits, stat=stat) if commits else ""


def exact_patch(folder: RunFolder, task: str | None = None) -> bytes:
    commits = _commits(folder, task)
    return Store(folder.kept_store()).exact_patch(*commits) if commits else b""


def _commits(folder: RunFolder, task: str | None) -> tuple[str, str] | None:
    run = folder.read()
    if task is None:
        return run.base.commit.id, run.tip.id
    if task not in run.tasks and task not in run.stages:
        cause = f"Run {run.id} has no task {task!r}{did_you_mean(task, run.tasks)}"
        raise UserError(cause, "`orchestrate status` lists them.")
    changes = [it.change for it in run.all_tasks() if it.id == task and it.change]
    return (
        Store(folder.kept_store()).isolate_pick(Pick(changes[-1].commit, changes[-1].files))
        if changes
        else None
    )
