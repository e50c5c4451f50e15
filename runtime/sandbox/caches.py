"""Gives confined code package caches of the run's own, filled from the user's, which it can only read.

A run's cache is a tree of small copies and of symbolic links to the user's large files. A tool can add to it
and replace its entries, but a write through a link is denied. This works under every sandbox.
"""
# ruff: noqa: PTH103, PTH115, PTH211

import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from . import tool_settings, uv_archives
from .cache_table import CACHES, Cache
from .home_folder import entries_of, expand_all, is_file, is_folder, text_of
from .project_files import notable_files

_SETTINGS_INSIDE = {"cargo": ("config", "config.toml"), "gradle": ("gradle.properties",)}
"""These tools keep their settings beside their cache."""
_filling = threading.Lock()
_filled: set[Path] = set()


def cache_home() -> Path:
    return expand_all("$XDG_CACHE_HOME")[0]


def of_user() -> list[Path]:
    """What confined code must be able to read."""
    paths = [cache_home(), Path.home() / "Library/Caches"]
    for entry in CACHES:
        if source := source_of(entry):
            paths += [source / part for part in entry.parts]
    return paths


@cache
def source_of(entry: Cache) -> Path | None:
    """The user's cache, if there is one."""
    named = [f"${name}" for name in (*entry.variables, *entry.only_if_set)]
    usual = (f"$XDG_CACHE_HOME/{entry.name}", f"~/Library/Caches/{entry.name}")
    return next(filter(is_folder, expand_all(*named, *(entry.defaults or usual))), None)


def variables(own: Path, entries: tuple[Cache, ...]) -> dict[str, str]:
    """Sends the tools of these caches to the run's folder."""
    env: dict[str, str] = {}
    for entry in entries:
        names = [*entry.variables, *(name for name in entry.only_if_set if name in os.environ)]
        for name in names:
            # Any other value lies in the checkout, or is a switch as in PLAYWRIGHT_BROWSERS_PATH=0.
            if (os.environ.get(name) or "/").startswith(("/", "~")):
                env[name] = str(own / entry.name)
        if entry.name == "maven":
            env["MAVEN_OPTS"] = f"{os.environ.get('MAVEN_OPTS', '')} -Dmaven.repo.local={own}/maven".strip()
        if entry.name == "uv" and sys.platform == "linux":
            # With hard links, a write to an installed file would alter the cache.
            env["UV_LINK_MODE"] = "copy"
    return env


def pnpm_variables(own: Path) -> dict[str, str]:
    """Node would resolve a hard link to one of our links into the user's store. npm warns of these names."""
    settings = {"store_dir": str(own / "pnpm-home/store"), "package_import_method": "clone-or-copy"}
    return {f"{tool}_config_{key}": value for tool in ("npm", "pnpm") for key, value in settings.items()}


def is_filled(own: Path, name: str) -> bool:
    return own / name in _filled


def wanted(own: Path, entries: tuple[Cache, ...], user_root: Path, command: str) -> list[Cache]:
    """The caches that the repository or the command calls for, and that are not filled yet."""
    words = set(re.split(r"[^a-z]+", command.lower()))
    for_repository = _for_repository(user_root)
    needed = [entry for entry in entries if entry.name in for_repository or not words.isdisjoint(entry.words)]
    return [entry for entry in needed if not is_filled(own, entry.name)]


def fill(own: Path, entries: list[Cache], user_root: Path) -> None:
    """Each cache is made beside `own`, where no job can write, and then moved into place."""
    with _filling:
        for entry in entries:
            if is_filled(own, entry.name):
                continue
            if source := source_of(entry):
                draft = Path(tempfile.mkdtemp(dir=own.parent))
                left_out = uv_archives.unneeded(source, user_root) if entry.name == "uv" else ()
                _mirror_parts(entry, source, draft, left_out)
                _move_into_place(draft, own / entry.name, own)
            _filled.add(own / entry.name)


@cache
def _for_repository(user_root: Path) -> set[str]:
    names = {path.name for path in notable_files(user_root)} | {""}
    return {
        entry.name
        for entry in CACHES
        if any(fnmatchcase(name, pattern) for pattern in entry.files for name in names)
    }


def _move_into_place(draft: Path, place: Path, own: Path) -> None:
    """If a tool has begun to use the place already, that cache stays as it is."""
    with suppress(OSError):
        place.parent.mkdir(exist_ok=True)
        if place.parent.resolve().is_relative_to(own.resolve()):
            draft.rename(place)
    shutil.rmtree(draft, ignore_errors=True)


def _mirror_parts(entry: Cache, source: Path, draft: Path, left_out: Collection[str]) -> None:
    linked, skipped = re.compile(entry.linked), re.compile(entry.skipped)
    waiting: list[tuple[str, bool]] = []
    for part in entry.parts:
        if os.access(source / part, os.F_OK):
            (draft / part).parent.mkdir(parents=True, exist_ok=True)
            waiting.append((f"{part}/" if part and is_folder(source / part) else part, False))
    # A cache may have 100,000 entries, so this loop works on strings.
    while waiting:
        inner, is_link = waiting.pop()
        theirs, ours = f"{source}/{inner}".rstrip("/"), f"{draft}/{inner}".rstrip("/")
        # An entry that cannot be taken is only a miss, and the tool downloads it.
        with suppress(OSError):
            if inner in left_out or (inner and skipped.fullmatch(inner)):
                continue
            if is_link:
                os.symlink(os.readlink(theirs), ours)
            elif inner and linked.fullmatch(inner) and not inner.endswith((".lock", ".lck")):
                os.symlink(theirs, ours)
            elif inner.endswith("/") or not inner:
                os.makedirs(ours, exist_ok=True)
                for child in entries_of(Path(theirs)):
                    slash = "/" if child.is_dir(follow_symlinks=False) else ""
                    waiting.append((inner + child.name + slash, child.is_symlink()))
            else:
                shutil.copy2(theirs, ours)
    for name in _SETTINGS_INSIDE.get(entry.name, ()):
        if is_file(source / name):
            (draft / name).write_bytes(os.fsencode(tool_settings.without_logins(text_of(source / name))))
