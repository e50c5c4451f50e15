"""The pipes for a child's standard streams, served by callbacks of the event loop."""

import asyncio
import os
import resource
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from . import clock
from .output import Stream

_CHUNK_BYTES = 65536
_MAX_BUFFERED_CHUNKS = 16
"""A pipe holds at most 1 MB. More than that can only come from a process that escaped being killed."""
_LEAST_OPEN_FILES = 1024
"""This is the usual limit on Linux. That on macOS is 256, which about 35 agents use up."""


@cache
def _raise_open_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _LEAST_OPEN_FILES:
        with suppress(ValueError, OSError):  # The hard limit is lower.
            resource.setrlimit(resource.RLIMIT_NOFILE, (_LEAST_OPEN_FILES, hard))


class Pipes:
    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        _raise_open_file_limit()
        self._loop = asyncio.get_running_loop()
        self._on_error = on_error
        self._streams: dict[int, Stream] = {}
        self._unsent: dict[int, memoryview] = {}
        self._child_ends: list[int] = []
        self._polled: list[int] = []
        self.last_output = clock.now()

    def open_output(self, stream: Stream) -> int:
        """Returns a descriptor for the child to write to."""
        read_end, write_end = os.pipe()
        os.set_blocking(read_end, False)
        self._streams[read_end] = stream
        self._child_ends.append(write_end)
        return write_end

    def open_input(self, data: bytes) -> int:
        """Returns a descriptor from which the child reads the data, and then the end of the file."""
        read_end, write_end = os.pipe()
        os.set_blocking(write_end, False)
        self._unsent[write_end] = memoryview(data)
        self._child_ends.append(read_end)
        self._loop.add_writer(write_end, self._on_writable, write_end)
        return read_end

    def start_reading(self) -> None:
        """Reads output as it arrives. Without this call, it stays in the pipes until `close`."""
        for descriptor in self._streams:
            self._loop.add_reader(descriptor, self._on_readable, descriptor)
            self._polled.append(descriptor)

    def close(self) -> None:
        """Reads what is buffered, without waiting for a stray process to close its end."""
        try:
            for descriptor, stream in self._streams.items():
                for _ in range(_MAX_BUFFERED_CHUNKS):
                    if not self._read(descriptor):
                        break
                stream.finish()
        finally:
            for descriptor in list(self._unsent):
                self._stop_writing(descriptor)
            for descriptor in self._polled:
                self._loop.remove_reader(descriptor)
            for descriptor in (*self._streams, *self._child_ends):
                os.close(descriptor)

    def _read(self, descriptor: int) -> bool:
        """Returns False if the pipe is empty. It is never at its end, as we also hold the child's end."""
        try:
            self._streams[descriptor].feed(os.read(descriptor, _CHUNK_BYTES))
        except BlockingIOError:
            return False
        return True

    def _on_readable(self, descriptor: int) -> None:
        self.last_output = clock.now()
        try:
            self._read(descriptor)
        except Exception as error:  # The event loop would only log it, but a full disk must stop the job.
            self._on_error(error)

    def _on_writable(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            written = os.write(descriptor, self._unsent[descriptor])
            self._unsent[descriptor] = self._unsent[descriptor][written:]
        if not self._unsent[descriptor]:
            self._stop_writing(descriptor)

    def _stop_writing(self, descriptor: int) -> None:
        self._loop.remove_writer(descriptor)
        del self._unsent[descriptor]
        os.close(descriptor)
