"""Commits the user's files, as they see them, to the run's store. That commit is the run's base.

The base holds the files of submodules as plain files, so that a checkout needs only one tree. The run's
branch is built from each task's own paths, so it keeps the submodules as they are.
"""

import posixpath
import tempfile
import time
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ...compiler.globs import parents
from ...compiler.plan import Workspace
from ..model.base import Base
from ..model.jobs import Commit
from . import index, lfs, mirror, trees
from .command import Git, GitError, decode_path, line_joined, nul_joined
from .patterns import Patterns
from .repository import Repository, Status
from .trees import SUBMODULE, CommitDraft, TreeEntry

BRANCH_FOLDER = "teamwright"


class _Trees(Struct, frozen=True):
    tracked: str
    whole: str
    """Also holds the untracked files, and the files of submodules."""


class Snapshot:
    def __init__(self, store: Git, mirror: Path, author: str, workspace: Workspace) -> None:
        self.store = store
        self.mirror = mirror
        self.author = author
        self.workspace = workspace
        self.sealed: list[str] = []
        """Paths that the run's branch cannot carry a change to, such as submodules."""
        self._sees_untracked = True

    def take(self, repository: Repository, ref: str | None) -> Base:
        """Commits the working tree or, given a ref, that commit's files."""
        _require_branch_name_free(repository)
        self._sees_untracked = repository.sees_untracked
        status = repository.status(ref)
        self._require_store_outside(repository, status)
        written = self._write_trees(repository, status, "", on_disk=ref is None)
        commit = root = status.head
        if written.tracked != self._tree_of(root):
            commit = root = self._commit(root, written.tracked, "Uncommitted changes at the start of the run")
        if written.whole != written.tracked or not commit:
            commit = self._commit(root, written.whole, "Untracked files at the start of the run")
        paths = self.store.fields("ls-tree", "-r", "--name-only", written.whole)
        folders = {folder for path in paths for folder in parents(path)}
        return Base(
            repo_info=repository.describe(status, ref),
            commit=Commit(commit, written.whole),
            branch_root=root,
            dotted_folders=tuple(sorted(decode_path(path) for path in folders if _has_extension(path))),
            bare_files=tuple(decode_path(path) for path in paths if not _has_extension(path)),
        )

    def _tree_of(self, commit: str | None) -> str:
        return self.store.line("rev-parse", f"{commit}^{{tree}}") if commit else self.store.line("mktree")

    def _commit(self, parent: str | None, tree: str, message: str) -> str:
        draft = CommitDraft.of(tree, message, int(time.time()))
        return trees.write(self.store, parent, [draft], self.author)[0].id

    def _write_trees(self, repository: Repository, status: Status, prefix: str, *, on_disk: bool) -> _Trees:
        """Records the user's repository, or one that is nested in it at `prefix`."""
        mirror.fill(self.mirror, repository)
        with tempfile.TemporaryDirectory(dir=self.store.folder) as scratch:
            git = writing_to(repository, self.store.folder / "objects", self.mirror, Path(scratch, "index"))
            try:
                tracked = _write_tracked_tree(git, status)
                copied = Patterns(self.workspace.copy)
                index.stage(git, [path for path in status.untracked if prefix + path not in copied])
                entries = index.entries(git)
                if repository.is_partial:
                    self._drop_unfetched(git, entries, prefix, on_disk=on_disk)
                if "filter.lfs.clean" in repository.config or "filter.lfs.process" in repository.config:
                    self._store_lfs_content(git, entries, prefix, on_disk=on_disk)
                submodules = {path: entry.id for path, entry in entries.items() if entry.mode == SUBMODULE}
                nested = [path for path in status.nested if prefix + path not in copied]
                for path in [*submodules, *nested]:
                    commit = None if on_disk else submodules[path]
                    self._inline_repository(git, path, commit, prefix)
                return _Trees(tracked, git.line("write-tree"))
            except GitError as error:
                raise UserError(
                    f"The files in {repository.root} cannot be recorded: {error}",
                    "Put that right, or have git ignore the file, then try again.",
                ) from None

    def _inline_repository(self, git: Git, path: str, commit: str | None, prefix: str) -> None:
        """Replaces the pointer to a repository with its files. One that is not checked out stays empty."""
        self.sealed.append(prefix + path)
        if git.attempt("rev-parse", "--resolve-git-dir", git.folder / path / ".git").returncode:
            return
        inner = Repository(git.folder / path, sees_untracked=self._sees_untracked)
        if commit and not inner.git.resolve(commit):
            raise UserError(
                f"The submodule {decode_path(prefix + path)} lacks the commit "
                f"{commit[:12]}, which the base needs.",
                f"Run `git fetch` in {inner.root}, then try again.",
            )
        if inner.object_format != Repository(git.folder).object_format:
            raise UserError(
                f"The repository in {decode_path(prefix + path)} uses another hash function than its parent.",
                "Have git ignore that folder, and name it in `workspace.copy` if checkouts need it.",
            )
        tree = self._write_trees(inner, inner.status(commit), f"{prefix}{path}/", on_disk=not commit).whole
        index.drop(git, [path])
        git.run("read-tree", f"--prefix={path}/", tree)

    def _drop_unfetched(self, git: Git, entries: dict[str, TreeEntry], prefix: str, *, on_disk: bool) -> None:
        """A sparse partial clone lacks the files outside its patterns, and so do the run's checkouts."""
        ids = line_joined(entry.id for entry in entries.values() if entry.mode != SUBMODULE)
        answers = self.store.line("cat-file", "--batch-check", stdin=ids).splitlines()
        missing = {answer.split()[0] for answer in answers if answer.endswith(" missing")}
        paths = [path for path, entry in entries.items() if entry.id in missing]
        if paths and not on_disk:
            raise UserError(
                f"This partial clone lacks {len(paths)} of the base's files, such as "
                f"{decode_path(paths[0])}.",
                "Check that commit out once, which fetches them, or run without --base.",
            )
        index.drop(git, paths)
        self.sealed += (prefix + path for path in paths)

    def _store_lfs_content(
        self, git: Git, entries: dict[str, TreeEntry], prefix: str, *, on_disk: bool
    ) -> None:
        """Stages again the LFS files whose content is not stored, since the user's file may still have it."""
        paths = lfs.paths_without_content(git, self.mirror / "lfs", entries)
        if paths and not on_disk:
            raise UserError(
                f"Git LFS lacks {len(paths)} of the base's files, such as {decode_path(prefix + paths[0])}.",
                "Run `git lfs fetch REMOTE REF` for the base, then try again.",
            )
        index.stage(git, [path for path in paths if index.is_content(git.folder, path)])

    def _require_store_outside(self, repository: Repository, status: Status) -> None:
        store = self.store.folder.resolve()
        if any((repository.root / path).is_relative_to(store) for path in status.untracked):
            raise UserError(
                f"The run's state would be part of its own base: {store} is inside the repository.",
                "Set ORCHESTRATE_HOME to a folder outside it.",
            )


def writing_to(repository: Repository, objects: Path, mirror: Path, index: Path) -> Git:
    """Returns a `Git` that reads the user's files with their settings, but writes only to the given paths."""
    settings = {"core.sparseCheckout": "false", "index.sparse": "false", "lfs.storage": str(mirror / "lfs")}
    return repository.git.using(settings, GIT_OBJECT_DIRECTORY=objects, GIT_INDEX_FILE=index)


def _write_tracked_tree(git: Git, status: Status) -> str:
    git.run("read-tree", status.head or "--empty")
    index.put(git, status.staged)
    index.stage(git, status.edited)
    if status.moved:
        git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_joined(status.moved))
    return git.line("write-tree", "--missing-ok")


def _has_extension(path: str) -> bool:
    return bool(posixpath.splitext(path)[1])


def _require_branch_name_free(repository: Repository) -> None:
    if repository.git.resolve(f"refs/heads/{BRANCH_FOLDER}"):
        raise UserError(
            f"A branch named {BRANCH_FOLDER} keeps git from making the run's branch, {BRANCH_FOLDER}/RUN.",
            f"Rename it: git branch -m {BRANCH_FOLDER} ANOTHER-NAME",
        )
