"""Printing the logs of jobs, also while they grow."""

from collections.abc import Iterator
from pathlib import Path

from ...runtime.model.state import JobRun
from ...runtime.storage.run_folders import RunFolder
from ..views.page import Heading, Span, Verbatim, joined, readable
from .output import show

_CHUNK_BYTES = 1 << 20


class LogPrinter:
    """Prints each log from where it left off, under a heading whenever the job changes."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.last: int | None = None
        self._offsets: dict[int, int] = {}
        self._finished: set[int] = set()

    def catch_up(self, job: JobRun, *, growing: bool) -> None:
        id = job.started.job
        if id in self._finished:
            return
        for chunk in _chunks(self.folder.log(id), self._offsets.get(id, 0), growing):
            self._offsets[id] = self._offsets.get(id, 0) + len(chunk)
            text = readable(chunk.decode(errors="replace")).removesuffix("\n")
            show([*([_heading(job)] if self.last != id else []), Verbatim(text)])
            self.last = id
        if not growing:
            self._finished.add(id)


def _chunks(log: Path, offset: int, growing: bool) -> Iterator[bytes]:
    """Whole lines, so that no character is cut in two, unless a line is longer than a chunk."""
    if not log.exists():
        return
    with log.open("rb") as file:
        file.seek(offset)
        while chunk := file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES):
            if growing and len(chunk) < _CHUNK_BYTES:
                yield from filter(None, [chunk[: chunk.rfind(b"\n") + 1]])
                return
            yield chunk


def _heading(job: JobRun) -> Heading:
    started = job.started
    about = dict.fromkeys(
        (started.role or started.kind, started.label if started.task else "", f"job {started.job}")
    )
    name = started.task or started.label
    return Heading(["── ", joined([name, *(Span(it, "faint") for it in about if it and it != name)])])
