"""Lock files are regenerated as a change lands, so a task that adds a dependency need not own one."""

import shlex

from ...compiler import globs
from ..ecosystems.installers import is_manifest, program_of
from ..model.jobs import LockFile
from ..model.owned_paths import holds
from ..model.state import Run, Task
from . import protection


def managed(run: Run) -> dict[str, str]:
    """Returns the lock files that the run regenerates, each with its command.

    Those that the team's own `setup`, `derived` or `ignore` takes care of are left out.
    """
    workspace, repo_info = run.plan.team.workspace, run.base.repo_info
    setup = workspace.setup.split() if isinstance(workspace.setup, str) else workspace.setup

    def is_used(relock: str) -> bool:
        return setup is None or program_of(relock) in setup

    locks = {path: relock for path, relock in repo_info.locks.items() if is_used(relock)}
    for lock in repo_info.other_locks:
        if not lock.install or is_used(lock.relock):
            locks[lock.path] = _command_from_root(lock)
    if not locks:
        return {}
    left_to_team = globs.expand((*workspace.derived, *workspace.ignore), lambda _: None)
    return {path: command for path, command in locks.items() if not globs.matches(left_to_team, path)}


def affected(run: Run, task: Task) -> dict[str, str]:
    """Returns the managed lock files that the task's change may put out of date."""
    found: dict[str, str] = {}
    for lock, command in managed(run).items():
        is_touched = lock in task.files or _changes_manifest(task, lock)
        if is_touched and not protection.protected(run, task, [lock]):
            found[lock] = command
    return found


def landing_files(run: Run, task: Task) -> tuple[str, ...]:
    """Returns the task's changed files, without an installer's edit to a lock file that it may not write."""
    dropped = [
        lock for lock in affected(run, task) if _changes_manifest(task, lock) and not holds(task, lock)
    ]
    return tuple(path for path in task.files if path not in dropped)


def _command_from_root(lock: LockFile) -> str:
    if not lock.folder:
        return lock.relock
    folder = shlex.quote(f"./{lock.folder}")
    return f"cd {folder} && {lock.relock}"


def _changes_manifest(task: Task, lock: str) -> bool:
    return any(is_manifest(path, of=lock) for path in task.files)
