"""Which paths a task holds now, and whether two tasks hold the same one."""

from collections.abc import Iterable
from functools import lru_cache

from ...compiler import globs
from ...compiler.plan import EVERYTHING
from .events import Globs, Ownership
from .state import Task


def within_limits(owns: Ownership, path: str) -> bool:
    """Whether both the role and the stage allow the path. No grant can go beyond these limits."""
    return globs.matches(owns.role, path) and globs.matches(owns.stage, path)


def holds(task: Task, path: str) -> bool:
    """Whether the task may change the path without a further grant."""
    owns = task.assignment.owns
    if not owns or not within_limits(owns, path):
        return False
    return owns.reserved is None or globs.matches(owns.reserved, path) or path in task.granted


def overlapping_task(task: Task, others: Iterable[Task]) -> Task | None:
    """Returns the first of the others that holds a path which this task holds too."""
    for other in others:
        if other is not task and _overlap(task, other):
            return other
    return None


@lru_cache(maxsize=4096)
def layers(owns: Ownership) -> tuple[Globs, ...]:
    """Returns the lists of globs that an owned path must each match, the narrowest first."""
    given = (owns.reserved, owns.stage, owns.role)
    limiting = tuple(layer for layer in given if layer is not None and layer != EVERYTHING)
    return limiting or (EVERYTHING,)


def _overlap(one: Task, other: Task) -> bool:
    mine, theirs = one.assignment.owns, other.assignment.owns
    if not (mine and theirs):
        return False
    return (
        globs.shared_path(*layers(mine), *layers(theirs)) is not None
        or any(holds(one, path) for path in other.granted)
        or any(holds(other, path) for path in one.granted)
    )
