"""Finds the few tasks at work that could own a path with another, however many wait to land."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from ...compiler.globs import parents
from ..model.state import Run, Task
from . import ownership

Tasks = dict[Task, None]


class OwnershipIndex:
    """Two globs share a path only if the fixed start of one lies within that of the other."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._at: dict[str, Tasks] = defaultdict(dict)
        self._beneath: dict[str, Tasks] = defaultdict(dict)
        for task in run.working.values():
            self.add(task)

    def add(self, task: Task) -> None:
        """When it sets to work, and whenever it is granted more."""
        for start in _starts(task):
            self._at[start][task] = None
            for folder in _above(start):
                self._beneath[folder][task] = None

    def near(self, task: Task) -> Iterator[Task]:
        return (other for start in _starts(task) for other in self._near(start))

    def _near(self, start: str) -> Iterator[Task]:
        for tasks in (self._beneath[start], *(self._at[it] for it in (start, *_above(start)))):
            for task in list(tasks):
                if self._run.working.get(task.id) is task:
                    yield task
                else:
                    del tasks[task]


def _starts(task: Task) -> list[str]:
    owns = task.assignment.owns
    globs = ownership.layers(owns)[0] if owns else ()
    fixed = ("/".join(takewhile(lambda segment: "*" not in segment, glob.split("/"))) for glob in globs)
    return list(dict.fromkeys((*fixed, *task.granted)))


def _above(start: str) -> tuple[str, ...]:
    return (*parents(start), "") if start else ()
