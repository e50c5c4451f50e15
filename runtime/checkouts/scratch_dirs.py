"""Where one process keeps its checkouts and temporary folders."""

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
    """Its names are new, so nothing that a killed process left, or still does, is in its way."""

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
        """In the system's temporary folder, because a socket's path has to be short."""
        path = Path(tempfile.mkdtemp(prefix=TEMP_PREFIX)).resolve()
        (self.folder / "temp").write_bytes(os.fsencode(path))
        return path

    @cached_property
    def cache(self) -> Path:
        (self.folder / "cache").mkdir()
        return self.folder / "cache"

    def place(self, within: Path) -> Path:
        return within / str(next(self._numbers))

    @asynccontextmanager
    async def scratch(self, within: Path) -> AsyncGenerator[Path]:
        """An empty folder for one job. One that stays empty serves the next."""
        empty = self._empty.setdefault(within, [])
        if empty:
            path = empty.pop()
        else:
            path = self.place(within)
            path.mkdir(parents=True)
        try:
            yield path
        finally:
            if _is_pristine(path):
                empty.append(path)
            else:
                note_if_full(within)
                await in_thread(disk.discard, path)


def clear(parent: Path) -> None:
    """Remove every scratch directory in a folder."""
    for note in parent.glob("*/temp"):
        if (temp := Path(os.fsdecode(note.read_bytes()))).name.startswith(TEMP_PREFIX):
            disk.discard(temp)
    disk.discard(parent)


def _is_pristine(path: Path) -> bool:
    """An empty folder that we can still use."""
    try:
        mode = path.lstat().st_mode
        return stat.S_ISDIR(mode) and mode & stat.S_IRWXU == stat.S_IRWXU and not list(os.scandir(path))
    except OSError:
        return False
