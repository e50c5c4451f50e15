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
        # This stamp changes often, and each time the history has to decide.
        with suppress(OSError):
            status = git_directory.stat()
            return cls(status.st_ino, status.st_ctime_ns, status.st_mtime_ns)
        return None


class Owner(Struct, frozen=True):
    root: bytes
    """Where the repository was last seen. Bytes, because a path need not be text."""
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
    """The folder for the repository's runs, which may not exist yet, and the repository as its owner."""
    owner = Owner(os.fsencode(root), Stamp.of(root) or Stamp(int(_digest(root), 16), 0, 0))
    usual = repositories / _digest(root)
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
    for fits in (_Candidate.was_at_this_path, _Candidate.was_left_behind):
        for candidate in filter(fits, candidates):
            return _claim(candidate.folder, owner, candidate.origins.foreign_to(root))
    return _unused(usual), owner


def owners_of(folder: Path) -> list[Owner]:
    return [owner for file in folder.glob("owners/*.json") if (owner := _read_owner(file))]


class _Candidate:
    """A folder with runs, which may belong to a repository that it does not list as an owner."""

    def __init__(self, folder: Path, seeker: Owner) -> None:
        self.folder = folder
        self.seeker = seeker
        self.owners = owners_of(folder)

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.folder)

    def owner_before_move(self) -> Owner | None:
        twins = [owner for owner in self.owners if owner.stamp.modified == self.seeker.stamp.modified]
        if any(twin.root != self.seeker.root and twin.is_in_place() for twin in twins):
            return None  # The seeker is a copy, and its original keeps the runs.
        # Unrelated repositories can have one date, for example those in a container image.
        return twins[0] if twins and self.origins.are_related_to(self.seeker.path) else None

    def was_at_this_path(self) -> bool:
        if self.owners:
            same_path = any(owner.root == self.seeker.root for owner in self.owners)
        else:
            same_path = self.folder.name.partition("_")[0] == _digest(self.seeker.path)
        return same_path and self.origins.are_related_to(self.seeker.path)

    def was_left_behind(self) -> bool:
        if any(owner.is_in_place() for owner in self.owners):
            return False
        # Linked worktrees share their branches, so among them a branch proves nothing.
        if self.owners and any(owner.stamp.is_linked_worktree for owner in (*self.owners, self.seeker)):
            return False
        places = [owner.path for owner in self.owners] or self.origins.latest_path()
        root = self.seeker.path
        if not (self.origins.have_branch_in(root) or (not self.owners and self.origins.began_in(root))):
            return False
        return not any(Stamp.of(place) and self.origins.are_related_to(place) for place in places)


def _claim(folder: Path, owner: Owner, foreign: frozenset[str]) -> tuple[Path, Owner]:
    owner = structs.replace(owner, foreign=foreign)
    # Runs must be found on a full disk too. The next command tries again.
    with suppress(OSError):
        owner.record(folder)
    return folder, owner


def _unused(usual: Path) -> Path:
    folder = usual
    numbers = count(2)
    while _has_runs(folder):
        folder = usual.with_name(f"{usual.name}_{next(numbers)}")
    return folder


def _has_runs(folder: Path) -> bool:
    return any(folder.glob("runs/*/journal.db"))


def _digest(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:12]


def _read_owner(file: Path) -> Owner | None:
    try:
        return json.decode(file.read_bytes(), type=Owner)
    except (OSError, DecodeError):
        return None
