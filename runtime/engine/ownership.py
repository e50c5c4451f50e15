"""The rules for getting paths: how patterns expand, and when a task is granted one that it did not reserve.

`model/owned_paths.py` says which paths a task holds already.
"""

from collections.abc import Iterable
from posixpath import splitext
from typing import NamedTuple

from ...compiler import globs
from ...compiler.errors import EvaluationError
from ..ecosystems.installers import is_manifest
from ..model.events import Globs
from ..model.owned_paths import holds, within_limits
from ..model.state import Run, Task


class Denial(NamedTuple):
    """Why a task may not have a path: the kind of its `FailureItem`, and the words for the agent."""

    kind: str
    text: str


def expand_globs(run: Run, patterns: Iterable[str]) -> Globs:
    """Turns a spec's patterns into plain globs, by what is a file or a folder in the repository now."""
    patterns = tuple(patterns)
    for pattern in patterns:
        if problem := globs.problem(pattern):
            raise EvaluationError(problem)

    def is_folder(path: str) -> bool:
        if path in run.changes.folders or path in run.changes.files:
            return path in run.changes.folders
        has_extension = bool(splitext(path)[1])
        if has_extension:
            return path in run.dotted_folders
        return path not in run.bare_files

    return globs.expand(patterns, is_folder)


def why_not_granted(run: Run, task: Task, path: str, *, declared: bool) -> Denial | None:
    """Returns why a path outside the task's reservation cannot be granted to it, or None if it can."""
    owns = task.assignment.owns
    if not owns or not within_limits(owns, path):
        return Denial("outside", "outside what this task may change")
    for instance in run.stages.values():
        for other in instance.unsettled.values():
            if other is not task and holds(other, path):
                return Denial("held", f"held by the task {other.id}")

    since = task.landings_at_start
    if task.attempt and is_manifest(path):
        # No planner foresees who needs a dependency, so a retry may add its own to those that have landed.
        since = task.attempt.landings_at_start
    if run.changes.changed(path, since=since):
        return Denial("changed", "changed by another task since this one began")
    if not declared:
        return Denial("undeclared", "not reserved for this task, and not declared in the handoff's `files`")
    return None


def wanted_manifests(task: Task) -> list[str]:
    """Returns the manifests that the task's latest work changed, and that it could be granted."""
    owns = task.assignment.owns
    if not owns:
        return []
    manifests = [path for path in task.files if is_manifest(path)]
    return [path for path in manifests if within_limits(owns, path) and not holds(task, path)]


def ahead_on_manifest(run: Run, task: Task) -> Task | None:
    """Returns a task in mid-attempt that holds, or is retrying for, a manifest that this one was refused."""
    wanted = wanted_manifests(task)
    if not wanted:
        return None
    for other in run.working.values():
        is_busy = other.attempting and other is not task
        if is_busy and any(holds(other, path) or path in other.touched for path in wanted):
            return other
    return None
