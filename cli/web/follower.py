"""One run, kept up to date from its journal, so that the page can ask for just what has changed."""

import time
from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import Generic, TypeVar

from msgspec import Struct

from ...runtime.git.branches import Branches
from ...runtime.git.command import Git
from ...runtime.model import events as e
from ...runtime.model import fold
from ...runtime.storage.journal import Journal, JournalEntry
from ...runtime.storage.run_folders import RunFolder
from ..views.event_lines import narrate
from ..views.formatting import marked
from ..views.page import Line, Span, spans
from ..watching import take_snapshot
from .rows import Activity, JobRow, Overview, StageRow, TaskRow, activities, overview, stage_rows, task_rows

MOST_EVENTS = 500
_versions = count(1)
"""Shared, so that all that a new follower holds is news to a page that knew an earlier one."""
Row = TypeVar("Row")


class EventRow(Struct, frozen=True):
    number: int
    at: float
    spans: tuple[Span, ...]


class Update(Struct, frozen=True, kw_only=True):
    version: int
    now: float
    activities: list[Activity]
    overview: Overview | None
    order: list[str] | None
    """The keys of all tasks. Like `overview`, it is None if it has not changed."""
    stages: dict[str, StageRow]
    tasks: dict[str, TaskRow]
    jobs: dict[str, JobRow]
    events: list[EventRow]


class VersionedRows(Generic[Row]):
    """Rows, each with the version in which it last changed."""

    def __init__(self) -> None:
        self._rows: dict[str, tuple[int, Row]] = {}

    def enter(self, version: int, rows: Iterable[tuple[str, Row]]) -> None:
        for key, row in rows:
            if key not in self._rows or self._rows[key][1] != row:
                self._rows[key] = version, row

    def since(self, version: int) -> dict[str, Row]:
        return {key: row for key, (changed, row) in self._rows.items() if changed > version}


class Follower:
    def __init__(self, folder: RunFolder, git: Git) -> None:
        self._git = git
        self.folder, self._journal = folder, Journal(folder.journal)
        self._version, self._drawn, self._read = next(_versions), 0, 0
        self._overview, self._order = VersionedRows[Overview](), VersionedRows[list[str]]()
        self._stages, self._tasks, self._jobs = (
            VersionedRows[StageRow](),
            VersionedRows[TaskRow](),
            VersionedRows[JobRow](),
        )
        self._events: deque[tuple[int, EventRow]] = deque(maxlen=MOST_EVENTS)
        self._starts: dict[int, float] = {}
        first, *rest = self._journal.read_new()
        assert isinstance(first.event, e.RunStarted)
        self.run = fold.begin(first.event, first.at)
        self._narrate(first)
        self._take(rest)

    def catch_up(self) -> None:
        # Asked first: a run that ends in between is then seen as ended, not as interrupted.
        live = self.folder.is_live()
        if entries := self._journal.read_new():
            self._version = next(_versions)
            self._take(entries)
        if self.run.status == "running" and not live and not self.folder.is_live():
            self._version, self.run.status = next(_versions), "interrupted"
        reasons = self.run.unverified
        if Branches(self._git).review(self.run).unverified != reasons:
            self._version = next(_versions)

    def since(self, version: int) -> Update:
        if self._drawn != self._version:
            self._draw()
        return Update(
            version=self._version,
            now=time.time(),
            activities=activities(self._snapshot),
            overview=self._overview.since(version).get(""),
            order=self._order.since(version).get(""),
            stages=self._stages.since(version),
            tasks=self._tasks.since(version),
            jobs=self._jobs.since(version),
            events=[row for told, row in self._events if told > version],
        )

    def close(self) -> None:
        self._journal.close()

    def _draw(self) -> None:
        self._snapshot = snapshot = take_snapshot(self.run, self.folder)
        self._drawn, tasks = self._version, task_rows(snapshot)
        self._overview.enter(self._version, [("", overview(snapshot))])
        self._order.enter(self._version, [("", list(tasks))])
        self._stages.enter(self._version, stage_rows(self.run).items())
        self._tasks.enter(self._version, tasks.items())

    def _take(self, entries: list[JournalEntry]) -> None:
        for place, entry in enumerate(entries):
            job = self._job_of(entry.event)
            try:
                fold.apply(self.run, entry.event, entry.at)
            except (LookupError, AssertionError, ValueError):
                self.folder.read()  # If the journal is damaged, this raises the Refusal that says how.
                raise
            if job is not None:
                start = self._starts.setdefault(job, self.run.elapsed)
                self._jobs.enter(self._version, [(str(job), JobRow.of(self.run, job, start))])
            # Earlier lines would only be pushed out again.
            if len(entries) - place < MOST_EVENTS * 10:
                self._narrate(entry)

    def _job_of(self, event: e.Event) -> int | None:
        match event:
            case e.JobStarted() | e.JobFinished():
                return event.job
            case e.JobDropped() if event.key in self.run.running:
                return self.run.running[event.key].started.job
            case _:
                return None

    def _narrate(self, entry: JournalEntry) -> None:
        texts = [block.text for block in narrate(self.run, [entry]) if isinstance(block, Line)]
        if isinstance(stop := entry.event, e.RunStopped):
            texts.append([marked(stop.status, f"The run stops: {stop.status}")])
        for text in texts:
            self._read += 1
            self._events.append((self._version, EventRow(self._read, entry.at, tuple(spans(text)))))
