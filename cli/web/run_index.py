"""Lists and caches the repository's runs. A journal is read in full once, and then only for new entries."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.errors import UserError
from ...runtime.git.branches import Branches, CheckedBranch
from ...runtime.git.command import Git
from ...runtime.model.events import Unverified
from ...runtime.model.state import Run
from ...runtime.storage.run_folders import RunFolder, Runs
from ..views.formatting import first_line
from ..views.next_steps import UNFINISHED
from .follower import Follower

MAX_FOLLOWERS = 16
READING_SECONDS = 0.15
"""How long one listing may spend on unread runs. The page asks again for the rest, so it opens at once."""
T = TypeVar("T")


class RunRow(Struct, frozen=True, kw_only=True):
    run: str
    status: str
    task: str
    verified: bool = False
    unverified: tuple[Unverified, ...] = ()
    blueprint: str = ""
    team: str = ""
    provider: str | None = None
    started_at: float | None = None
    elapsed: float | None = None
    cost_usd: float | None = None
    cost_is_estimate: bool = False
    questions: int = 0

    def matches(self, search: str) -> bool:
        text = f"{self.run} {self.status} {self.task} {self.blueprint} {self.team} {self.provider or ''}"
        return all(word in text.casefold() for word in search.casefold().split())


class RunListing(Struct, frozen=True, kw_only=True):
    runs: list[RunRow]
    matching: int
    unfinished: list[RunRow]
    unread: int


class RunIndex:
    def __init__(self, runs: Runs, git: Git) -> None:
        self._runs = runs
        self._git = git
        # A SQLite connection belongs to the thread that opened it.
        self._reader = ThreadPoolExecutor(1)
        self._followers: dict[str, Follower] = {}
        self._rows: dict[str, tuple[object, RunRow]] = {}
        self._branches: dict[str, CheckedBranch | None] = {}

    def folder(self, id: str) -> RunFolder:
        folder = self._runs.folder(id)
        if id in self._runs.foreign or not (id.replace("-", "").isalnum() and folder.journal.exists()):
            raise UserError(f"There is no run named {id!r}.", "History lists the runs of this repository.")
        return folder

    def ask(self, id: str, question: Callable[[Follower], T]) -> T:
        """Calls `question` with the run's up-to-date follower, on the thread that owns its journal."""
        return self._reader.submit(lambda: question(self._follow(self.folder(id)))).result()

    def listing(self, search: str, limit: int) -> RunListing:
        folders = self._runs.all()
        rows = self._reader.submit(self._read_rows, folders).result()
        matching = [row for row in rows if row.matches(search)] if search else rows
        return RunListing(
            runs=matching[:limit],
            matching=len(matching),
            unfinished=[row for row in rows if row.status in UNFINISHED],
            unread=len(folders) - len(rows),
        )

    def _follow(self, folder: RunFolder) -> Follower:
        """Returns the run's follower, and closes the least recently used one if there are too many."""
        follower = self._followers.pop(folder.id, None) or Follower(folder, self._git)
        self._followers[folder.id] = follower
        if len(self._followers) > MAX_FOLLOWERS:
            self._followers.pop(next(iter(self._followers))).close()
        follower.catch_up()
        return follower

    def _read_rows(self, folders: list[RunFolder]) -> list[RunRow]:
        spent = 0.0
        for folder in folders:
            cached_stamp, row = self._rows.get(folder.id, (None, None))
            if row is None and spent > READING_SECONDS:
                break
            stamp = _journal_stamp(folder)
            # A running run can be killed without any change to its journal.
            if stamp != cached_stamp or (row and row.status == "running"):
                began = time.monotonic()
                self._rows[folder.id] = stamp, self._read_row(folder)
                if row is None:
                    spent += time.monotonic() - began
        branches = Branches(self._git)
        rows = [self._rows[folder.id][1] for folder in folders if folder.id in self._rows]
        return [self._review_branch(row, branches) for row in rows]

    def _review_branch(self, row: RunRow, branches: Branches) -> RunRow:
        """Updates a cached row's verdict, because a branch can change while the journal does not."""
        if row.status != "passed":
            return row
        reasons = branches.unverified(row.unverified, self._branches[row.run])
        return replace(row, verified=not reasons, unverified=reasons)

    def _read_row(self, folder: RunFolder) -> RunRow:
        try:
            followed = folder.id in self._followers or folder.is_live()
            run = self._follow(folder).run if followed else folder.read()
        except (UserError, OSError) as error:
            return RunRow(run=folder.id, status="unreadable", task=first_line(str(error)))
        self._branches[folder.id] = CheckedBranch.of(run)
        return _row_of(run)


def _journal_stamp(folder: RunFolder) -> object:
    """Returns a value that changes with each new entry. SQLite writes to the `-wal` file first."""
    marks: list[tuple[int, int]] = []
    for path in (folder.journal, folder.journal.with_suffix(".db-wal")):
        with suppress(FileNotFoundError):
            status = path.stat()
            if status.st_size:
                marks.append((status.st_size, status.st_mtime_ns))
    return marks


def _row_of(run: Run) -> RunRow:
    return RunRow(
        run=run.id,
        status=run.status,
        task=first_line(run.settings.task),
        verified=run.verified,
        unverified=run.unverified,
        blueprint=run.plan.blueprint,
        team=run.plan.team.name,
        provider=run.settings.provider,
        started_at=run.started_at,
        elapsed=run.elapsed,
        cost_usd=run.usage.cost_usd,
        cost_is_estimate=run.usage.cost_is_estimate,
        questions=len(run.waiting_for),
    )
