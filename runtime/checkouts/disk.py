"""Lists and removes a job's files, whatever state it left them in. Nothing here follows a link."""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...compiler.globs import parents
from ..git.index import kind_of

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def remove(path: Path) -> None:
    """Removes a file, a link or a folder of any depth."""
    if kind_of(path) != stat.S_IFDIR:
        path.unlink(missing_ok=True)
        return
    _empty(path)
    path.rmdir()


def _empty(root: Path) -> None:
    """Walks by descriptor, with one folder open, so neither PATH_MAX nor the limit on open files applies."""
    folder = _open_folder(root, None)
    try:
        levels = [(os.fstat(folder), _remove_files(folder))]
        while True:
            _, subfolders = levels[-1]
            if subfolders:
                folder, previous = _open_folder(subfolders[-1], folder), folder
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


def _open_folder(name: Path | str, parent: int | None) -> int:
    """Opens a folder, and first restores our permissions if a job has removed them."""
    mode = os.lstat(name, dir_fd=parent).st_mode
    if stat.S_ISDIR(mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
    return os.open(name, _OPEN_FOLDER, dir_fd=parent)


def _remove_files(folder: int) -> list[str]:
    """Removes all but the subfolders, and returns their names."""
    subfolders: list[str] = []
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            subfolders.append(entry.name)
        else:
            with suppress(FileNotFoundError):
                os.unlink(entry.name, dir_fd=folder)
    return subfolders


def discard(path: Path) -> None:
    """Removes what it can and ignores errors. A file that another user owns must not stop a run."""
    with suppress(OSError):
        remove(path)


def remove_unrecordable(
    root: Path, skipped: Collection[str], is_spared: Callable[[str], bool] = lambda _: False
) -> None:
    """Removes what git cannot record: a pipe would hang it, and a nested `.git` would hide files."""
    for path, entry in _walk(root, {".git", *skipped}):
        is_recordable = entry.name != ".git" and (entry.is_dir(follow_symlinks=False) or _is_content(entry))
        if not (is_recordable or is_spared(path)):
            discard(Path(entry.path))


def folders_of(paths: Iterable[str]) -> set[str]:
    """Returns every folder above these paths, except the root."""
    nearest = {path.rpartition("/")[0] for path in paths} - {""}
    return nearest | {parent for folder in nearest for parent in parents(folder)}


def untracked_paths(root: Path, tracked: Collection[str], skipped: Collection[str]) -> list[str]:
    """Lists the untracked files and folders. An untracked folder is listed without its content."""
    folders = folders_of((*tracked, *skipped))

    def belongs(path: str, entry: os.DirEntry[str]) -> bool:
        if entry.is_dir(follow_symlinks=False):
            return path in folders
        return path in tracked and _is_content(entry)

    return [path for path, entry in _walk(root, skipped, folders) if not belongs(path, entry)]


def sweep(root: Path, tracked: Collection[str], kept: Collection[str], mode: int, since: int) -> None:
    """Removes everything but the kept paths, and the tracked files that have not changed since a time.

    Git does not notice most changes of mode, so a file with an unusual mode is removed too, and git then
    writes it again. `mode` is the mode of a new folder, and `since` is a ctime in nanoseconds.
    """
    folders = folders_of((*tracked, *kept))
    file_modes = (stat.S_IFREG | mode & 0o666, stat.S_IFREG | mode & 0o777)
    if root.lstat().st_mode != mode:
        root.chmod(mode)
    for path, entry in _walk(root, kept, folders):
        status = entry.stat(follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode) and path in folders:
            if status.st_mode != mode:
                Path(entry.path).chmod(mode)
            continue
        has_default_mode = status.st_mode in file_modes or stat.S_ISLNK(status.st_mode)
        if not (path in tracked and has_default_mode and status.st_ctime_ns <= since):
            remove(Path(entry.path))


def statuses(root: Path, tracked: Collection[str]) -> dict[str, os.stat_result]:
    """Returns `lstat` of the tracked files and their folders, except links. The root's path is empty."""
    found: dict[str, os.stat_result] = {}
    for path in ("", *sorted(folders_of(tracked)), *tracked):
        if not path or path.rpartition("/")[0] in found:
            with suppress(OSError):
                status = os.lstat(f"{root}/{path}" if path else root)
                if not stat.S_ISLNK(status.st_mode):
                    found[path] = status
    return found


def allow(path: Path | str, bits: int) -> None:
    """Adds permission bits to a file or a folder."""
    mode = os.lstat(path).st_mode
    if mode & bits != bits and not stat.S_ISLNK(mode):
        Path(path).chmod(stat.S_IMODE(mode) | bits)


def _is_content(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False) or entry.is_symlink()


def _walk(
    root: Path, skipped: Collection[str], only: Collection[str] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yields everything beneath a folder, or enters `only` some folders. It unlocks folders or skips them."""
    unvisited = [""]
    while unvisited:
        prefix = unvisited.pop()
        folder = f"{root}/{prefix}"[:-1]  # Building a Path would take longer than the listing.
        try:
            allow(folder, stat.S_IRWXU)
            listed = list(os.scandir(folder))
        except OSError:
            continue
        for entry in listed:
            path = prefix + entry.name
            if path not in skipped:
                if entry.is_dir(follow_symlinks=False) and (only is None or path in only):
                    unvisited.append(f"{path}/")
                yield path, entry
