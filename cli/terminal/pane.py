"""The program in a tmux pane: it follows the log of the job that one worker is on.

The run writes the worker's jobs to a file, which it keeps locked. This ends once the lock is free, so the
pane goes away with the run, however the run ends.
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
    """What a worker does next. Without a job, it is idle."""

    run: str = ""
    job: JobRun | None = None


def show_worker(path: Path) -> None:
    turn, printer = PaneJob(), None
    _set_title(f"worker {path.name} · idle")
    for next_turn in _turns(path):
        if printer and turn.job:
            printer.catch_up(turn.job, growing=not next_turn)
        if next_turn:
            turn, printer = next_turn, LogPrinter(RunFolder(Path(next_turn.run)))
            _set_title(f"worker {path.name} · {_about(turn.job)}")


def _turns(path: Path) -> Generator[PaneJob | None]:
    """Each new turn, and None a few times a second. After a kill nobody else is left to tidy up."""
    with path.open("rb") as file:
        while _is_locked(file):
            yield from (json.decode(line, type=PaneJob) for line in file)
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


def _about(job: JobRun | None) -> str:
    if not job:
        return "idle"
    return " · ".join(filter(None, (job.started.task or job.started.label, job.started.role)))


def _set_title(title: str) -> None:
    """An agent may have named the task, and tmux reads `#` in a title."""
    plain = re.sub(r"[^\w /.·-]", "_", title)[:100]
    print(f"\x1b]2;{plain}\x1b\\", end="", flush=True)


if __name__ == "__main__":
    with suppress(OSError, KeyboardInterrupt):
        show_worker(Path(sys.argv[1]))
