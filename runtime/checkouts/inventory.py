"""A record of the untracked files that stay in a checkout, so that what a job does to them can be undone."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from ..ecosystems.packages import is_package_file
from . import disk

MOST_BACKUP_FILES = 2000
MOST_BACKUP_BYTES = 64 * 1024 * 1024


class Inventory:
    """Everything at and beneath some paths of a checkout, as it is now.

    Caches and build outputs are backed up, within bounds, because ordinary jobs rewrite them.
    Packages are too many for that, so an edit to one can only be noticed.
    """

    def __init__(self, root: Path, tops: Collection[str], backups: Path) -> None:
        self.root = root
        self.tops = frozenset(tops)
        self._backups = backups
        self._backed_up: dict[str, Path] = {}
        self._records: dict[str, _Record] = {}
        for path, status in self._walk():
            self._records[path] = _record(status)
        self._back_up()

    def __contains__(self, path: str) -> bool:
        return path in self._records

    def file_sizes(self) -> dict[str, int]:
        return {path: size for path, (mode, size, *_) in self._records.items() if stat.S_ISREG(mode)}

    def is_unchanged(self) -> bool:
        seen = 0
        for path, status in self._walk():
            if not self._matches(path, status):
                return False
            seen += 1
        return seen == len(self._records)

    def restore(self) -> bool:
        """Remove what is new and put back what has changed. Returns False if that is not possible."""
        intact: set[str] = set()
        for path, status in self._walk():
            mode = self._records[path][0] if path in self._records else 0
            if stat.S_ISDIR(mode) and stat.S_ISDIR(status.st_mode):
                if status.st_mode != mode:
                    (self.root / path).chmod(mode)
                intact.add(path)
            elif self._matches(path, status):
                intact.add(path)
            else:
                disk.remove(self.root / path)
        if len(intact) == len(self._records):
            return True
        # Sorting puts each folder before its content.
        return all(map(self._put_back, sorted(self._records.keys() - intact)))

    def _matches(self, path: str, status: os.stat_result) -> bool:
        recorded, now = self._records.get(path), _record(status)
        if recorded == now:
            return True
        # Linking to a file or unlinking from it moves its ctime, as uv and pnpm do for other checkouts.
        return recorded is not None and recorded[:-1] == now[:-1] and not (recorded[-1] and now[-1])

    def _put_back(self, path: str) -> bool:
        target, mode = self.root / path, self._records[path][0]
        if "__pycache__" in path.split("/"):
            del self._records[path]  # Python compiles the module again.
        elif stat.S_ISDIR(mode):
            target.mkdir(parents=True)
            target.chmod(mode)
        elif path in self._backed_up:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self._backed_up[path], target, follow_symlinks=False)
            self._records[path] = _record(target.lstat())
        else:
            return False
        return True

    def _back_up(self) -> None:
        disk.remove(self._backups)
        room = MOST_BACKUP_BYTES
        for path, (mode, size, *_) in self._records.items():
            is_readable = stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and mode & stat.S_IRUSR)
            if not is_readable or size > room or is_package_file(path):
                continue
            self._backups.mkdir(exist_ok=True)
            self._backed_up[path] = self._backups / str(len(self._backed_up))
            shutil.copy2(self.root / path, self._backed_up[path], follow_symlinks=False)
            room -= size
            if len(self._backed_up) == MOST_BACKUP_FILES:
                return

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """A folder is entered after it is yielded, so the caller may first unlock it or remove it."""
        root, todo = str(self.root), list(self.tops)
        while todo:
            path = todo.pop()
            try:
                status = os.lstat(f"{root}/{path}")
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            yield path, status
            if stat.S_ISDIR(status.st_mode):
                try:
                    todo += [f"{path}/{name}" for name in os.listdir(f"{root}/{path}")]  # noqa: PTH208
                except (FileNotFoundError, PermissionError):
                    continue


_Record = tuple[int, int, int, int, int]
"""Mode, size, inode, mtime and ctime. The ctime is 0 for a file with several hard links."""


def _record(status: os.stat_result) -> _Record:
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, 0, 0, 0, 0
    changed_at = status.st_ctime_ns if status.st_nlink == 1 else 0
    return status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, changed_at
