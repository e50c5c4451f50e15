"""Records a checkout as a commit after a job, and has admission.py measure it."""

import posixpath
import stat
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ...compiler.plan import Workspace
from ..ecosystems.packages import PACKAGE_FOLDERS
from ..git import index
from ..git.command import Git, GitError, decode_path, nul_joined, split
from ..git.environments import environment_files
from ..git.litter import OTHERS
from ..git.patterns import Patterns
from ..git.spelling import CaseRenames, find_case_renames, ignores_case
from ..git.store import Store
from ..model.jobs import Failure, JobStart, Pick
from . import disk
from .admission import Candidate, Measured, bullet_list, measure_commits, path_items
from .checkout import Checkout


def measure(checkout: Checkout, start: JobStart, parent: str, claimed: Iterable[str]) -> Measured:
    """Measures what a job changed. `claimed` only serves to report new files that git ignores."""
    folder = checkout.folder
    is_work = _work_test(checkout, start)
    renamed = _case_renames(checkout)
    touched = set(filter(is_work, [*touched_paths(checkout), *renamed.new]))
    claimed_files = set(filter(is_work, _existing_files(folder, claimed)))
    # Admission drops virtual environments too, but doing it now avoids storing thousands of files.
    installed = environment_files(
        (touched | claimed_files) - checkout.tracked.keys(),
        lambda path: bool(index.kind_of(folder / path)),
        lambda: checkout.tracked,
    )
    touched -= installed
    ignored = _ignore_rules(checkout, claimed_files - touched - installed - renamed.old)
    if not (touched or ignored):
        return Measured()
    index.drop(checkout.git, list(filter(is_work, renamed.old)))
    unrecorded = _stage(checkout.git, [*sorted(touched - renamed.old), *ignored])

    commit = checkout.store.commit(checkout.git.line("write-tree"), parent)
    candidate = Candidate(parent, commit, lambda path, delta: index.is_verbatim(folder / path, delta))
    (measured,) = measure_commits(checkout.store, checkout.user_root, [candidate])
    return Measured(measured.change, measured.failure or _staging_failure(ignored, unrecorded))


def measure_derived(checkout: Checkout, parent: str, patterns: Iterable[str]) -> Measured:
    """Measures the changes to the derived files that match the patterns, and to no other file."""
    derived = Patterns(patterns)
    index.stage(checkout.git, [path for path in touched_paths(checkout) if path in derived])
    commit = checkout.store.commit(checkout.git.line("write-tree"), parent)
    (measured,) = measure_commits(checkout.store, checkout.user_root, [Candidate(parent, commit)])
    return measured


def _case_renames(checkout: Checkout) -> CaseRenames:
    if ignores_case(checkout.store.facts.config):
        return find_case_renames(checkout.folder, checkout.tracked)
    return CaseRenames()


def exclusion_test(workspace: Workspace, start: JobStart) -> Callable[[str], bool]:
    """Returns a test for the paths that the specs keep out of a change, here and on workers."""
    dropped = Patterns((*workspace.ignore, *workspace.derived, *start.artifacts))
    handed = {path for pick in start.handed for path in pick.paths}
    return lambda path: path in dropped or decode_path(path) in handed


def _work_test(checkout: Checkout, start: JobStart) -> Callable[[str], bool]:
    """Returns a test for the paths that can be the job's work, unlike those that setup or a copy supplied."""
    is_excluded = exclusion_test(checkout.workspace, start)

    def is_work(path: str) -> bool:
        # Git lists a nested repository with a trailing slash.
        is_supplied = path not in checkout.tracked and checkout.was_supplied(path.removesuffix("/"))
        return not (is_supplied or is_excluded(path))

    return is_work


def touched_paths(checkout: Checkout) -> list[str]:
    """Lists the changed, deleted and new files, after removing whatever git cannot record."""
    packages = {path for path in checkout.kept if posixpath.basename(path) in PACKAGE_FOLDERS}
    disk.remove_unrecordable(checkout.folder, packages, checkout.was_supplied)
    return checkout.git.fields("ls-files", "--modified", *OTHERS)


def capture_artifacts(
    store: Store, folder: Path, patterns: Iterable[str], kept: Collection[str] = ()
) -> Pick | None:
    """Stores a job's artifacts as a commit that holds nothing else."""
    if index.kind_of(folder) != stat.S_IFDIR:
        return None
    disk.remove_unrecordable(folder, kept)
    paths = {path for path in Patterns(patterns).find(folder, kept) if index.is_content(folder, path)}
    if not paths:
        return None
    file = folder.with_suffix(".artifacts")
    git = store.at(folder, file)
    try:
        paths -= _stage(git, sorted(paths)).keys()
        return Pick(store.commit(git.line("write-tree"), None), tuple(sorted(map(decode_path, paths))))
    finally:
        file.unlink(missing_ok=True)


def _stage(git: Git, paths: list[str]) -> dict[str, str]:
    """Stages the paths, and returns git's error for each one that it rejects. The others are still staged."""
    for path in paths:
        if index.is_content(git.folder, path):
            with suppress(PermissionError):
                disk.allow(git.folder / path, stat.S_IRUSR)
    try:
        index.stage(git, paths)
    except GitError as error:
        if error.is_disk_error:
            raise
        if len(paths) == 1:
            return {paths[0]: str(error)}
        # Git stages all or nothing, so this bisects to find the bad paths.
        half = len(paths) // 2
        return _stage(git, paths[:half]) | _stage(git, paths[half:])
    return {}


def _existing_files(root: Path, claimed: Iterable[str]) -> list[str]:
    """Returns those of an agent's claimed paths that are files in the checkout, relative to its root."""
    files: list[str] = []
    for name in claimed:
        path = posixpath.normpath(name.removeprefix(f"{root}/"))
        is_inside = {"", "..", ".git"}.isdisjoint(path.split("/"))
        if is_inside and index.is_content(root, path):
            files.append(path)
    return files


def _ignore_rules(checkout: Checkout, paths: set[str]) -> dict[str, str]:
    """For each of these paths that is new and ignored, describes the rule that ignores it."""
    new = sorted(f"./{path}" for path in paths.difference(checkout.tracked))
    if not new:
        return {}
    done = checkout.git.attempt("check-ignore", "-z", "-v", "--no-index", "--stdin", stdin=nul_joined(new))
    fields = split(done.stdout)
    rules: dict[str, str] = {}
    for first in range(0, len(fields), 4):
        source, line, rule, path = fields[first : first + 4]
        if not rule.startswith("!"):
            rules[path.removeprefix("./")] = f"`{rule}` in {_rule_file(source, line)}"
    return rules


def _rule_file(source: str, line: str) -> str:
    return "the user's own ignore files" if source.startswith("/") else f"{source}, line {line}"


def _staging_failure(ignored: dict[str, str], unrecorded: dict[str, str]) -> Failure | None:
    if ignored:
        advice = (
            "Git ignores these new files, so they would never reach the branch. "
            "Give them another name or place, or change the rule"
        )
        lines = [f"{path}: ignored by {rule}" for path, rule in ignored.items()]
        return Failure("claim", bullet_list(advice, lines), "ignored_files", path_items(lines))
    if unrecorded:
        lines = [f"{path}: {reason}" for path, reason in unrecorded.items()]
        return Failure("executor", bullet_list("Git cannot record these files", lines))
    return None
