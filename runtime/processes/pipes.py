"""A child's three standard streams, served by the event loop without a task or a transport."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

from . import clock
from .output import Stream

_CHUNK = 65536
_MOST_BUFFERED = 16
"""Chunks. A pipe holds at most 1 MB, so more than that comes from a writer that got away."""


class Pipes:
    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_error = on_error
        self._streams: dict[int, Stream] = {}
        self._unsent: dict[int, memoryview] = {}
        self._childs_ends: list[int] = []
        self._listening = False
        self.last_output = clock.now()

    def to(self, stream: Stream) -> int:
        """A descriptor for the child to write to."""
        ours, theirs = os.pipe()
        os.set_blocking(ours, False)
        self._streams[ours] = stream
        self._childs_ends.append(theirs)
        return theirs

    def listen(self) -> None:
        """Reads output as it comes. Until then it waits in the pipes, for this or for `close`."""
        self._listening = True
        for ours in self._streams:
            self._loop.add_reader(ours, self._on_readable, ours)

    def holding(self, data: bytes) -> int:
        """A descriptor from which the child reads the data, and then the end of the file."""
        theirs, ours = os.pipe()
        os.set_blocking(ours, False)
        self._unsent[ours] = memoryview(data)
        self._childs_ends.append(theirs)
        self._loop.add_writer(ours, self._on_writable, ours)
        return theirs

    def close(self) -> None:
        """Reads what is left, without waiting for the end of a pipe that a stray process may hold."""
        try:
            for ours, stream in self._streams.items():
                for _ in range(_MOST_BUFFERED):
                    if not self._read(ours):
                        break
                stream.finish()
        finally:
            for ours in list(self._unsent):
                self._stop_writing(ours)
            for ours in self._streams if self._listening else ():
                self._loop.remove_reader(ours)
            for end in (*self._streams, *self._childs_ends):
                os.close(end)

    def _read(self, ours: int) -> bool:
        # The child's ends stay open here until `close`, so a pipe is at most empty, never at its end.
        try:
            self._streams[ours].feed(os.read(ours, _CHUNK))
        except BlockingIOError:
            return False
        return True

    def _on_readable(self, ours: int) -> None:
        self.last_output = clock.now()
        try:
            self._read(ours)
        except Exception as error:  # The loop would only log it, and a full disk must stop the job.
            self._on_error(error)

    def _on_writable(self, ours: int) -> None:
        with suppress(BlockingIOError):
            self._unsent[ours] = self._unsent[ours][os.write(ours, self._unsent[ours]) :]
        if not self._unsent[ours]:
            self._stop_writing(ours)

    def _stop_writing(self, ours: int) -> None:
        self._loop.remove_writer(ours)
        del self._unsent[ours]
        os.close(ours)
