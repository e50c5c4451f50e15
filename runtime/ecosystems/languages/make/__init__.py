"""Make, as a task runner for any language. Start with `commands.py`."""

from ....model.jobs import CheckCommand
from ...ecosystem import Ecosystem, PinnedFiles
from ...toolkit.tree import Found, Tree


def _find_tasks(tree: Tree) -> Found:
    from .commands import find_targets

    return find_targets(tree)


def _task_replaces_guess(command: CheckCommand, tree: Tree) -> bool:
    from .commands import replaces_guess

    return replaces_guess(command, tree)


def _pin(command: CheckCommand, current: dict[str, str]) -> PinnedFiles | None:
    from .commands import pin_makefiles

    return pin_makefiles(command, current) if command.command[0] == "make" else None


ECOSYSTEM = Ecosystem(
    find_tasks=_find_tasks,
    task_replaces_guess=_task_replaces_guess,
    pin=_pin,
    test_commands=("make test",),
    setup_files=("Makefile", "[Jj]ustfile"),
    test_paths=("Makefile",),
)
