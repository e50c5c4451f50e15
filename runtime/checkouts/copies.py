"""Copies the user's files that a checkout needs and git does not track."""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from ...compiler.globs import parents, within
from ..ecosystems.packages import COPIED_FOLDERS
from ..git.index import kind_of
from ..git.patterns import Patterns


class Copies:
    def __init__(self, patterns: Iterable[str], source: Path, target: Path) -> None:
        self.source = source.resolve()
        self.target = target
        self.made: set[str] = set()
        self.folders: set[str] = set()
        """The folders among `made`. They stay from one job to the next."""
        self._wanted = list(Patterns(patterns).find(source))

    def expire(self) -> None:
        """A single file is cheap to copy again, so no job inherits another's edit to it."""
        self.made = set(self.folders)

    def supply(self) -> None:
        """Copies what the checkout lacks."""
        for path in self._wanted:
            if not within(path, self.made) and self._has_room(path):
                new = self.target / path
                new.parent.mkdir(parents=True, exist_ok=True)
                self._copy(self._what_to_copy(self.source / path), new)
                self.made.add(path)
                if kind_of(new) == stat.S_IFDIR:
                    self.folders.add(path)
        self._wanted = [path for path in self._wanted if path in self.made or not within(path, self.made)]

    def _has_room(self, path: str) -> bool:
        reachable = all(kind_of(self.target / folder) in (0, stat.S_IFDIR) for folder in parents(path))
        return reachable and not kind_of(self.target / path)

    def _what_to_copy(self, path: Path) -> Path:
        """A link stays a link if it leads to a file of the checkout's, or to a folder of data elsewhere."""
        real = Path(os.path.realpath(path))
        if real.is_relative_to(self.source):
            return path if kind_of(self.target / real.relative_to(self.source)) else real
        return path if real.is_dir() and path.name not in COPIED_FOLDERS else real

    def _copy(self, old: Path, new: Path) -> None:
        todo = [(old, new)]
        while todo:
            old, new = todo.pop()
            kind = kind_of(old)
            if kind == stat.S_IFLNK:
                new.symlink_to(self._link_target(old, new))
            elif kind == stat.S_IFREG:
                shutil.copy2(old, new)
            elif kind == stat.S_IFDIR:
                new.mkdir()
                todo += ((child, new / child.name) for child in old.iterdir())

    def _link_target(self, old: Path, new: Path) -> str:
        """A link into the user's files, such as a workspace's package, is redirected to the checkout."""
        linked = old.parent / old.readlink()
        linked = Path(os.path.normpath(Path(os.path.realpath(linked.parent), linked.name)))
        if not linked.is_relative_to(self.source):
            return str(linked)
        return os.path.relpath(self.target / linked.relative_to(self.source), new.parent)
