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
    """A set of path patterns. One without a wildcard matches that path and everything beneath it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.globs = expand(patterns, lambda _: True)

    def __contains__(self, path: str) -> bool:
        return bool(self.globs) and matches(self.globs, decode_path(path))

    def find(self, root: Path, skipped: Collection[str] = ()) -> Iterator[str]:
        """Yields the matching paths on disk, each folder before its content. It follows no link."""
        for glob in self.globs:
            # The walk starts at the part before the first wildcard, and goes no deeper than the glob can.
            start = "/".join(takewhile(lambda segment: "*" not in segment, glob.split("/")))
            if not all(kind_of(root / folder) == stat.S_IFDIR for folder in parents(start)):
                continue
            depth = None if "**" in glob else glob.count("/")
            for path in _walk(root, start, depth, skipped):
                if path and path in self:
                    yield path


def _walk(root: Path, start: str, depth: int | None, skipped: Collection[str]) -> Iterator[str]:
    kind = kind_of(root / start)
    if not kind:
        return
    unvisited = [(start, kind == stat.S_IFDIR)]
    while unvisited:
        path, is_folder = unvisited.pop()
        yield path
        if is_folder and (depth is None or not path or path.count("/") < depth):
            for entry in os.scandir(root / path):
                child = f"{path}/{entry.name}" if path else entry.name
                if entry.name != ".git" and child not in skipped:
                    unvisited.append((child, entry.is_dir(follow_symlinks=False)))
