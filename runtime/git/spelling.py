"""Finds renames of case alone, which git does not see when `core.ignorecase` is set."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...compiler.globs import parents


class Respelled(Struct, frozen=True):
    old: frozenset[str] = frozenset()
    """Tracked files that are no longer on disk under that spelling."""
    new: frozenset[str] = frozenset()
    """Files on disk that differ from a tracked one in case alone."""


def ignores_case(config: dict[str, str]) -> bool:
    return config.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1")


def respelled(root: Path, tracked: Collection[str]) -> Respelled:
    """Only a listing tells how a name is spelled, since a file system may open it under any spelling."""
    folders = {folder for path in tracked for folder in parents(path)}
    spellings = Counter(folder.casefold() for folder in folders)
    wanted = {path.casefold() for path in tracked}
    on_disk: set[str] = set()
    todo = [""]
    while todo:
        prefix = todo.pop()
        with suppress(OSError), os.scandir(root / prefix) as entries:
            for entry in entries:
                path = prefix + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    on_disk.add(path)
                elif path.casefold() in spellings:
                    todo.append(f"{path}/")
    new = {path for path in on_disk.difference(tracked) if path.casefold() in wanted}
    renamed = {path.casefold() for path in new}
    old = {path for path in tracked if path not in on_disk and path.casefold() in renamed}
    # A commit with both `Src/a` and `src/b` has one folder on a Mac, and nobody has renamed anything.
    merged = {
        path.casefold()
        for path in old
        if os.path.lexists(root / path) and any(spellings[folder.casefold()] > 1 for folder in parents(path))
    }
    return Respelled(
        old=frozenset(path for path in old if path.casefold() not in merged),
        new=frozenset(path for path in new if path.casefold() not in merged),
    )
