"""Decides which folder under `repositories/` holds a repository's runs, without writing in the repository.

A path does not identify a repository: it can be moved, and another can take its place. So each folder records
its owners, by a stamp of their git directory. In this order, a repository gets the folder of:

1. an owner with the very same stamp: the same repository, renamed or not;
2. an owner whose stamp has the same date, and which is gone from its place: a move to another file system;
3. an owner at the same path, if they share history: a new clone in the old place;
4. an owner that is gone, if this repository has the branch of one of its runs: a copy of a deleted original.

The first case is the usual one, and starts no process. In the others the repository is added as an owner.
No owner is removed, so a wrong guess never takes runs away from the repository that made them.
Earlier versions recorded no owners. Their folders are named after the path, and are found by 3 and 4.
"""

import hashlib
import os
import uuid
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from msgspec import DecodeError, Struct, json, structs

from .origins import Origins


class Stamp(Struct, frozen=True):
    """The inode and dates of a file that git writes once, when it makes a repository or a linked worktree."""

    inode: int
    changed: int
    modified: int
    is_linked_worktree: bool = False

    @classmethod
    def of(cls, root: Path) -> "Stamp | None":
        git_directory = root / ".git"
        with suppress(OSError):
            if git_directory.is_file():
                pointer = git_directory.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n")
                git_directory = root / os.fsdecode(pointer)
        # A repository that was made without a template has no description.
        for name in ("commondir", "description", "config"):
            with suppress(OSError):
                status = (git_directory / name).lstat()
                # A tool that links equal files would give unrelated repositories one description.
                if status.st_nlink == 1:
                    return cls(status.st_ino, status.st_ctime_ns, status.st_mtime_ns, name == "commondir")
        # The git directory's own stamp is the last resort. It changes often, and then the history decides.
        with suppress(OSError):
            status = git_directory.stat()
            return cls(status.st_ino, status.st_ctime_ns, status.st_mtime_ns)
        return None


class Owner(Struct, frozen=True):
    root: bytes
    """Where the repository was last seen. It is bytes, because a path need not be valid text."""
    stamp: Stamp
    foreign: frozenset[str] = frozenset()
    """Runs in the folder that an unrelated repository made at the same path, under an earlier version."""

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.root))

    def is_in_place(self) -> bool:
        stamp = Stamp.of(self.path)
        return stamp is not None and stamp.modified == self.stamp.modified

    def file_in(self, folder: Path) -> Path:
        return folder / "owners" / f"{self.stamp.inode}-{self.stamp.changed}.json"

    def record(self, folder: Path) -> None:
        file = self.file_in(folder)
        if _read_owner(file) == self:
            return
        file.parent.mkdir(exist_ok=True)
        draft = file.with_name(uuid.uuid4().hex)
        try:
            draft.write_bytes(json.encode(self))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def locate(root: Path, repositories: Path) -> tuple[Path, Owner]:
    """Returns the folder for the repository's runs, which may not exist yet, and its record as an owner."""
    # A folder without a git directory is identified by its path alone.
    stamp = Stamp.of(root) or Stamp(inode=int(_path_hash(root), 16), changed=0, modified=0)
    owner = Owner(os.fsencode(root), stamp)
    usual = repositories / _path_hash(root)
    if recorded := _read_owner(owner.file_in(usual)):
        return _claim(usual, owner, recorded.foreign)

    folders = sorted(repositories.glob("*/"))
    for folder in folders:
        if recorded := _read_owner(owner.file_in(folder)):
            return _claim(folder, owner, recorded.foreign)

    candidates = [_Candidate(folder, owner) for folder in folders if _has_runs(folder)]
    for candidate in candidates:
        if earlier := candidate.owner_before_move():
            return _claim(candidate.folder, owner, earlier.foreign)
    for candidate in candidates:
        if candidate.was_at_this_path():
            return _claim(candidate.folder, owner, candidate.origins.foreign_to(root))
    for candidate in candidates:
        if candidate.was_left_behind():
            return _claim(candidate.folder, owner, candidate.origins.foreign_to(root))
    return _first_unused_folder(usual), owner


def owners_of(folder: Path) -> list[Owner]:
    owners = map(_read_owner, folder.glob("owners/*.json"))
    return [owner for owner in owners if owner]


class _Candidate:
    """A folder with runs, which may belong to a repository that it does not list as an owner."""

    def __init__(self, folder: Path, repository: Owner) -> None:
        self.folder = folder
        self.repository = repository
        self.owners = owners_of(folder)

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.folder)

    def owner_before_move(self) -> Owner | None:
        """Case 2 in the module's description."""
        same_date = [owner for owner in self.owners if owner.stamp.modified == self.repository.stamp.modified]
        if any(owner.root != self.repository.root and owner.is_in_place() for owner in same_date):
            return None  # This repository is a copy, and its original keeps the runs.
        # Unrelated repositories can have one date, for example those in a container image.
        if same_date and self.origins.are_related_to(self.repository.path):
            return same_date[0]
        return None

    def was_at_this_path(self) -> bool:
        """Case 3 in the module's description."""
        if self.owners:
            same_path = any(owner.root == self.repository.root for owner in self.owners)
        else:
            same_path = self.folder.name.partition("_")[0] == _path_hash(self.repository.path)
        return same_path and self.origins.are_related_to(self.repository.path)

    def was_left_behind(self) -> bool:
        """Case 4 in the module's description."""
        if any(owner.is_in_place() for owner in self.owners):
            return False
        # Linked worktrees share their branches, so among them a branch proves nothing.
        if self.owners and any(owner.stamp.is_linked_worktree for owner in (*self.owners, self.repository)):
            return False
        root = self.repository.path
        has_evidence = self.origins.have_branch_in(root) or (not self.owners and self.origins.began_in(root))
        if not has_evidence:
            return False
        # A related repository that is still in the old place keeps the runs.
        old_places = [owner.path for owner in self.owners] or self.origins.latest_path()
        return not any(Stamp.of(place) and self.origins.are_related_to(place) for place in old_places)


def _claim(folder: Path, owner: Owner, foreign: frozenset[str]) -> tuple[Path, Owner]:
    owner = structs.replace(owner, foreign=foreign)
    # Runs must be found on a full disk too. The next command tries again.
    with suppress(OSError):
        owner.record(folder)
    return folder, owner


def _first_unused_folder(usual: Path) -> Path:
    folder = usual
    numbers = count(2)
    while _has_runs(folder):
        folder = usual.with_name(f"{usual.name}_{next(numbers)}")
    return folder


def _has_runs(folder: Path) -> bool:
    return any(folder.glob("runs/*/journal.db"))


def _path_hash(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:12]


def _read_owner(file: Path) -> Owner | None:
    try:
        return json.decode(file.read_bytes(), type=Owner)
    except (OSError, DecodeError):
        return None
