"""A job's log file. Text is masked and flushed as it arrives, so that the log can be followed."""

from pathlib import Path
from typing import BinaryIO

from .masking import mask

LIMIT = 100_000_000
"""The largest log, in bytes. A job that prints without end must not fill the disk."""


class Log:
    """The first write creates the file, so a silent job leaves none."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._size = 0

    def write(self, text: str) -> None:
        if not text or self._size > LIMIT:
            return
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab")
        self._size += self._file.write(mask(text).encode())
        if self._size > LIMIT:
            self._file.write(f"\n[The log stops here, at its limit of {LIMIT // 10**6} MB.]\n".encode())
        self._file.flush()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()
