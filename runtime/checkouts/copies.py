"""Files of the user's that a checkout needs and git does not carry."""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from ...compiler.globs import parents, within
from ..git.index import kind_of
from ..git.patterns import Patterns


class Copies:
    def __init__(self, patterns: Iterable[str], source: Path, target: Path) -> None:
        self.source = source.resolve()
        self.target = target
        self.made: set[str] = set()
        self.folders: set[str] = set()
        """Those of `made` that stay from one job to the next."""
        self._wanted = list(Patterns(patterns).find(source))

    def expire(self) -> None:
        """A single file is cheap to copy again, so no job inherits another's edit to it."""
        self.made = set(self.folders)

    def supply(self) -> None:
        """Copy what the checkout lacks."""
        for path in self._wanted:
            if not within(path, self.made) and self._has_room(path):
                new = self.target / path
                new.parent.mkdir(parents=True, exist_ok=True)
                self._copy(self._original(self.source / path), new)
                self.made.add(path)
                if kind_of(new) == stat.S_IFDIR:
                    self.folders.add(path)
        self._wanted = [path for path in self._wanted if path in self.made or not within(path, self.made)]

    def _has_room(self, path: str) -> bool:
        reachable = all(kind_of(self.target / folder) in (0, stat.S_IFDIR) for folder in parents(path))
        return reachable and not kind_of(self.target / path)

    def _original(self, path: Path) -> Path:
        """A link stays one if it leads to a file of the checkout's, or to a folder of data elsewhere."""
        real = Path(os.path.realpath(path))
        if real.is_relative_to(self.source):
            return path if kind_of(self.target / real.relative_to(self.source)) else real
        return path if real.is_dir() and path.name != "node_modules" else real

    def _copy(self, old: Path, new: Path) -> None:
        todo = [(old, new)]
        while todo:
            old, new = todo.pop()
            kind = kind_of(old)
            if kind == stat.S_IFLNK:
                new.symlink_to(self._destination(old, new))
            elif kind == stat.S_IFREG:
                shutil.copy2(old, new)
            elif kind == stat.S_IFDIR:
                new.mkdir()
                todo += ((child, new / child.name) for child in old.iterdir())

    def _destination(self, old: Path, new: Path) -> str:
        """A link into the user's files, such as a workspace's in node_modules, leads into the checkout."""
        aim = old.parent / old.readlink()
        aim = Path(os.path.normpath(Path(os.path.realpath(aim.parent), aim.name)))
        if not aim.is_relative_to(self.source):
            return str(aim)
        return os.path.relpath(self.target / aim.relative_to(self.source), new.parent)
