"""A record of the untracked files that stay in a checkout, so that what a job does to them can be undone."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from ..ecosystems.packages import CACHE_FOLDERS, is_package_file
from . import disk

MAX_BACKUP_FILES = 2000
MAX_BACKUP_BYTES = 64 * 1024 * 1024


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
        return {path: record.size for path, record in self._records.items() if stat.S_ISREG(record.mode)}

    def is_unchanged(self) -> bool:
        seen = 0
        for path, status in self._walk():
            if not self._matches(path, status):
                return False
            seen += 1
        return seen == len(self._records)

    def restore(self) -> bool:
        """Removes what is new and puts back what has changed. Returns False if that is not possible."""
        intact: set[str] = set()
        for path, status in self._walk():
            mode = self._records[path].mode if path in self._records else 0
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
        recorded = self._records.get(path)
        if recorded is None:
            return False
        now = _record(status)
        if recorded.ctime and now.ctime:
            return recorded == now
        return recorded[:-1] == now[:-1]

    def _put_back(self, path: str) -> bool:
        target = self.root / path
        mode = self._records[path].mode
        if any(name in CACHE_FOLDERS for name in path.split("/")):
            del self._records[path]  # The tool makes it again.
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
        room = MAX_BACKUP_BYTES
        for path, (mode, size, *_) in self._records.items():
            is_readable = stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and mode & stat.S_IRUSR)
            if not is_readable or size > room or is_package_file(path):
                continue
            self._backups.mkdir(exist_ok=True)
            self._backed_up[path] = self._backups / str(len(self._backed_up))
            shutil.copy2(self.root / path, self._backed_up[path], follow_symlinks=False)
            room -= size
            if len(self._backed_up) == MAX_BACKUP_FILES:
                return

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """A folder is entered after it is yielded, so the caller may first unlock it or remove it."""
        root = str(self.root)
        todo = list(self.tops)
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


class _Record(NamedTuple):
    mode: int
    size: int = 0
    inode: int = 0
    mtime: int = 0
    ctime: int = 0
    """This is 0 for a file with several hard links, whose ctime moves whenever an installer links to it."""


def _record(status: os.stat_result) -> _Record:
    if stat.S_ISDIR(status.st_mode):
        return _Record(status.st_mode)
    ctime = status.st_ctime_ns if status.st_nlink == 1 else 0
    return _Record(status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, ctime)
