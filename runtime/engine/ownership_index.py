"""Finds the few tasks at work that could share a path with a given task, without comparing it with all."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from ...compiler.globs import parents
from ..model.owned_paths import layers
from ..model.state import Run, Task

Tasks = dict[Task, None]
"""An ordered set."""


class OwnershipIndex:
    """Indexes tasks by the fixed prefixes of their globs, such as `src/api` for `src/api/**/*.py`.

    Two globs can share a path only if the prefix of one lies within the prefix of the other.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._at: dict[str, Tasks] = defaultdict(dict)
        self._beneath: dict[str, Tasks] = defaultdict(dict)
        for task in run.working.values():
            self.add(task)

    def add(self, task: Task) -> None:
        """Call this when a task starts work, and whenever it is granted more paths."""
        for prefix in _prefixes(task):
            self._at[prefix][task] = None
            for folder in _folders_above(prefix):
                self._beneath[folder][task] = None

    def candidates(self, task: Task) -> Iterator[Task]:
        for prefix in _prefixes(task):
            yield from self._still_working(self._beneath[prefix])
            yield from self._still_working(self._at[prefix])
            for folder in _folders_above(prefix):
                yield from self._still_working(self._at[folder])

    def _still_working(self, tasks: Tasks) -> Iterator[Task]:
        """Also removes the tasks that have ended, since nothing else tells the index of that."""
        for task in list(tasks):
            if self._run.working.get(task.id) is task:
                yield task
            else:
                del tasks[task]


def _prefixes(task: Task) -> list[str]:
    prefixes: list[str] = []
    if owns := task.assignment.owns:
        for glob in layers(owns)[0]:
            fixed = takewhile(lambda segment: "*" not in segment, glob.split("/"))
            prefixes.append("/".join(fixed))
    prefixes += task.granted
    return list(dict.fromkeys(prefixes))


def _folders_above(prefix: str) -> tuple[str, ...]:
    """The empty string is the repository's root."""
    return (*parents(prefix), "") if prefix else ()
