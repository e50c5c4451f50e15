"""Turns a job's commit into a `Change`: removes what may not land, and counts the rest.

This is the only measurement of a change. Local jobs, dispatched jobs and derived files all use it. It takes
commits and not folders, so it also works on a commit that another machine made.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.globs import parents, within
from ...compiler.text.wording import at_most
from ..git import trees
from ..git.command import decode_path
from ..git.environments import environment_files
from ..git.store import JOB_COMMIT_DATE, Store
from ..git.trees import SUBMODULE, CommitDraft, Comparison, Delta, Edits
from ..model.jobs import AgentJob, Change, CommandJob, Failure, FailureItem, Worked, failure_items
from ..processes.masking import MASK, mask
from .ignored_folders import files_over_ignored_folders, links_over_ignored_folders
from .leaks import without_secrets
from .links import escaping_links

_MAX_LISTED_PATHS = 10
_FORBIDDEN_NAMES = {"", ".", "..", ".git"}
_SEALED = (
    "These paths are in a submodule or a nested repository, or outside the sparse checkout, "
    "so the run's branch cannot carry a change to them. Leave them as they are"
)
_ESCAPING_LINKS = (
    "These links lead out of the repository, so they were left out. "
    "A link must be relative, and stay inside the repository"
)
_LINKS_OVER_FOLDERS = (
    "These links were left out, because git ignores a folder of that name, and a merge would delete "
    "the user's folder. Give the link another name"
)
_FILES_OVER_FOLDERS = (
    "These files were left out, because the user has a folder of that name, which git ignores and a merge "
    "would delete. Give the file another name"
)
_SECRETS = (
    f"These files held a key or the value of a secret variable. It was replaced with {MASK}, or the file "
    "was left out. Read a secret from the environment. In a test, generate the key, or put EXAMPLE in it"
)


class Candidate(Struct, frozen=True):
    """A commit with everything that a job left, before any of it is checked."""

    parent: str
    commit: str
    is_excluded: Callable[[str, Delta], bool] = lambda _path, _delta: False
    """Tells which paths to drop silently, because they are not the job's work."""
    is_child: bool = True
    """Whether `parent` is the commit's only parent. A worker may send any history."""


class Measured(Struct, frozen=True):
    change: Change | None = None
    """Its commit is a child of the job's start, and holds only what may land."""
    failure: Failure | None = None
    """Says which part of the work cannot land."""


def measure_commits(store: Store, user_root: Path, candidates: Sequence[Candidate]) -> list[Measured]:
    """Measures each candidate. They share one git process, which matters when many workers finish at once."""
    comparisons = trees.compare(store.git, [(each.parent, each.commit) for each in candidates])
    return [_admit(store, user_root, each, comparisons[each.parent, each.commit]) for each in candidates]


def _admit(store: Store, user_root: Path, candidate: Candidate, comparison: Comparison) -> Measured:
    parent, commit = candidate.parent, candidate.commit
    environments = _new_environment_files(store, parent, comparison.deltas)
    deltas: dict[str, Delta] = {}
    sealed: set[str] = set()
    for path, delta in comparison.deltas.items():
        if candidate.is_excluded(path, delta):
            continue
        if within(path, store.sealed):
            sealed.add(path)
        elif path not in environments and can_be_checked_out(path, delta):
            deltas[path] = delta

    escaping = escaping_links(store.git, parent, deltas)
    links_over_folders = links_over_ignored_folders(store, parent, deltas) - escaping
    files_over_folders = files_over_ignored_folders(store, user_root, deltas)
    deltas = _without(deltas, escaping | links_over_folders | files_over_folders)
    # Leaving one link out can change where another leads.
    while more := escaping_links(store.git, parent, deltas):
        escaping |= more
        deltas = _without(deltas, more)
    secret_fixes = without_secrets(store, parent, commit, deltas) if deltas else {}

    if secret_fixes or deltas != comparison.deltas or not candidate.is_child:
        edits = {path: delta.new for path, delta in deltas.items()}
        commit = commit_edits(store, parent, edits | secret_fixes)
        comparison = trees.compare(store.git, [(parent, commit)])[parent, commit]

    rejected = {
        _SEALED: sealed,
        _ESCAPING_LINKS: escaping,
        _LINKS_OVER_FOLDERS: links_over_folders,
        _FILES_OVER_FOLDERS: files_over_folders,
        _SECRETS: set(secret_fixes),
    }
    problems = [bullet_list(heading, sorted(paths)) for heading, paths in rejected.items() if paths]
    failure = None
    if problems:
        code = "sealed_paths" if sealed else ""
        failure = Failure("ownership", "\n".join(problems), code, path_items(sorted(sealed)))
    return Measured(_to_change(commit, comparison), failure)


def with_measurement(job: AgentJob | CommandJob, worked: Worked, measured: Measured) -> Worked:
    """Puts the measured change in a job's outcome. Work that cannot land fails the job."""
    worked = replace(worked, change=measured.change)
    if not measured.failure or not may_write(job):
        return worked
    if worked.failure:
        detail = f"{worked.failure.detail}\n\n{measured.failure.detail}"
        return replace(worked, failure=replace(worked.failure, detail=detail))
    if worked.handoff and worked.handoff.get("status") != "blocked":
        return replace(worked, handoff=None, failure=measured.failure)
    return worked


def may_write(job: AgentJob | CommandJob) -> bool:
    return isinstance(job, CommandJob) or job.role.access == "write"


def can_be_checked_out(path: str, delta: Delta) -> bool:
    """A tree from another machine can hold entries that no checkout could, such as `..` or `.git`."""
    if delta.new and delta.new.mode == SUBMODULE:
        return False
    return _FORBIDDEN_NAMES.isdisjoint(path.lower().split("/"))


def commit_edits(store: Store, parent: str | None, edits: Edits) -> str:
    return store.write(parent, [CommitDraft(edits, "A job's work", JOB_COMMIT_DATE)])[0].id


def bullet_list(heading: str, lines: Iterable[str]) -> str:
    """Lists the first few lines under a heading. The text is masked, since a file's name can be a secret."""
    shown = [decode_path(line) for line in at_most(_MAX_LISTED_PATHS, list(lines))]
    return mask("\n- ".join([f"{heading}:", *shown]))


def path_items(lines: Sequence[str]) -> tuple[FailureItem, ...]:
    """Returns the lines that `bullet_list` shows, as the items of a failure."""
    return failure_items(mask(decode_path(line)) for line in lines[:_MAX_LISTED_PATHS])


def _without(deltas: dict[str, Delta], paths: set[str]) -> dict[str, Delta]:
    return {path: delta for path, delta in deltas.items() if path not in paths}


def _new_environment_files(store: Store, parent: str, deltas: dict[str, Delta]) -> set[str]:
    new_files = [path for path, delta in deltas.items() if not delta.old]
    existing = set(new_files)
    for path in new_files:
        existing.update(parents(path))
    return environment_files(new_files, existing.__contains__, lambda: trees.files(store.git, parent))


def _to_change(commit: str, comparison: Comparison) -> Change | None:
    if not comparison.deltas:
        return None
    return Change(
        commit=commit,
        files=tuple(map(decode_path, comparison.deltas)),
        created=tuple(decode_path(path) for path, delta in comparison.deltas.items() if not delta.old),
        added=comparison.added_lines,
        removed=comparison.removed_lines,
    )
