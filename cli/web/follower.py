"""Keeps one run up to date from its journal, so that the page can ask for only what has changed."""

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

MAX_EVENTS = 500
_versions = count(1)
"""All followers share this counter, so a new follower's rows are newer than any version that a page has."""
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

    def update(self, version: int, rows: Iterable[tuple[str, Row]]) -> None:
        for key, row in rows:
            if key not in self._rows or self._rows[key][1] != row:
                self._rows[key] = version, row

    def since(self, version: int) -> dict[str, Row]:
        return {key: row for key, (changed, row) in self._rows.items() if changed > version}


class Follower:
    def __init__(self, folder: RunFolder, git: Git) -> None:
        self._git = git
        self.folder = folder
        self._journal = Journal(folder.journal)
        self._version = next(_versions)
        self._rows_version = 0
        self._event_count = 0
        self._overview = VersionedRows[Overview]()
        self._order = VersionedRows[list[str]]()
        self._stages = VersionedRows[StageRow]()
        self._tasks = VersionedRows[TaskRow]()
        self._jobs = VersionedRows[JobRow]()
        self._events: deque[tuple[int, EventRow]] = deque(maxlen=MAX_EVENTS)
        self._starts: dict[int, float] = {}
        first, *rest = self._journal.read_new()
        assert isinstance(first.event, e.RunStarted)
        self.run = fold.begin(first.event, first.at)
        self._add_event_rows(first)
        self._apply(rest)

    def catch_up(self) -> None:
        # The lock is checked before the journal, or a run that ends in between would look interrupted.
        live = self.folder.is_live()
        if entries := self._journal.read_new():
            self._version = next(_versions)
            self._apply(entries)
        if self.run.status == "running" and not live and not self.folder.is_live():
            self._version = next(_versions)
            self.run.status = "interrupted"
        reasons = self.run.unverified
        if Branches(self._git).review(self.run).unverified != reasons:
            self._version = next(_versions)

    def since(self, version: int) -> Update:
        if self._rows_version != self._version:
            self._rebuild_rows()
        return Update(
            version=self._version,
            now=time.time(),
            activities=activities(self._snapshot),
            overview=self._overview.since(version).get(""),
            order=self._order.since(version).get(""),
            stages=self._stages.since(version),
            tasks=self._tasks.since(version),
            jobs=self._jobs.since(version),
            events=[row for added_in, row in self._events if added_in > version],
        )

    def close(self) -> None:
        self._journal.close()

    def _rebuild_rows(self) -> None:
        self._snapshot = snapshot = take_snapshot(self.run, self.folder)
        self._rows_version = self._version
        tasks = task_rows(snapshot)
        self._overview.update(self._version, [("", overview(snapshot))])
        self._order.update(self._version, [("", list(tasks))])
        self._stages.update(self._version, stage_rows(self.run).items())
        self._tasks.update(self._version, tasks.items())

    def _apply(self, entries: list[JournalEntry]) -> None:
        for index, entry in enumerate(entries):
            job = self._job_of(entry.event)
            try:
                fold.apply(self.run, entry.event, entry.at)
            except (LookupError, AssertionError, ValueError):
                self.folder.read()  # If the journal is damaged, this raises a UserError that says how.
                raise
            if job is not None:
                start = self._starts.setdefault(job, self.run.elapsed)
                self._jobs.update(self._version, [(str(job), JobRow.of(self.run, job, start))])
            # Only the last MAX_EVENTS lines are kept, so much older entries are not worth wording.
            if len(entries) - index < MAX_EVENTS * 10:
                self._add_event_rows(entry)

    def _job_of(self, event: e.Event) -> int | None:
        match event:
            case e.JobStarted() | e.JobFinished():
                return event.job
            case e.JobDropped() if event.key in self.run.running:
                return self.run.running[event.key].started.job
            case _:
                return None

    def _add_event_rows(self, entry: JournalEntry) -> None:
        texts = [block.text for block in narrate(self.run, [entry]) if isinstance(block, Line)]
        if isinstance(entry.event, e.RunStopped):
            status = entry.event.status
            texts.append([marked(status, f"The run stops: {status}")])
        for text in texts:
            self._event_count += 1
            self._events.append((self._version, EventRow(self._event_count, entry.at, tuple(spans(text)))))
