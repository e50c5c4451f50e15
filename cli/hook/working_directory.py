"""Where a command stands in the project, and what the paths that it names lead to."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from ...runtime.git.untracked import PRIVATE_KEY, SEARCHED_BYTES, SECRET_NAME
from .errors import require

MOST_ENTRIES = 20_000
"""How much is looked at for one command line. Each call to the system counts as `_STEP` entries."""
_STEP = 10
_MOST_LINKS = 16
_LOGINS = re.compile(r"(^|/)\.(netrc|npmrc|pypirc|pgpass|git-credentials|ssh|aws|gnupg)(/|$)", re.IGNORECASE)
_GIT_LOGIN = re.compile(rb"https?://[^/\s]*@|extraheader|password|token", re.IGNORECASE)


def has_secret_name(path: str) -> bool:
    return bool(SECRET_NAME.search(path) or SECRET_NAME.search(f"{path}/") or _LOGINS.search(path))


def may_match(name: str, pattern: str) -> bool:
    """True at least where a glob matches, whatever the locale and the shell's options."""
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
        """Unless the project is named, it is the repository around `cwd`."""
        here = Path(cwd)
        require(here.is_absolute(), "no working directory")
        around = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
        return cls(Path(project) if project else next(around, here), here)

    def enter(self, name: str) -> None:
        """A shell and other programs differ on `link/..`, so no link may be on the way."""
        folder = self.locate(name)
        require(folder == Path(os.path.normpath(self.cwd / name)), "a link on the way")
        self.cwd = folder

    def locate(self, name: str) -> Path:
        """The real path. No step on the way to it leaves the project or has a secret's name."""
        return self._follow(self.cwd, Path(name), _MOST_LINKS)

    def read(self, name: str) -> None:
        path = self.locate(name)
        if path.exists() and not path.is_dir():
            require(path.is_file(), "no ordinary file")
            self._open(str(path))

    def search(self, name: str) -> None:
        """Reads all beneath it. Programs differ in the links that they follow, so this follows all."""
        self.read(name)
        for _, entry in self.beneath(name):
            require(not has_secret_name(entry.name), "a secret")
            if entry.is_file(follow_symlinks=False):
                self._open(entry.path)
            elif not entry.is_dir(follow_symlinks=False):
                self.search(entry.path)

    def beneath(self, name: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """All that it holds, with each path as `find` spells it."""
        folder = self.locate(name)
        return self._walk(str(folder), name.rstrip("/")) if folder.is_dir() else iter(())

    def matches(self, glob: str) -> list[str]:
        """At least the paths that the shell puts in its place."""
        require(not any(it in glob for it in ("**", "[", "\\")), "shells and quoting differ on these")
        found = [""]
        for segment in re.split("(?<=/)", glob):
            pattern = segment.rstrip("/")
            if set(pattern) & {"*", "?"}:
                require(not pattern.startswith("."), "it may match `..`")
                found = [
                    start + entry.name + segment[len(pattern) :]
                    for start in found
                    for entry in self._listing(start)
                    if may_match(entry.name, pattern) and (pattern == segment or entry.is_dir())
                ]
            else:
                found = [start + segment for start in found]
        return found

    def _listing(self, name: str) -> list[os.DirEntry[str]]:
        folder = self.locate(name)
        return self._entries_of(str(folder)) if folder.is_dir() else []

    def _walk(self, folder: str, spelled: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for entry in self._entries_of(folder):
            yield (path := f"{spelled}/{entry.name}"), entry
            # Git's objects are many, and compressed: they show nothing.
            if entry.is_dir(follow_symlinks=False) and not entry.path.endswith("/.git/objects"):
                yield from self._walk(entry.path, path)

    def _entries_of(self, folder: str) -> list[os.DirEntry[str]]:
        with os.scandir(folder) as listing:
            entries = list(islice(listing, MOST_ENTRIES))
        self._spend(len(entries) + _STEP)
        return entries

    def _open(self, path: str) -> None:
        self._spend(_STEP)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib triples the time)
            start = file.read(SEARCHED_BYTES)
        require(not PRIVATE_KEY.search(start), "a private key")
        is_git_config = "/.git/" in path and path.endswith(("/config", "/config.worktree", "/FETCH_HEAD"))
        require(not (is_git_config and _GIT_LOGIN.search(start)), "git's settings hold a login")

    def _follow(self, at: Path, path: Path, links: int) -> Path:
        require(links, "a loop of links")
        if path.is_absolute():
            root = self.root if path.is_relative_to(self.root) else self._spelled_root
            require(path.is_relative_to(root), "outside the project")
            at, path = self.root, path.relative_to(root)
        for part in path.parts:
            self._spend(_STEP)
            require(not has_secret_name(part) and (part, at) != ("..", self.root), "secret, or outside")
            at = at.parent if part == ".." else at / part
            if at.is_symlink():
                at = self._follow(at.parent, at.readlink(), links - 1)
        return at

    def _spend(self, entries: int) -> None:
        self._entries += entries
        require(self._entries <= MOST_ENTRIES, "too much to check in a moment")
