"""Finds out from the files alone what a job did."""

import posixpath
import stat
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ...compiler.plan import Workspace
from ..ecosystems.packages import FOLDERS as PACKAGE_FOLDERS
from ..git import index, trees
from ..git.command import Git, GitError, decode_path, nul_joined, split
from ..git.environments import environment_files
from ..git.patterns import Patterns
from ..git.spelling import Respelled, ignores_case, respelled
from ..git.store import Store
from ..git.untracked import OTHERS
from ..model.jobs import Failure, JobStart, Pick
from . import disk
from .admission import Measured, admit, listed
from .checkout import Checkout


def measure(checkout: Checkout, start: JobStart, parent: str, claimed: Iterable[str]) -> Measured:
    store, folder = checkout.store, checkout.folder
    counts = _counting(checkout, start)
    renamed = _renames_of_case(checkout)
    touched = {*filter(counts, (*touched_paths(checkout), *renamed.new))}
    named = {*filter(counts, _named(folder, claimed))}
    # Leaving these out now spares storing thousands of files.
    installed = environment_files(
        (touched | named) - checkout.tracked.keys(),
        lambda path: bool(index.kind_of(folder / path)),
        lambda: checkout.tracked,
    )
    touched -= installed
    hidden = _ignore_rules(checkout, named - touched - installed - renamed.old)
    if not (touched or hidden):
        return Measured()
    index.drop(checkout.git, [*filter(counts, renamed.old)])
    unrecorded = _stage(checkout.git, [*sorted(touched - renamed.old), *hidden])
    commit = store.commit(checkout.git.line("write-tree"), parent)
    found = trees.compare(store.git, [(parent, commit)])[parent, commit]
    measured = admit(
        store, parent, commit, found, lambda path, delta: not index.is_verbatim(folder / path, delta)
    )
    return Measured(measured.change, measured.failure or _failure(hidden, unrecorded))


def _renames_of_case(checkout: Checkout) -> Respelled:
    if ignores_case(checkout.store.facts.config):
        return respelled(checkout.folder, checkout.tracked)
    return Respelled()


def exclusion_test(workspace: Workspace, start: JobStart) -> Callable[[str], bool]:
    """Tells whether a path is no part of a job's change, wherever that is measured."""
    dropped = Patterns((*workspace.ignore, *workspace.derived, *start.artifacts))
    handed = {path for pick in start.handed for path in pick.paths}
    return lambda path: path in dropped or decode_path(path) in handed


def _counting(checkout: Checkout, start: JobStart) -> Callable[[str], bool]:
    """Tells whether a path can be part of the job's change."""
    is_set_aside = exclusion_test(checkout.workspace, start)

    def counts(path: str) -> bool:
        # Git lists a nested repository with a slash.
        is_supplied = path not in checkout.tracked and checkout.was_supplied(path.removesuffix("/"))
        return not (is_supplied or is_set_aside(path))

    return counts


def with_derived_files(checkout: Checkout, patterns: Iterable[str]) -> str:
    """The checkout's tree with these derived files as they are now, and no other change."""
    derived = Patterns(patterns)
    index.stage(checkout.git, [path for path in touched_paths(checkout) if path in derived])
    return checkout.git.line("write-tree")


def touched_paths(checkout: Checkout) -> list[str]:
    packages = {path for path in checkout.kept if posixpath.basename(path) in PACKAGE_FOLDERS}
    disk.remove_unrecordable(checkout.folder, packages, checkout.was_supplied)
    return checkout.git.fields("ls-files", "--modified", *OTHERS)


def capture_artifacts(
    store: Store, folder: Path, patterns: Iterable[str], kept: Collection[str] = ()
) -> Pick | None:
    """Keep a job's artifacts, as a commit that holds nothing else."""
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
    """Gives the files that git will not take, with its reasons. One such file does not lose the others."""
    for path in paths:
        if index.is_content(git.folder, path):
            with suppress(PermissionError):
                disk.allow(git.folder / path, stat.S_IRUSR)
    try:
        index.stage(git, paths)
    except GitError as error:
        if error.is_disk_fault:
            raise
        if len(paths) == 1:
            return {paths[0]: str(error)}
        half = len(paths) // 2
        return _stage(git, paths[:half]) | _stage(git, paths[half:])
    return {}


def _named(root: Path, claimed: Iterable[str]) -> list[str]:
    paths = (posixpath.normpath(name.removeprefix(f"{root}/")) for name in claimed)
    inside = (path for path in paths if not {"", "..", ".git"} & {*path.split("/")})
    return [path for path in inside if index.is_content(root, path)]


def _ignore_rules(checkout: Checkout, paths: set[str]) -> dict[str, str]:
    """The rule that hides each of these paths, for those that are new and hidden."""
    new = sorted(f"./{path}" for path in paths.difference(checkout.tracked))
    if not new:
        return {}
    rows = split(
        checkout.git.attempt(
            "check-ignore", "-z", "-v", "--no-index", "--stdin", stdin=nul_joined(new)
        ).stdout
    )
    return {
        path.removeprefix("./"): f"`{rule}` in {_rule_file(source, line)}"
        for source, line, rule, path in zip(rows[::4], rows[1::4], rows[2::4], rows[3::4], strict=True)
        if not rule.startswith("!")
    }


def _rule_file(source: str, line: str) -> str:
    return "the user's own ignore files" if source.startswith("/") else f"{source}, line {line}"


def _failure(hidden: dict[str, str], unrecorded: dict[str, str]) -> Failure | None:
    if hidden:
        advice = "Git ignores these new files, so they would never reach the branch. "
        advice += "Give them another name or place, or change the rule"
        return Failure(
            "claim", listed(advice, [f"{path}: ignored by {rule}" for path, rule in hidden.items()])
        )
    if unrecorded:
        reasons = [f"{path}: {reason}" for path, reason in unrecorded.items()]
        return Failure("executor", listed("Git cannot record these files", reasons))
    return None
