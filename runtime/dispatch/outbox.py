"""Records on disk which jobs were sent to workers, so that a later coordinator can take them over."""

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
    """The request's name. It is set from just before a worker could start the job, until none can have."""


class Outbox:
    """A folder with one file for each job. It exists for as long as the run may have refs in the remote."""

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
        """Replaces the job's record. With `durably`, even a power cut cannot bring back the older one."""
        self.open()
        draft, file = self._folder / "draft", self._folder / str(sent.job.id)
        draft.write_bytes(json.encode(sent))
        draft.replace(file)
        if durably:
            _fsync(file)
            _fsync(self._folder)

    def unfinished(self, run: Run) -> list[Sent]:
        """Returns the records of the jobs that the journal shows as running."""
        records: list[Sent] = []
        for job in run.running.values():
            file = self._folder / str(job.started.job)
            content = file.read_bytes() if file.exists() else b""
            if content:  # A power cut can leave a file empty.
                records.append(json.decode(content, type=Sent))
        return records


def _fsync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
