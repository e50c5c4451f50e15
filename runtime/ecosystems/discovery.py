"""Finds a repository's own commands for the built-in gates, and its lock files. It only reads files."""

import shutil
from collections.abc import Callable, Collection, Iterator
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from ...compiler.errors import UserError
from ..model.jobs import CheckCommand, LockFile
from .ecosystem import Ecosystem
from .installers import other_installers, program_of
from .packages import PACKAGE_FOLDERS
from .table import ECOSYSTEMS
from .toolkit.probes import probe_for
from .toolkit.tree import Tree, is_own, is_product

_Tasks = dict[str, tuple[CheckCommand, Ecosystem]]
"""For each kind of gate, a task of the project's and the task runner that found it."""


def discover(
    paths: Collection[str], read: Callable[[str], bytes], root: Path, locks: tuple[LockFile, ...] = ()
) -> dict[str, tuple[CheckCommand, ...]]:
    """Returns the commands of each kind. `paths` and `read` show a tree, and `root` is the user's folder."""
    tree = Tree(frozenset(paths), read, root, PACKAGE_FOLDERS)
    tasks = _find_tasks(tree)
    by_kind: dict[str, list[CheckCommand]] = {kind: [] for kind in tasks}
    for kind, command in _find_commands(tree, tasks):
        by_kind.setdefault(kind, []).append(command)

    found: dict[str, tuple[CheckCommand, ...]] = {}
    for kind, commands in by_kind.items():
        if not commands:
            commands.append(tasks[kind][0])
        found[kind] = tuple(
            replace(command, locks=locks, probe=command.probe or probe_for(command.command))
            for command in commands
        )
    return found


def find_lock_files(paths: Collection[str], read: Callable[[str], bytes]) -> tuple[LockFile, ...]:
    """Returns the lock files that the default setup does not install from, such as those in subfolders."""
    locks: list[LockFile] = []
    for path, installer in other_installers(paths):
        if is_own(path, PACKAGE_FOLDERS) and is_product(path) and shutil.which(program_of(installer.relock)):
            locks.append(LockFile(path, lock_digest(read(path)), installer.install, installer.relock))
    return tuple(locks)


def lock_digest(content: bytes) -> str:
    """The digest stays the same whatever git does to line endings."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def project_problem(user_root: Path, has_setup: bool = False) -> UserError | None:
    """Returns the reason why gates could not test a checkout of this repository, if there is one."""
    for ecosystem in ECOSYSTEMS:
        if ecosystem.project_problem and (error := ecosystem.project_problem(user_root, has_setup)):
            return error
    return None


def _find_tasks(tree: Tree) -> _Tasks:
    tasks: _Tasks = {}
    for ecosystem in ECOSYSTEMS:
        if ecosystem.find_tasks:
            for kind, task in ecosystem.find_tasks(tree):
                tasks.setdefault(kind, (task, ecosystem))
    return tasks


def _find_commands(tree: Tree, tasks: _Tasks) -> Iterator[tuple[str, CheckCommand]]:
    replaced: set[str] = set()
    for ecosystem in ECOSYSTEMS:
        if not ecosystem.find_commands:
            continue
        for kind, command in ecosystem.find_commands(tree):
            if not (ecosystem.commands_are_guesses and _has_better_task(kind, tasks, tree)):
                yield kind, command
            elif kind not in replaced:
                replaced.add(kind)
                yield kind, tasks[kind][0]


def _has_better_task(kind: str, tasks: _Tasks, tree: Tree) -> bool:
    if kind not in tasks:
        return False
    task, task_runner = tasks[kind]
    return task_runner.task_replaces_guess is not None and task_runner.task_replaces_guess(task, tree)
