"""Fills a run's own package caches from the user's, which sandboxed code can only read.

A run's cache is a tree of small copies and of symbolic links to the user's large files. A tool can add to it
and replace its entries, but a write through a link is denied. This works under every sandbox.

Each language declares its caches. `run_caches` is always the folder that holds all those of a run.
"""
# ruff: noqa: PTH103, PTH115, PTH211

import fnmatch
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..ecosystems.ecosystem import Cache
from ..ecosystems.table import gather
from ..ecosystems.toolkit.user_files import entries_of, expand_all, is_file, is_folder, text_of
from .dependencies import project_files
from .logins import without_logins

CACHES = gather(lambda ecosystem: ecosystem.caches)
LARGE_CACHE = 5000
"""Above this many entries, mirroring a whole cache takes longer than a run should wait."""

_fill_lock = threading.Lock()
_filled: set[Path] = set()


def cache_home() -> Path:
    return expand_all("$XDG_CACHE_HOME")[0]


def user_paths() -> list[Path]:
    """Returns the user's caches, which sandboxed code must be able to read through the links."""
    paths = [cache_home(), Path.home() / "Library/Caches"]
    for entry in CACHES:
        if source := source_of(entry):
            paths += [source / part for part in entry.parts]
    return paths


@cache
def source_of(entry: Cache) -> Path | None:
    """Returns the user's cache, if there is one."""
    named = [f"${name}" for name in (*entry.variables, *entry.only_if_set)]
    defaults = entry.defaults or (f"$XDG_CACHE_HOME/{entry.name}", f"~/Library/Caches/{entry.name}")
    return next(filter(is_folder, expand_all(*named, *defaults)), None)


def variables(run_caches: Path, entries: tuple[Cache, ...]) -> dict[str, str]:
    """Returns the variables that send the tools of these caches to the run's folder."""
    env = dict(_standing_variables(run_caches, entries))
    for entry in entries:
        if entry.variables_once_filled and run_caches / entry.name in _filled:
            env |= entry.variables_once_filled(run_caches / entry.name)
    return env


def to_fill(run_caches: Path, entries: tuple[Cache, ...], user_root: Path, command: str) -> list[Cache]:
    """Returns the caches that the repository or the command calls for, and that are not filled yet."""
    words = set(re.split(r"[^a-z]+", command.lower()))
    for_repository = _names_for_repository(user_root)
    needed = [entry for entry in entries if entry.name in for_repository or not words.isdisjoint(entry.words)]
    return [entry for entry in needed if run_caches / entry.name not in _filled]


def fill(run_caches: Path, entries: list[Cache], user_root: Path) -> None:
    """Each cache is made beside `run_caches`, where no job can write, and then moved into place."""
    with _fill_lock:
        for entry in entries:
            place = run_caches / entry.name
            if place in _filled:
                continue
            if source := source_of(entry):
                draft = Path(tempfile.mkdtemp(dir=run_caches.parent))
                _mirror(entry, source, draft, user_root)
                _copy_settings(entry, source, draft)
                _move_into_place(draft, place, run_caches)
            _filled.add(place)


@cache
def _standing_variables(run_caches: Path, entries: tuple[Cache, ...]) -> dict[str, str]:
    env: dict[str, str] = {}
    for entry in entries:
        already_set = [name for name in entry.only_if_set if name in os.environ]
        for name in (*entry.variables, *already_set):
            value = os.environ.get(name)
            # Any other value lies in the checkout, or is a switch such as `0`.
            if not value or value.startswith(("/", "~")):
                env[name] = str(run_caches / entry.name)
        if entry.more_variables:
            env |= entry.more_variables(run_caches / entry.name)
    return env


@cache
def _names_for_repository(user_root: Path) -> set[str]:
    file_names = {path.name for path in project_files(user_root)}
    names: set[str] = set()
    for entry in CACHES:
        if entry.files is None or any(fnmatch.filter(file_names, glob) for glob in entry.files):
            names.add(entry.name)
    return names


def _mirror(entry: Cache, source: Path, draft: Path, user_root: Path) -> None:
    linked = re.compile(entry.linked)
    skipped = re.compile(entry.skipped)
    unneeded = entry.unneeded(source, project_files(user_root)) if entry.unneeded else ()
    # Each item is a path in the cache and whether it is a link. A folder's path is empty or ends in a slash.
    todo: list[tuple[str, bool]] = []
    for part in _parts_to_take(entry, source, user_root):
        if os.access(source / part, os.F_OK):
            (draft / part).parent.mkdir(parents=True, exist_ok=True)
            slash = "/" if part and is_folder(source / part) else ""
            todo.append((part + slash, False))
    # A cache may have 100,000 entries, so this loop works on strings.
    while todo:
        path, is_link = todo.pop()
        if path in unneeded or (path and skipped.fullmatch(path)):
            continue
        theirs = f"{source}/{path}".rstrip("/")
        ours = f"{draft}/{path}".rstrip("/")
        # An entry that cannot be taken is only a cache miss, and the tool downloads it.
        with suppress(OSError):
            if is_link:
                os.symlink(os.readlink(theirs), ours)
            elif path and linked.fullmatch(path) and not path.endswith((".lock", ".lck")):
                os.symlink(theirs, ours)
            elif path.endswith("/") or not path:
                os.makedirs(ours, exist_ok=True)
                for child in entries_of(Path(theirs)):
                    slash = "/" if child.is_dir(follow_symlinks=False) else ""
                    todo.append((path + child.name + slash, child.is_symlink()))
            else:
                shutil.copy2(theirs, ours)


def _parts_to_take(entry: Cache, source: Path, user_root: Path) -> Collection[str]:
    if entry.parts_if_large is None:
        return entry.parts
    count = 0
    for part in entry.parts:
        for _, folders, files in os.walk(source / part):
            count += len(folders) + len(files)
            if count > LARGE_CACHE:
                return entry.parts_if_large(project_files(user_root))
    return entry.parts


def _copy_settings(entry: Cache, source: Path, draft: Path) -> None:
    for name in entry.settings:
        if is_file(source / name):
            (draft / name).write_bytes(os.fsencode(without_logins(text_of(source / name))))


def _move_into_place(draft: Path, place: Path, run_caches: Path) -> None:
    """If a tool has begun to use the place already, the rename fails and that cache stays as it is."""
    with suppress(OSError):
        place.parent.mkdir(exist_ok=True)
        if place.parent.resolve().is_relative_to(run_caches.resolve()):
            draft.rename(place)
    shutil.rmtree(draft, ignore_errors=True)
