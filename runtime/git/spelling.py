"""Finds renames that change only the case of a name. Git misses them when `core.ignorecase` is set."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...compiler.globs import parents


class CaseRenames(Struct, frozen=True):
    old: frozenset[str] = frozenset()
    """Tracked files that are no longer on disk under that spelling."""
    new: frozenset[str] = frozenset()
    """Files on disk whose path differs from a tracked one only in case."""


def ignores_case(config: dict[str, str]) -> bool:
    return config.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1")


def find_case_renames(root: Path, tracked: Collection[str]) -> CaseRenames:
    """Lists the folders, because a file system that ignores case opens a file under any spelling."""
    folders = {folder for path in tracked for folder in parents(path)}
    spellings = Counter(folder.casefold() for folder in folders)
    tracked_folded = {path.casefold() for path in tracked}
    on_disk: set[str] = set()
    unvisited = [""]
    while unvisited:
        prefix = unvisited.pop()
        with suppress(OSError), os.scandir(root / prefix) as entries:
            for entry in entries:
                path = prefix + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    on_disk.add(path)
                elif path.casefold() in spellings:
                    unvisited.append(f"{path}/")
    new = {path for path in on_disk.difference(tracked) if path.casefold() in tracked_folded}
    renamed = {path.casefold() for path in new}
    old = {path for path in tracked if path not in on_disk and path.casefold() in renamed}
    # On a Mac, a commit with both `Src/a` and `src/b` is checked out as one folder. That is not a rename.
    merged: set[str] = set()
    for path in old:
        in_merged_folder = any(spellings[folder.casefold()] > 1 for folder in parents(path))
        if in_merged_folder and os.path.lexists(root / path):
            merged.add(path.casefold())
    return CaseRenames(
        old=frozenset(path for path in old if path.casefold() not in merged),
        new=frozenset(path for path in new if path.casefold() not in merged),
    )
