"""The path patterns of `workspace` and `artifacts`, applied to files on disk."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from ...compiler.globs import expand, matches, parents
from .command import decode_path
from .index import kind_of


class Patterns:
    """A path without a wildcard covers itself and all beneath it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.globs = expand(patterns, lambda _: True)

    def __contains__(self, path: str) -> bool:
        return bool(self.globs) and matches(self.globs, decode_path(path))

    def find(self, root: Path, skipped: Collection[str] = ()) -> Iterator[str]:
        """What matches, a folder before what is in it. No link is followed."""
        for glob in self.globs:
            fixed = "/".join(takewhile(lambda segment: "*" not in segment, glob.split("/")))
            if all(kind_of(root / folder) == stat.S_IFDIR for folder in parents(fixed)):
                depth = None if "**" in glob else glob.count("/")
                yield from (path for path in _walk(root, fixed, depth, skipped) if path and path in self)


def _walk(root: Path, start: str, depth: int | None, skipped: Collection[str]) -> Iterator[str]:
    todo = [(start, kind == stat.S_IFDIR)] if (kind := kind_of(root / start)) else []
    while todo:
        path, is_folder = todo.pop()
        yield path
        if is_folder and (depth is None or not path or path.count("/") < depth):
            for entry in os.scandir(root / path):
                inner = f"{path}/{entry.name}" if path else entry.name
                if entry.name != ".git" and inner not in skipped:
                    todo.append((inner, entry.is_dir(follow_symlinks=False)))
