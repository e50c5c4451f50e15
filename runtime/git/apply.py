"""Merges a run's result into the user's files, three ways. It never writes their index, HEAD or stash."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ...compiler.text.wording import at_most
from . import index, trees, user_files
from .command import Git, GitError, decode_path, nul_joined
from .merging import Conflict, Merger, PathChange
from .repository import Repository
from .snapshot import writing_to
from .store import Store
from .trees import Delta, TreeEntry

_MAX_LISTED_PATHS = 20


class Step(Struct, frozen=True):
    """Two commits, whose difference belongs in the user's files."""

    old: str
    new: str
    was_applied: bool = False
    by_run: bool = True
    """False if the step may hold the user's own edits, which are safe to lose only if git has a copy."""


class Applied(Struct, frozen=True):
    files: tuple[str, ...]
    """The files that were written or deleted."""
    not_deleted: tuple[str, ...]
    """The run deleted these, but git has no copy of the user's version."""
    saved: tuple[str, ...]
    """The run changed these, and git had no copy of the user's version, so that was saved first."""
    overridden: tuple[str, ...]
    """The user has changed what an earlier `apply` wrote in these, and that stays."""


def apply(
    repository: Repository,
    store: Store,
    steps: Sequence[Step],
    *,
    history: Sequence[str] = (),
    saving_to: Path,
    before_writing: Callable[[], None] = lambda: None,
) -> Applied:
    """Applies the steps, or nothing at all if there is a conflict. Only one call may run in a repository.

    `history` names commits that the user's git keeps, besides HEAD: a file in one of them is safe to delete.
    """
    root = repository.root
    changes = _changes_by_path(store, steps)
    user_files.remove_temp_files(root, changes)
    scratch_folders = store.folder / "applying"
    shutil.rmtree(scratch_folders, ignore_errors=True)
    scratch_folders.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch_folders) as name:
        scratch = Path(name)
        # A file of the user's may hold a secret, so their files are hashed into a temporary folder.
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(os.fsencode(store.folder / "objects") + b"\n")
        git = writing_to(repository, scratch / "objects", store.mirror, scratch / "index")
        twins = user_files.case_twins(changes)
        try:
            _require_in_sparse_checkout(repository, changes)
            current = _user_versions(git, steps[-1].old, changes, twins)
            merger = Merger(git, scratch)
            edits, conflicts = _merge(merger, current, changes)
            without_backup = _files_without_backup(repository, history, current, edits, changes)
            not_deleted = {path for path in without_backup if not edits[path]}
            edits = {path: new for path, new in edits.items() if path not in not_deleted}
            _raise_on_conflicts([*conflicts, *_blocked_paths(root, current, edits, twins)])
            written = {path: new for path, new in edits.items() if new}
            git.run("read-tree", steps[-1].new)
            index.put(git, written)
            git.run(
                "checkout-index", f"--prefix={scratch}/files/", "-z", "--stdin", stdin=nul_joined(written)
            )
        except GitError as error:
            raise UserError(f"Nothing was applied: {error}", "Put that right, then apply again.") from None
        try:
            for path in without_backup - not_deleted:
                _save(root / path, saving_to / path, scratch)
            before_writing()
            user_files.write(root, current, edits, scratch / "files")
        except OSError as error:
            raise UserError(
                f"The result could not be written: {error}", "Put that right, then apply again."
            ) from None
    # A killed `apply` may have deleted a folder's files, but not yet the folder.
    user_files.remove_empty_folders(root, (path for path in changes if not changes[path][-1].new))
    return Applied(
        files=_for_display(edits),
        not_deleted=_for_display(not_deleted),
        saved=_for_display(without_backup - not_deleted),
        overridden=_for_display(merger.overridden),
    )


def _changes_by_path(store: Store, steps: Sequence[Step]) -> dict[str, list[PathChange]]:
    changes: defaultdict[str, list[PathChange]] = defaultdict(list)
    for step in steps:
        try:
            deltas = trees.deltas(store.git, step.old, step.new)
        except GitError as error:
            raise store.damaged(str(error)) from None
        for path, delta in deltas.items():
            changes[path].append(PathChange(delta.old, delta.new, step.was_applied, step.by_run))
    return dict(changes)


def _require_in_sparse_checkout(repository: Repository, paths: Collection[str]) -> None:
    rows = repository.git.fields("ls-files", "-t")
    hidden = [row[2:] for row in rows if row.startswith("S") and row[2:] in paths]
    if absent := [path for path in hidden if not index.is_content(repository.root, path)]:
        raise UserError(
            "Nothing was applied: the run changed files outside your sparse checkout:"
            f"{_indented_list(absent)}",
            "Bring them in with `git sparse-checkout add FOLDER` and apply again, or merge the run's branch.",
        )


def _user_versions(git: Git, base: str, paths: Collection[str], twins: set[str]) -> dict[str, TreeEntry]:
    """Returns the user's version of each of these paths that exists on disk."""
    other_spellings = twins - user_files.with_exact_spelling(git.folder, twins)
    present = {path for path in paths if path not in other_spellings and index.is_content(git.folder, path)}
    git.run("read-tree", base)
    index.stage(git, present)
    return {path: entry for path, entry in index.entries(git).items() if path in present}


def _merge(
    merger: Merger, current: dict[str, TreeEntry], changes: dict[str, list[PathChange]]
) -> tuple[dict[str, TreeEntry | None], list[str]]:
    """Returns the new version of each path that has to change, and the paths that conflict."""
    edits: dict[str, TreeEntry | None] = {}
    conflicts: list[str] = []
    for path, series in changes.items():
        try:
            merged = merger.merge(path, current.get(path), series)
        except Conflict:
            conflicts.append(path)
            continue
        if merged != current.get(path):
            edits[path] = merged
    return edits, conflicts


def _files_without_backup(
    repository: Repository,
    history: Sequence[str],
    current: dict[str, TreeEntry],
    edits: trees.Edits,
    changes: dict[str, list[PathChange]],
) -> set[str]:
    """Returns the files that are about to lose content of the user's that git has no copy of."""
    renamed = {new.id for path, new in edits.items() if new and path not in current}
    at_risk: set[str] = set()
    for path in edits.keys() & current.keys():
        mine, new = current[path], edits[path]
        survives = mine.id == new.id if new else mine.id in renamed
        written_by_run = any(change.by_run and change.new == mine for change in changes[path])
        if not (survives or written_by_run):
            at_risk.add(path)
    for commit in (None, "HEAD", *history):
        if not at_risk:
            break
        for path, entry in _entries_among(repository.git, commit, at_risk).items():
            # A merge keeps the user's edits, so only the version that the run changed needs a copy.
            first_change = next((change for change in changes[path] if change.by_run), changes[path][0])
            is_merged = edits[path] and entry == first_change.old
            is_verbatim = index.is_verbatim(repository.root / path, Delta(entry, current[path]))
            if entry.id == current[path].id or is_merged or is_verbatim:
                at_risk.discard(path)
    return at_risk


def _entries_among(git: Git, commit: str | None, paths: set[str]) -> dict[str, TreeEntry]:
    """Returns the entries for these paths in a commit or, without one, in the user's index."""
    if commit is None:
        entries = index.entries(git)
    elif git.resolve(commit):
        entries = trees.files(git, commit)
    else:
        return {}
    return {path: entry for path, entry in entries.items() if path in paths}


def _blocked_paths(
    root: Path, current: dict[str, TreeEntry], edits: trees.Edits, twins: set[str]
) -> list[str]:
    """Returns the paths that cannot be written without destroying something else of the user's."""
    deleted = {path for path, new in edits.items() if not new}
    blocked = [path for path, new in edits.items() if new and user_files.is_blocked(root, path, deleted)]
    # Where case is ignored, a new file would overwrite its twin, which is safe only if that is being deleted.
    deleted_folded = {path.casefold() for path in deleted}
    for path in twins:
        is_new = edits.get(path) and path not in current
        if is_new and index.is_content(root, path) and path.casefold() not in deleted_folded:
            blocked.append(path)
    return blocked


def _raise_on_conflicts(conflicts: list[str]) -> None:
    if conflicts:
        raise UserError(
            f"Nothing was applied: the run's changes conflict with yours in:{_indented_list(conflicts)}",
            "Move your changes to them aside and apply again, or commit them and merge the run's branch.",
        )


def _save(file: Path, copy: Path, scratch: Path) -> None:
    """Backs up a file. An existing backup is kept, because it holds the version from before the run."""
    if not os.path.lexists(copy):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, scratch / "saved", follow_symlinks=False)
        (scratch / "saved").replace(copy)


def _for_display(paths: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(map(decode_path, paths)))


def _indented_list(paths: list[str]) -> str:
    return "".join(f"\n  {name}" for name in at_most(_MAX_LISTED_PATHS, sorted(set(map(decode_path, paths)))))
