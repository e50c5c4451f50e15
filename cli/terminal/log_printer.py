"""Prints the logs of jobs, including logs that are still growing."""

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
        self.last_job: int | None = None
        self._offsets: dict[int, int] = {}
        self._finished: set[int] = set()

    def catch_up(self, job: JobRun, *, growing: bool) -> None:
        id = job.started.job
        if id in self._finished:
            return
        for chunk in _chunks(self.folder.log(id), self._offsets.get(id, 0), growing):
            self._offsets[id] = self._offsets.get(id, 0) + len(chunk)
            text = readable(chunk.decode(errors="replace")).removesuffix("\n")
            if self.last_job != id:
                show([_heading(job)])
                self.last_job = id
            show([Verbatim(text)])
        if not growing:
            self._finished.add(id)


def _chunks(log: Path, offset: int, growing: bool) -> Iterator[bytes]:
    """Yields whole lines, so that no character is cut in two, unless one line is longer than a chunk."""
    if not log.exists():
        return
    with log.open("rb") as file:
        file.seek(offset)
        while chunk := file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES):
            if growing and len(chunk) < _CHUNK_BYTES:
                # The last line may be half written, so it is left for the next call.
                complete = chunk[: chunk.rfind(b"\n") + 1]
                if complete:
                    yield complete
                return
            yield chunk


def _heading(job: JobRun) -> Heading:
    started = job.started
    name = started.task or started.label
    details = dict.fromkeys([started.role or started.kind, started.label, f"job {started.job}"])
    notes = [Span(detail, "faint") for detail in details if detail and detail != name]
    return Heading(["── ", joined([name, *notes])])
