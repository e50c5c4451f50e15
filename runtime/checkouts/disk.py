"""Cleans up after a job, whatever it left. Nothing here follows a link."""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...compiler.globs import parents
from ..git.index import kind_of

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def remove(path: Path) -> None:
    """Remove a file, a link or a folder of any depth."""
    if kind_of(path) != stat.S_IFDIR:
        path.unlink(missing_ok=True)
        return
    _empty(path)
    path.rmdir()


def _empty(root: Path) -> None:
    """Walks by descriptor, with one folder open, so neither PATH_MAX nor the limit on open files applies."""
    folder = _enter(root, None)
    try:
        levels = [(os.fstat(folder), _remove_files(folder))]
        while True:
            _, subfolders = levels[-1]
            if subfolders:
                folder, previous = _enter(subfolders[-1], folder), folder
                os.close(previous)
                levels.append((os.fstat(folder), _remove_files(folder)))
                continue
            levels.pop()
            if not levels:
                return
            folder, previous = os.open("..", _OPEN_FOLDER, dir_fd=folder), folder
            os.close(previous)
            expected, subfolders = levels[-1]
            if not os.path.samestat(expected, os.fstat(folder)):
                raise OSError(f"A folder in {root} was moved while it was being removed.")
            os.rmdir(subfolders.pop(), dir_fd=folder)
    finally:
        os.close(folder)


def _enter(name: Path | str, parent: int | None) -> int:
    """Open a folder, and unlock it if a job has taken away our permissions."""
    mode = os.lstat(name, dir_fd=parent).st_mode
    if stat.S_ISDIR(mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
    return os.open(name, _OPEN_FOLDER, dir_fd=parent)


def _remove_files(folder: int) -> list[str]:
    """Returns the names of the subfolders, which are all that is left."""
    subfolders: list[str] = []
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            subfolders.append(entry.name)
        else:
            with suppress(FileNotFoundError):
                os.unlink(entry.name, dir_fd=folder)
    return subfolders


def discard(path: Path) -> None:
    """Remove what can be removed. A file of another user's, say, is no reason to stop a run."""
    with suppress(OSError):
        remove(path)


def remove_unrecordable(
    root: Path, skipped: Collection[str], is_spared: Callable[[str], bool] = lambda _: False
) -> None:
    """Leave only what git can record: a pipe would hang it, and a nested repository hide its files."""
    for path, entry in _entries(root, {".git", *skipped}):
        is_recordable = entry.name != ".git" and (entry.is_dir(follow_symlinks=False) or _is_content(entry))
        if not (is_recordable or is_spared(path)):
            discard(Path(entry.path))


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above these paths, but for the root."""
    nearest = {path.rpartition("/")[0] for path in paths} - {""}
    return nearest | {parent for folder in nearest for parent in parents(folder)}


def untracked_paths(root: Path, tracked: Collection[str], skipped: Collection[str]) -> list[str]:
    """All that is neither a tracked file nor a folder with one in it. A folder stands for its content."""
    folders = folders_of((*tracked, *skipped))

    def belongs(path: str, entry: os.DirEntry[str]) -> bool:
        if entry.is_dir(follow_symlinks=False):
            return path in folders
        return path in tracked and _is_content(entry)

    return [path for path, entry in _entries(root, skipped, folders) if not belongs(path, entry)]


def sweep(root: Path, tracked: Collection[str], kept: Collection[str], mode: int, since: int) -> None:
    """Leave only what is kept, and the tracked files that nobody has touched since a time.

    Git does not notice most changes of mode, so such a file is removed, for git to write it again.
    `mode` is that of a new folder.
    """
    folders = folders_of((*tracked, *kept))
    file_modes = (stat.S_IFREG | mode & 0o666, stat.S_IFREG | mode & 0o777)
    if root.lstat().st_mode != mode:
        root.chmod(mode)
    for path, entry in _entries(root, kept, folders):
        status = entry.stat(follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode) and path in folders:
            if status.st_mode != mode:
                Path(entry.path).chmod(mode)
            continue
        is_usual = status.st_mode in file_modes or stat.S_ISLNK(status.st_mode)
        if not (path in tracked and is_usual and status.st_ctime_ns <= since):
            remove(Path(entry.path))


def statuses(root: Path, tracked: Collection[str]) -> dict[str, os.stat_result]:
    """Of the tracked files and their folders, links aside. The root is "". No folder is listed for this."""
    found: dict[str, os.stat_result] = {}
    for path in ("", *sorted(folders_of(tracked)), *tracked):
        if not path or path.rpartition("/")[0] in found:
            with suppress(OSError):
                status = os.lstat(f"{root}/{path}" if path else root)
                if not stat.S_ISLNK(status.st_mode):
                    found[path] = status
    return found


def allow(path: Path | str, bits: int) -> None:
    mode = os.lstat(path).st_mode
    if mode & bits != bits and not stat.S_ISLNK(mode):
        Path(path).chmod(stat.S_IMODE(mode) | bits)


def _is_content(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False) or entry.is_symlink()


def _entries(
    root: Path, skipped: Collection[str], only: Collection[str] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything beneath a folder. It unlocks each folder on its way, and passes over any it cannot."""
    todo = [""]
    while todo:
        prefix = todo.pop()
        folder = f"{root}/{prefix}"[:-1]  # A Path costs more than the listing.
        try:
            allow(folder, stat.S_IRWXU)
            listed = list(os.scandir(folder))
        except OSError:
            continue
        for entry in listed:
            if (path := prefix + entry.name) not in skipped:
                if entry.is_dir(follow_symlinks=False) and (only is None or path in only):
                    todo.append(f"{path}/")
                yield path, entry
