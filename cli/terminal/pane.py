"""The program that runs in a tmux pane. It follows the log of the job that one worker is doing.

The run appends the worker's jobs to a file, which it keeps locked. This program exits when the lock is
released, so the pane closes however the run ends.
"""

import fcntl
import re
import sys
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, json

from ...runtime.model.state import JobRun
from ...runtime.storage.run_folders import RunFolder
from .log_printer import LogPrinter

_POLL_SECONDS = 0.2


class PaneJob(Struct, frozen=True):
    """The job that a pane shows next, and its run's folder. Without a job, the pane is idle."""

    run: str = ""
    job: JobRun | None = None


def show_worker(path: Path) -> None:
    current, printer = PaneJob(), None
    _set_title(f"worker {path.name} · idle")
    for next_job in _poll_jobs(path):
        if printer and current.job:
            printer.catch_up(current.job, growing=not next_job)
        if next_job:
            current = next_job
            printer = LogPrinter(RunFolder(Path(current.run)))
            _set_title(f"worker {path.name} · {_describe(current.job)}")


def _poll_jobs(path: Path) -> Generator[PaneJob | None]:
    """Yields each new job, and None a few times a second.

    It removes the file at the end, because a run that was killed cannot.
    """
    with path.open("rb") as file:
        while _is_locked(file):
            for line in file:
                yield json.decode(line, type=PaneJob)
            yield None
            time.sleep(_POLL_SECONDS)
    path.unlink()
    path.parent.rmdir()


def _is_locked(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _describe(job: JobRun | None) -> str:
    if not job:
        return "idle"
    return " · ".join(filter(None, (job.started.task or job.started.label, job.started.role)))


def _set_title(title: str) -> None:
    """Unusual characters are replaced, because an agent may have named the task and tmux expands `#`."""
    plain = re.sub(r"[^\w /.·-]", "_", title)[:100]
    print(f"\x1b]2;{plain}\x1b\\", end="", flush=True)


if __name__ == "__main__":
    with suppress(OSError, KeyboardInterrupt):
        show_worker(Path(sys.argv[1]))
