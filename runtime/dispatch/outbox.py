"""The jobs that a run has given out, on disk, so that a later coordinator can take them over."""

import os
from pathlib import Path

from msgspec import Struct, json

from ..checkouts.disk import remove
from ..model.state import Run
from ..storage.run_folders import RunFolder
from .messages import RemoteJob


class Sent(Struct, frozen=True):
    job: RemoteJob
    order: str | None = None
    """Set from just before a worker could start it, until it is known that none has."""


class Outbox:
    """It is open for as long as the run may have refs in the remote."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder.path / "outbox"

    @property
    def is_open(self) -> bool:
        return self._folder.exists()

    def open(self) -> None:
        self._folder.mkdir(exist_ok=True)

    def close(self) -> None:
        remove(self._folder)

    def put(self, sent: Sent, *, durably: bool) -> None:
        """`durably`: not even a power cut brings back an older record."""
        self.open()
        draft, file = self._folder / "draft", self._folder / str(sent.job.id)
        draft.write_bytes(json.encode(sent))
        draft.replace(file)
        if durably:
            _flush(file)
            _flush(self._folder)

    def unfinished(self, run: Run) -> list[Sent]:
        files = (self._folder / str(job.started.job) for job in run.running.values())
        # A power cut can leave a file empty.
        contents = (file.read_bytes() for file in files if file.exists())
        return [json.decode(content, type=Sent) for content in contents if content]


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
