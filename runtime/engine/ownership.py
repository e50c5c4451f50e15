"""Which paths a task may change, and which tasks may not run together."""

from collections.abc import Iterable
from functools import lru_cache
from posixpath import splitext
from typing import NamedTuple

from ...compiler import globs
from ...compiler.errors import EvaluationError
from ...compiler.plan import EVERYTHING
from ..ecosystems.installers import is_manifest
from ..model.events import Globs, Ownership
from ..model.state import Run, Task


class Denial(NamedTuple):
    """Why a task may not have a path: the kind of its `FailureItem`, and the words for the agent."""

    kind: str
    text: str


def expand_globs(run: Run, patterns: Iterable[str]) -> Globs:
    """Plain globs, by what the repository holds now."""
    patterns = tuple(patterns)
    if problem := next(filter(None, map(globs.problem, patterns)), None):
        raise EvaluationError(problem)

    def is_folder(path: str) -> bool | None:
        if path in run.changes.folders or path in run.changes.files:
            return path in run.changes.folders
        return path in run.dotted_folders if splitext(path)[1] else path not in run.bare_files

    return globs.expand(patterns, is_folder)


def within_limits(owns: Ownership, path: str) -> bool:
    return globs.matches(owns.role, path) and globs.matches(owns.stage, path)


def holds(task: Task, path: str) -> bool:
    owns = task.assignment.owns
    if not owns or not within_limits(owns, path):
        return False
    return owns.reserved is None or globs.matches(owns.reserved, path) or path in task.granted


def overlapping_task(task: Task, others: Iterable[Task]) -> Task | None:
    """Another that owns a path which this one does too."""
    return next((other for other in others if other is not task and _overlap(task, other)), None)


def wanted_manifests(task: Task) -> list[str]:
    """Those that its latest work changed, and that it could be granted."""
    owns = task.assignment.owns
    further = (path for path in task.files if is_manifest(path) and not holds(task, path))
    return [path for path in further if owns and within_limits(owns, path)]


def ahead_in_turn(run: Run, task: Task) -> Task | None:
    """A task in mid-attempt that has, or is trying again for, a manifest which this one was refused."""
    if not (wanted := wanted_manifests(task)):
        return None
    busy = (other for other in run.working.values() if other.attempting and other is not task)
    return next((it for it in busy if any(holds(it, path) or path in it.touched for path in wanted)), None)


def why_not_granted(run: Run, task: Task, path: str, *, declared: bool) -> Denial | None:
    """Why a path outside the task's reservation cannot be granted to it."""
    owns = task.assignment.owns
    if not owns or not within_limits(owns, path):
        return Denial("outside", "outside what this task may change")
    others = (other for instance in run.stages.values() for other in instance.unsettled.values())
    if holder := next((other for other in others if other is not task and holds(other, path)), None):
        return Denial("held", f"held by the task {holder.id}")
    # No planner foresees who needs a dependency, so a retry may add its own to what has landed.
    began = task.attempt.landed_before if task.attempt and is_manifest(path) else task.landed_before
    if run.changes.changed(path, since=began):
        return Denial("changed", "changed by another task since this one began")
    return (
        None
        if declared
        else Denial("undeclared", "not reserved for this task, and not declared in the handoff's `files`")
    )


def _overlap(one: Task, other: Task) -> bool:
    mine, theirs = one.assignment.owns, other.assignment.owns
    if not (mine and theirs):
        return False
    return (
        globs.shared_path(*layers(mine), *layers(theirs)) is not None
        or any(holds(one, path) for path in other.granted)
        or any(holds(other, path) for path in one.granted)
    )


@lru_cache(maxsize=4096)
def layers(owns: Ownership) -> tuple[Globs, ...]:
    given = (owns.reserved, owns.stage, owns.role)
    return tuple(layer for layer in given if layer is not None and layer != EVERYTHING) or (EVERYTHING,)
