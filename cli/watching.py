"""Reads runs for the views: with their branches reviewed, as a snapshot, or continuously."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from ..runtime.git.branches import Branches
from ..runtime.git.command import Git
from ..runtime.model.state import Run
from ..runtime.queries.summary import summarise
from ..runtime.storage.journal import Journal, JournalEntry
from ..runtime.storage.run_folders import RunFolder
from .views.page import readable
from .views.status import StatusSnapshot

_POLL_SECONDS = 0.25
_TAIL_BYTES = 4096
_BANNER = re.compile("--- .* ---")


def review_branches(runs: Iterable[Run]) -> Iterator[Run]:
    """Updates each run's `unverified`, because a branch can be changed or deleted after its run has ended."""
    branches = Branches(Git(Path.cwd()))
    return map(branches.review, runs)


def read_reviewed(folder: RunFolder) -> Run:
    return next(review_branches([folder.read()]))


def take_snapshot(run: Run, folder: RunFolder) -> StatusSnapshot:
    return StatusSnapshot(run, summarise(run), time.time(), partial(_latest_line, folder))


def until_it_stops(folder: RunFolder) -> Iterator[tuple[Run, Sequence[JournalEntry]]]:
    """Yields the run and its new journal entries a few times a second, and once more when it has stopped."""
    with closing(Journal(folder.journal)) as journal:
        run = journal.load()
        while run.status == "running" and folder.is_live():
            yield run, journal.catch_up(run)
            time.sleep(_POLL_SECONDS)
        yield folder.read(), journal.read_new()


def end_of_log(folder: RunFolder, job: int, most_bytes: int) -> tuple[str, bool]:
    """Returns the end of a job's log, and whether that is the whole log."""
    try:
        with folder.log(job).open("rb") as log:
            size = log.seek(0, os.SEEK_END)
            start = log.seek(max(size - most_bytes, 0))
            return readable(log.read(most_bytes).decode(errors="replace")), start == 0
    except FileNotFoundError:
        return "", True


def _latest_line(folder: RunFolder, job: int) -> str:
    tail, _ = end_of_log(folder, job, _TAIL_BYTES)
    line = tail.strip().rpartition("\n")[2].strip()
    return "" if _BANNER.fullmatch(line) else line[:200]
