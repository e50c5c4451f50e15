"""Writes and deletes the user's files, for `apply`."""

import os
import re
import shutil
import stat
import uuid
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...compiler.globs import parents
from . import index
from .trees import EXECUTABLE, Delta, Edits

_TEMP_NAME = re.compile(r"\.teamwright-[0-9a-f]{32}")


def case_twins(paths: Collection[str]) -> set[str]:
    """Returns the paths that differ from another one only in case."""
    spellings = Counter(path.casefold() for path in paths)
    return {path for path in paths if spellings[path.casefold()] > 1}


def with_exact_spelling(root: Path, paths: Iterable[str]) -> set[str]:
    """Returns the paths that are on disk in exactly this spelling, even where the system ignores case."""
    names_in = cache(_names_in)

    def is_listed(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in names_in(root / folder)

    return {path for path in paths if all(map(is_listed, (path, *parents(path))))}


def is_blocked(root: Path, path: str, deleted: Collection[str]) -> bool:
    """Whether writing the path would go through a link, or destroy something that is to stay."""
    for folder in reversed(list(parents(path))):
        kind = index.kind_of(root / folder)
        if kind != stat.S_IFDIR:
            return bool(kind) and folder not in deleted
    if index.kind_of(root / path) in (0, stat.S_IFREG, stat.S_IFLNK):
        return False
    # A folder may be replaced only if everything in it is being deleted.
    unvisited = [path]
    while unvisited:
        inner = unvisited.pop()
        if index.kind_of(root / inner) == stat.S_IFDIR:
            unvisited += (f"{inner}/{child.name}" for child in (root / inner).iterdir())
        elif inner not in deleted:
            return True
    return False


def remove_temp_files(root: Path, paths: Iterable[str]) -> None:
    """Removes the temporary files that a killed `apply` left in the folders above these paths."""
    for folder in {root / parent for path in paths for parent in ("", *parents(path))}:
        for name in filter(_TEMP_NAME.fullmatch, _names_in(folder)):
            (folder / name).unlink()


def write(root: Path, current: Edits, edits: Edits, files: Path) -> None:
    """Copies all files to temporary names before it replaces any, so a full disk changes nothing."""
    deleted = {path for path, new in edits.items() if not new}
    # A folder whose name changes only in case has to become empty, so no temporary file may wait in it.
    emptied = case_twins({folder for path in edits for folder in parents(path)})
    temp_files = {path: _temp_path(root, path, emptied) for path, new in edits.items() if new}
    try:
        for path, temp_file in temp_files.items():
            shutil.copy(files / path, temp_file, follow_symlinks=False)
            _keep_permissions(root / path, temp_file, Delta(current.get(path), edits[path]))
        # Deletions go first: where case is ignored, the old name of a renamed file is also the new one.
        for path in deleted:
            (root / path).unlink()
        remove_empty_folders(root, deleted)
        for path, temp_file in temp_files.items():
            if index.kind_of(root / path) == stat.S_IFDIR:
                shutil.rmtree(root / path)
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            temp_file.replace(root / path)
    except BaseException:
        for temp_file in temp_files.values():
            with suppress(OSError):
                temp_file.unlink()
        raise


def remove_empty_folders(root: Path, deleted: Iterable[str]) -> None:
    """Removes the empty folders above these paths, deepest first, except the working directory."""
    working_folder = Path.cwd()
    for folder in sorted({folder for path in deleted for folder in parents(path)}, key=len, reverse=True):
        is_real = all(index.kind_of(root / parent) == stat.S_IFDIR for parent in parents(folder))
        if is_real and root / folder != working_folder:
            with suppress(OSError):
                (root / folder).rmdir()


def _names_in(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in os.scandir(folder)}
    except OSError:
        return set()


def _temp_path(root: Path, path: str, emptied: Collection[str]) -> Path:
    """Returns an unused name in the nearest existing folder above the path that is sure to stay."""
    nearest = ""
    for folder in reversed(list(parents(path))):
        if index.kind_of(root / folder) != stat.S_IFDIR or folder in emptied:
            break
        nearest = folder
    return root / nearest / f".teamwright-{uuid.uuid4().hex}"


def _keep_permissions(old: Path, new: Path, delta: Delta) -> None:
    """Keeps the user's permission bits. Git decides only whether the file is executable."""
    if delta.old and delta.new and index.kind_of(old) == index.kind_of(new) == stat.S_IFREG:
        mode = stat.S_IMODE(old.stat().st_mode)
        if delta.old.mode != delta.new.mode:
            if delta.new.mode == EXECUTABLE:
                mode |= (mode & 0o444) >> 2  # Whoever may read the file may also run it.
            else:
                mode &= ~0o111
        new.chmod(mode)
