"""Tracks a command's working directory, and checks the paths that the command would read from there."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from ...runtime.git.secret_files import PRIVATE_KEY, SEARCHED_BYTES, SECRET_NAME
from .errors import require

MAX_ENTRIES = 20_000
"""The budget for checking one command line, in folder entries. A system call counts as `_SYSCALL_COST`."""
_SYSCALL_COST = 10
_MAX_LINKS = 16
_LOGINS = re.compile(r"(^|/)\.(netrc|npmrc|pypirc|pgpass|git-credentials|ssh|aws|gnupg)(/|$)", re.IGNORECASE)
_GIT_LOGIN = re.compile(rb"https?://[^/\s]*@|extraheader|password|token", re.IGNORECASE)


def has_secret_name(path: str) -> bool:
    return bool(SECRET_NAME.search(path) or SECRET_NAME.search(f"{path}/") or _LOGINS.search(path))


def may_match(name: str, pattern: str) -> bool:
    """Returns True wherever the glob could match, in any locale and with any shell options."""
    return bool(set(pattern) & set("[\\")) or fnmatchcase(name.lower(), pattern.lower().replace("?", "*"))


class WorkingDirectory:
    def __init__(self, root: Path, cwd: Path) -> None:
        self._spelled_root = root
        self.root, self.cwd = root.resolve(strict=True), cwd.resolve(strict=True)
        self._entries = 0
        require(not Path.home().resolve().is_relative_to(self.root), "the home folder is no project")
        require(not has_secret_name(str(self.cwd.relative_to(self.root))), "a secret folder")

    @classmethod
    def of(cls, cwd: str, project: str | None) -> "WorkingDirectory":
        """The project's root is `project` if that is given, and otherwise the repository around `cwd`."""
        here = Path(cwd)
        require(here.is_absolute(), "no working directory")
        around = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
        return cls(Path(project) if project else next(around, here), here)

    def enter(self, name: str) -> None:
        """Changes directory. Shells and programs disagree on `link/..`, so links are rejected."""
        folder = self.locate(name)
        require(folder == Path(os.path.normpath(self.cwd / name)), "a link on the way")
        self.cwd = folder

    def locate(self, name: str) -> Path:
        """Returns the real path. No step towards it may leave the project or have a secret's name."""
        return self._follow(self.cwd, Path(name), _MAX_LINKS)

    def read(self, name: str) -> None:
        """Checks that the file is safe to read."""
        path = self.locate(name)
        if path.exists() and not path.is_dir():
            require(path.is_file(), "no ordinary file")
            self._check_content(str(path))

    def search(self, name: str) -> None:
        """Checks a whole tree. Programs differ in which links they follow, so this follows them all."""
        self.read(name)
        for _, entry in self.beneath(name):
            require(not has_secret_name(entry.name), "a secret")
            if entry.is_file(follow_symlinks=False):
                self._check_content(entry.path)
            elif not entry.is_dir(follow_symlinks=False):
                self.search(entry.path)

    def beneath(self, name: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Yields every entry under a folder, with its path as `find` would print it."""
        folder = self.locate(name)
        return self._walk(str(folder), name.rstrip("/")) if folder.is_dir() else iter(())

    def matches(self, glob: str) -> list[str]:
        """Returns every path that the shell could expand the glob to, and possibly more."""
        require(not any(token in glob for token in ("**", "[", "\\")), "shells and quoting differ on these")
        found: list[str] = [""]
        for segment in re.split("(?<=/)", glob):
            pattern = segment.rstrip("/")
            if set(pattern) & {"*", "?"}:
                require(not pattern.startswith("."), "it may match `..`")
                slash = segment.removeprefix(pattern)
                starts, found = found, []
                for start in starts:
                    for entry in self._list_folder(start):
                        if may_match(entry.name, pattern) and (not slash or entry.is_dir()):
                            found.append(start + entry.name + slash)
            else:
                found = [start + segment for start in found]
        return found

    def _list_folder(self, name: str) -> list[os.DirEntry[str]]:
        folder = self.locate(name)
        return self._scan(str(folder)) if folder.is_dir() else []

    def _walk(self, folder: str, spelled: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for entry in self._scan(folder):
            path = f"{spelled}/{entry.name}"
            yield path, entry
            # Git's objects are skipped: there are many, and a search finds no text in compressed files.
            if entry.is_dir(follow_symlinks=False) and not entry.path.endswith("/.git/objects"):
                yield from self._walk(entry.path, path)

    def _scan(self, folder: str) -> list[os.DirEntry[str]]:
        with os.scandir(folder) as listing:
            entries = list(islice(listing, MAX_ENTRIES))
        self._spend(len(entries) + _SYSCALL_COST)
        return entries

    def _check_content(self, path: str) -> None:
        self._spend(_SYSCALL_COST)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib triples the time)
            start = file.read(SEARCHED_BYTES)
        require(not PRIVATE_KEY.search(start), "a private key")
        is_git_config = "/.git/" in path and path.endswith(("/config", "/config.worktree", "/FETCH_HEAD"))
        require(not (is_git_config and _GIT_LOGIN.search(start)), "git's settings hold a login")

    def _follow(self, current: Path, path: Path, links_left: int) -> Path:
        require(links_left, "a loop of links")
        if path.is_absolute():
            root = self.root if path.is_relative_to(self.root) else self._spelled_root
            require(path.is_relative_to(root), "outside the project")
            current, path = self.root, path.relative_to(root)
        for part in path.parts:
            self._spend(_SYSCALL_COST)
            require(not has_secret_name(part) and (part, current) != ("..", self.root), "secret, or outside")
            current = current.parent if part == ".." else current / part
            if current.is_symlink():
                current = self._follow(current.parent, current.readlink(), links_left - 1)
        return current

    def _spend(self, entries: int) -> None:
        self._entries += entries
        require(self._entries <= MAX_ENTRIES, "too much to check in a moment")
