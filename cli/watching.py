"""Reading a run while it goes on."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

from ..runtime.model.state import Run
from ..runtime.queries.summary import summarise
from ..runtime.storage.journal import Journal, JournalEntry
from ..runtime.storage.run_folders import RunFolder
from .views.page import readable
from .views.status import StatusSnapshot

_POLL_SECONDS = 0.25
_TAIL_BYTES = 4096
_BANNER = re.compile("--- .* ---")


def take_snapshot(run: Run, folder: RunFolder) -> StatusSnapshot:
    return StatusSnapshot(run, summarise(run), time.time(), partial(_latest_line, folder))


def until_it_stops(folder: RunFolder) -> Iterator[tuple[Run, Sequence[JournalEntry]]]:
    """The run as it stands and what is new, a few times a second. The last is the run as it stopped."""
    with closing(Journal(folder.journal)) as journal:
        run = journal.load()
        while run.status == "running" and folder.is_live():
            yield run, journal.catch_up(run)
            time.sleep(_POLL_SECONDS)
        yield folder.read(), journal.read_new()


def end_of_log(folder: RunFolder, job: int, most_bytes: int) -> tuple[str, bool]:
    """The text, and whether that is all of it."""
    try:
        with folder.log(job).open("rb") as log:
            start = log.seek(max(log.seek(0, os.SEEK_END) - most_bytes, 0))
            return readable(log.read(most_bytes).decode(errors="replace")), start == 0
    except FileNotFoundError:
        return "", True


def _latest_line(folder: RunFolder, job: int) -> str:
    tail, _ = end_of_log(folder, job, _TAIL_BYTES)
    line = tail.strip().rpartition("\n")[2].strip()
    return "" if _BANNER.fullmatch(line) else line[:200]
