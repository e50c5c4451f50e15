"""A lock file follows its manifests, so tasks that add dependencies need not own it or take turns."""

import shlex

from ...compiler import globs
from ..ecosystems.installers import is_manifest, program_of
from ..model.jobs import LockFile
from ..model.state import Run, Task
from . import ownership, protection


def followed(run: Run) -> dict[str, str]:
    """The base's lock files, each with its command, less those that the team sees to itself."""
    workspace, repo_info = run.plan.team.workspace, run.base.survey
    setup = workspace.setup.split() if isinstance(workspace.setup, str) else workspace.setup

    def is_used(relock: str) -> bool:
        return setup is None or program_of(relock) in setup

    locks = {path: relock for path, relock in repo_info.locks.items() if is_used(relock)}
    locks |= {it.path: _from_root(it) for it in repo_info.other_locks if not it.install or is_used(it.relock)}
    own = globs.expand((*workspace.derived, *workspace.ignore), lambda _: None) if locks else ()
    return {lock: command for lock, command in locks.items() if not globs.matches(own, lock)}


def affected(run: Run, task: Task) -> dict[str, str]:
    """Those that the task's change may put out of date."""
    return {
        lock: command
        for lock, command in followed(run).items()
        if (lock in task.files or _changes_manifest(task, lock))
        and not protection.protected(run, task, [lock])
    }


def landing_files(run: Run, task: Task) -> tuple[str, ...]:
    """The task's change, less an installer's edit to a lock file that the task may not write."""
    dropped = [
        it for it in affected(run, task) if _changes_manifest(task, it) and not ownership.holds(task, it)
    ]
    return tuple(path for path in task.files if path not in dropped)


def _from_root(lock: LockFile) -> str:
    return f"cd {shlex.quote(f'./{lock.folder}')} && {lock.relock}" if lock.folder else lock.relock


def _changes_manifest(task: Task, lock: str) -> bool:
    return any(is_manifest(path, of=lock) for path in task.files)
