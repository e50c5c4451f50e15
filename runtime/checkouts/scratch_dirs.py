"""The folders in which one process keeps its checkouts and its jobs' temporary files."""

import os
import stat
import tempfile
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

from ..processes.threads import in_thread
from . import disk
from .disk_room import note_if_full

TEMP_PREFIX = "tw-"


class ScratchDirs:
    """Uses new random names, so jobs and files that a killed process left behind cannot interfere."""

    def __init__(self, parent: Path) -> None:
        self.parent = parent
        self._numbers = count(1)
        self._empty: dict[Path, list[Path]] = {}
        clear(parent)

    @cached_property
    def folder(self) -> Path:
        self.parent.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="", dir=self.parent))

    @cached_property
    def temp(self) -> Path:
        """This is in the system's temporary folder, because a socket's path has to be short."""
        path = Path(tempfile.mkdtemp(prefix=TEMP_PREFIX, dir=_short_temp_folder())).resolve()
        # The path is written down so that `clear` finds it, even after a crash.
        (self.folder / "temp").write_bytes(os.fsencode(path))
        return path

    @cached_property
    def cache(self) -> Path:
        (self.folder / "cache").mkdir()
        return self.folder / "cache"

    def place(self, within: Path) -> Path:
        """Returns an unused path in a folder."""
        return within / str(next(self._numbers))

    @asynccontextmanager
    async def scratch(self, within: Path) -> AsyncGenerator[Path]:
        """Lends out an empty folder for one job. If it stays empty, the next job reuses it."""
        empty = self._empty.setdefault(within, [])
        if empty:
            path = empty.pop()
        else:
            path = self.place(within)
            path.mkdir(parents=True)
        try:
            yield path
        finally:
            if _is_reusable(path):
                empty.append(path)
            else:
                note_if_full(within)
                await in_thread(disk.discard, path)


def clear(parent: Path) -> None:
    """Removes the scratch directories in a folder, and their folders in the system's temporary folder."""
    for pointer in parent.glob("*/temp"):
        temp = Path(os.fsdecode(pointer.read_bytes()))
        if temp.name.startswith(TEMP_PREFIX):
            disk.discard(temp)
    disk.discard(parent)


def _short_temp_folder() -> str:
    """The usual folder on macOS would take over half of the 104 bytes that a socket's path may have."""
    usual = tempfile.gettempdir()
    is_macos_default = usual.startswith(("/var/folders/", "/private/var/folders/"))
    return "/tmp" if is_macos_default else usual


def _is_reusable(path: Path) -> bool:
    """Whether the path is an empty folder that we still have all permissions for."""
    try:
        mode = path.lstat().st_mode
        return stat.S_ISDIR(mode) and mode & stat.S_IRWXU == stat.S_IRWXU and not list(os.scandir(path))
    except OSError:
        return False
