"""Reads the user's repository. Nothing here writes to it."""

import os
import re
import tempfile
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct, structs

from ...compiler.errors import UserError
from ..model.base import RepoInfo
from .command import Git, GitError, decode_path, error_text
from .environments import environment_files
from .index import kind_of
from .litter import OTHERS
from .secret_files import is_secret
from .spelling import find_case_renames, ignores_case
from .trees import SUBMODULE, TreeEntry, entry

OLDEST_GIT = (2, 32)


class NotARepository(UserError):
    """The working directory is not inside a git repository."""


class Status(Struct, frozen=True, kw_only=True):
    """How the user's working tree differs from a commit."""

    head: str | None
    ref: str
    staged: dict[str, TreeEntry | None] = {}
    """Changed paths that are the same on disk as in the index."""
    edited: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    """Submodules that are at another commit than the index says."""
    untracked: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    """Untracked folders that are repositories themselves."""
    withheld: tuple[str, ...] = ()
    """New files that are left out of the base because they look like secrets."""
    kept_back: tuple[str, ...] = ()
    """Untracked paths that are left out of the base because the run may not see untracked files."""


class Repository:
    def __init__(self, root: Path, *, sees_untracked: bool = True) -> None:
        self.root = root
        self.sees_untracked = sees_untracked
        self.git = Git(root)

    @classmethod
    def find(cls, cwd: Path) -> "Repository":
        _require_git(cwd)
        done = Git(cwd).attempt("rev-parse", "--show-toplevel")
        if not done.returncode:
            return cls(Path(os.fsdecode(done.stdout.removesuffix(b"\n"))))
        if b"not a git repository" in done.stderr:
            raise NotARepository(
                f"{cwd} is not in a git repository.",
                "Go to your project's folder, or run `git init` to make this one a repository.",
            )
        raise UserError(
            f"Git cannot work in {cwd}: {error_text(done)}",
            "Run this in a checkout in which `git status` works.",
        )

    def with_visibility(self, *, untracked: bool) -> Self:
        view = copy(self)
        view.sees_untracked = untracked
        return view

    @cached_property
    def config(self) -> dict[str, str]:
        """Every setting in force. A name without a value means true."""
        settings: dict[str, str] = {}
        for row in self.git.fields("config", "--list"):
            name, has_value, value = row.partition("\n")
            settings[name] = value if has_value else "true"
        return settings

    @cached_property
    def common(self) -> Path:
        """The git directory that all of its worktrees share."""
        return Path(self.git.line("rev-parse", "--path-format=absolute", "--git-common-dir"))

    @cached_property
    def object_format(self) -> str:
        return self.config.get("extensions.objectformat", "sha1")

    @property
    def lfs(self) -> Path:
        return self.common / self.config.get("lfs.storage", "lfs")

    @property
    def is_partial(self) -> bool:
        return any(name.endswith((".promisor", ".partialclone")) for name in self.config)

    def info(self, ref: str | None) -> RepoInfo:
        return self.describe(self.status(ref), ref)

    def status(self, ref: str | None) -> Status:
        if ref is not None:
            return Status(head=self._resolve_base(ref), ref=ref)
        try:
            # LFS stores a file in order to compare it, and that must not happen in the user's repository.
            with tempfile.TemporaryDirectory() as throwaway:
                status = _read_status(self.git.using({"lfs.storage": throwaway}))
            if ignores_case(self.config):
                status = _with_case_renames(self.git, status)
        except GitError as error:
            raise UserError(
                f"Git cannot tell what has changed in {self.root}: {error}",
                "Make `git status` work there, then try again.",
            ) from None
        if self.sees_untracked:
            return status
        return structs.replace(status, untracked=(), nested=(), kept_back=(*status.untracked, *status.nested))

    def describe(self, status: Status, ref: str | None) -> RepoInfo:
        # These imports are late so that commands which only read a run start quickly.
        from ..ecosystems.discovery import discover, find_lock_files
        from ..ecosystems.installers import default_installers

        if ref is None:
            paths = self._working_tree_paths(status)
        else:
            paths = set(self.git.fields("ls-tree", "-r", "--name-only", str(status.head)))

        def read(path: str) -> bytes:
            if ref is None and (self.root / path).is_file():
                return (self.root / path).read_bytes()
            return self.git.attempt("cat-file", "blob", f"{status.head}:{path}").stdout

        other_locks = find_lock_files(paths, read)
        return RepoInfo(
            head=status.head,
            ref=decode_path(status.ref),
            uncommitted=tuple(sorted(map(decode_path, (*status.staged, *status.edited, *status.moved)))),
            untracked=tuple(sorted(map(decode_path, (*status.untracked, *status.nested)))),
            withheld=tuple(sorted(map(decode_path, status.withheld))),
            kept_back=tuple(sorted(map(decode_path, status.kept_back))),
            found=discover(paths, read, self.root, other_locks),
            locks={installer.lock_file: installer.relock for installer in default_installers(paths)},
            other_locks=other_locks,
        )

    def _working_tree_paths(self, status: Status) -> set[str]:
        staged_deletions = {path for path, staged in status.staged.items() if not staged}
        unstaged_deletions = {path for path in status.edited if not (self.root / path).exists()}
        tracked = {*self.git.fields("ls-files"), *status.edited} - staged_deletions
        return tracked.union(status.untracked).difference(status.withheld, unstaged_deletions)

    def _resolve_base(self, ref: str) -> str:
        if commit := self.git.resolve(ref):
            return commit
        raise UserError(
            f"The base {ref!r} names no commit in this repository.",
            "Give --base a branch, a tag or a commit id; fetch it first if it is on a remote.",
        )


def _require_git(cwd: Path) -> None:
    remedy = "Install git {}.{} or later, and put it on PATH.".format(*OLDEST_GIT)
    try:
        version = Git(cwd).line("version")
    except OSError as error:
        raise UserError(f"Git is not installed, or does not start: {error}", remedy) from None
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise UserError(f"This git is too old: {version}.", remedy)


def _read_status(git: Git) -> Status:
    """Parses `git status --porcelain=v2` (see git-status(1)), and adds the untracked files."""
    options = ("--branch", "--no-ahead-behind", "--no-renames", "-uno", "--ignore-submodules=dirty")
    headers: dict[str, str] = {}
    staged: dict[str, TreeEntry | None] = {}
    edited: list[str] = []
    moved: list[str] = []
    withheld: set[str] = set()
    for row in git.fields("status", "--porcelain=v2", *options):
        if row.startswith("#"):
            _, name, value = row.split(" ", 2)
            headers[name] = value
        elif row.startswith("u"):  # The path has a merge conflict.
            edited.append(row.split(" ", 10)[-1])
        else:
            _, state, _, head_mode, index_mode, disk_mode, _, index_id, path = row.split(" ", 8)
            if not int(head_mode) and is_secret(git.folder, path):
                withheld.add(path)
            elif state.endswith("."):  # The file on disk is the same as in the index.
                staged[path] = entry(index_mode, index_id)
            elif disk_mode == SUBMODULE:
                moved.append(path)
            else:
                edited.append(path)
    others = git.fields("ls-files", *OTHERS)
    installed = environment_files(
        others, lambda path: bool(kind_of(git.folder / path)), lambda: git.fields("ls-files")
    )
    others = [path for path in others if path not in installed]
    withheld.update(path for path in others if is_secret(git.folder, path))
    return Status(
        head=None if headers["branch.oid"] == "(initial)" else headers["branch.oid"],
        ref="HEAD" if headers["branch.head"] == "(detached)" else headers["branch.head"],
        staged=staged,
        edited=tuple(edited),
        moved=tuple(moved),
        untracked=tuple(path for path in others if path not in withheld and not path.endswith("/")),
        nested=tuple(path[:-1] for path in others if path not in withheld and path.endswith("/")),
        withheld=tuple(withheld),
    )


def _with_case_renames(git: Git, status: Status) -> Status:
    renamed = find_case_renames(git.folder, set(git.fields("ls-files")).difference(status.withheld))
    edited = [path for path in status.edited if path not in renamed.old]
    return structs.replace(
        status,
        staged=status.staged | dict.fromkeys(renamed.old),
        edited=(*edited, *sorted(renamed.new)),
        untracked=tuple(path for path in status.untracked if path not in renamed.new),
    )
