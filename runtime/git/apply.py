"""Merges a run's result three ways into the user's files. Their index, HEAD and stash are never written."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ...compiler.wording import at_most
from . import index, trees, user_files
from .command import Git, GitError, decode_path, nul_joined
from .merging import Conflict, Merger, PathChange
from .repository import Repository
from .snapshot import writing_to
from .store import Store
from .trees import Delta, TreeEntry

NAMED = 20


class Step(Struct, frozen=True):
    """Two commits, whose difference belongs in the user's files."""

    old: str
    new: str
    was_applied: bool = False
    by_run: bool = True
    """False if the step may hold the user's own edits, which are safe to lose only if git has a copy."""


class Applied(Struct, frozen=True):
    files: tuple[str, ...]
    """Written or deleted."""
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
    """On a conflict it writes nothing. Only one `apply` may run in a repository at a time.

    `history` names commits that the user's git keeps, besides HEAD: a file in one of them is safe to delete.
    """
    root = repository.root
    changes = _changes_by_path(store, steps)
    user_files.remove_spares(root, changes)
    scratch_folders = store.folder / "applying"
    shutil.rmtree(scratch_folders, ignore_errors=True)
    scratch_folders.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch_folders) as name:
        scratch = Path(name)
        # What is in the way may be a secret, so the user's files are hashed into a folder that goes away.
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(os.fsencode(store.folder / "objects") + b"\n")
        git = writing_to(repository, scratch / "objects", store.mirror, scratch / "index")
        twins = user_files.case_twins(changes)
        try:
            _require_in_checkout(repository, changes)
            current = _current(git, steps[-1].old, changes, twins)
            merger = Merger(git, scratch)
            edits, conflicts = _merge(merger, current, changes)
            only_copies = _only_copies(repository, history, current, edits, changes)
            not_deleted = {path for path in only_copies if not edits[path]}
            edits = {path: new for path, new in edits.items() if path not in not_deleted}
            _refuse_if_any([*conflicts, *_blocked(root, current, edits, twins)])
            written = {path: new for path, new in edits.items() if new}
            git.run("read-tree", steps[-1].new)
            index.put(git, written)
            git.run(
                "checkout-index", f"--prefix={scratch}/files/", "-z", "--stdin", stdin=nul_joined(written)
            )
        except GitError as error:
            raise UserError(f"Nothing was applied: {error}", "Put that right, then apply again.") from None
        try:
            for path in only_copies - not_deleted:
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
        files=_shown(edits),
        not_deleted=_shown(not_deleted),
        saved=_shown(only_copies - not_deleted),
        overridden=_shown(merger.overridden),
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


def _require_in_checkout(repository: Repository, paths: Collection[str]) -> None:
    rows = repository.git.fields("ls-files", "-t")
    hidden = [row[2:] for row in rows if row.startswith("S") and row[2:] in paths]
    if absent := [path for path in hidden if not index.is_content(repository.root, path)]:
        raise UserError(
            f"Nothing was applied: the run changed files outside your sparse checkout:{_listed(absent)}",
            "Bring them in with `git sparse-checkout add FOLDER` and apply again, or merge the run's branch.",
        )


def _current(git: Git, base: str, paths: Collection[str], twins: set[str]) -> dict[str, TreeEntry]:
    """The user's version of each of these paths that they have."""
    other_spellings = twins - user_files.spelt_exactly(git.folder, twins)
    present = {path for path in paths if path not in other_spellings and index.is_content(git.folder, path)}
    git.run("read-tree", base)
    index.stage(git, present)
    return {path: entry for path, entry in index.entries(git).items() if path in present}


def _merge(
    merger: Merger, current: dict[str, TreeEntry], changes: dict[str, list[PathChange]]
) -> tuple[dict[str, TreeEntry | None], list[str]]:
    """What each path that has to change becomes, and the paths that conflict."""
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


def _only_copies(
    repository: Repository,
    history: Sequence[str],
    current: dict[str, TreeEntry],
    edits: trees.Edits,
    changes: dict[str, list[PathChange]],
) -> set[str]:
    """The files that are about to lose content of the user's which is nowhere else."""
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
    """As a commit has them or, without one, the user's index."""
    if commit is None:
        return {path: entry for path, entry in index.entries(git).items() if path in paths}
    if not git.resolve(commit):
        return {}
    rows = (row.split("\t", 1) for row in git.fields("ls-tree", "-r", commit))
    return {path: TreeEntry(*facts.split()[::2]) for facts, path in rows if path in paths}


def _blocked(root: Path, current: dict[str, TreeEntry], edits: trees.Edits, twins: set[str]) -> list[str]:
    deleted = {path for path, new in edits.items() if not new}
    blocked = [path for path, new in edits.items() if new and user_files.is_blocked(root, path, deleted)]
    # Where case is ignored, a new file would replace its twin, so the twin has to be on its way out.
    leaving = {path.casefold() for path in deleted}
    added = (path for path in twins if edits.get(path) and path not in current)
    return blocked + [
        path for path in added if index.is_content(root, path) and path.casefold() not in leaving
    ]


def _refuse_if_any(conflicts: list[str]) -> None:
    if conflicts:
        raise UserError(
            f"Nothing was applied: the run's changes conflict with yours in:{_listed(conflicts)}",
            "Move your changes to them aside and apply again, or commit them and merge the run's branch.",
        )


def _save(file: Path, copy: Path, scratch: Path) -> None:
    """The first copy stays, because it is the one from before the run."""
    if not os.path.lexists(copy):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, scratch / "saved", follow_symlinks=False)
        (scratch / "saved").replace(copy)


def _shown(paths: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(map(decode_path, paths)))


def _listed(paths: list[str]) -> str:
    return "".join(f"\n  {name}" for name in at_most(NAMED, sorted(set(map(decode_path, paths)))))
