"""Stores a run's events in SQLite. A run's state is rebuilt by applying those events in order."""

import sqlite3
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path

from msgspec import DecodeError, Struct, ValidationError, json

from ...compiler.errors import UserError
from ...compiler.plan import Json
from ..model import fold
from ..model.events import Event, JobFinished, JobStarted, RunStarted
from ..model.jobs import Worked
from ..model.state import Run
from .failure_migration import migrate_failures
from .large_handoff import LARGE_BYTES, LargeHandoff, as_dict, with_large_handoff

FORMAT = 1
_YEAR_9999 = 253_370_764_800
"""A later time cannot be shown as a date, so it is a sign of damage."""
_encode = json.Encoder(enc_hook=as_dict).encode
_decode = json.Decoder(Event).decode


class JournalEntry(Struct, frozen=True):
    at: float
    event: Event


class Journal:
    """A connection to a journal, which remembers how far it has read. Many processes may read and append."""

    def __init__(self, path: Path, *, exclusive: bool = False) -> None:
        """An `exclusive` reader shuts out all others, but makes no index file, so it works on a full disk."""
        self.path = path
        self._last_seq = 0
        self._command_jobs: set[int] = set()
        self._uncommitted: list[tuple[int, JournalEntry]] = []
        with self._translate_errors(), ExitStack() as on_failure:
            self._db = sqlite3.connect(path, isolation_level=None, timeout=30)
            on_failure.callback(self.close)
            if exclusive:
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            # With a write-ahead log, a commit survives a crash of this process. Only a power cut loses it.
            self._db.execute("PRAGMA synchronous = NORMAL")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            on_failure.pop_all()
        if version > FORMAT:
            raise UserError(
                f"{path} has journal format {version}, and this Teamwright reads up to {FORMAT}.",
                "Upgrade Teamwright to the version that started the run, or a later one.",
            )

    @classmethod
    def create(cls, path: Path, first: JournalEntry) -> "Journal":
        """Creates the journal under another name first, so that no reader finds it empty."""
        draft = cls(path.with_suffix(".new"))
        with draft._translate_errors():
            # Nothing reads an unfinished draft, so it can skip the rollback file and that file's syncs.
            draft._db.execute("PRAGMA journal_mode = MEMORY")
        with draft.writing():
            draft._db.execute(f"PRAGMA user_version = {FORMAT}")
            draft._db.execute("CREATE TABLE events (seq INTEGER PRIMARY KEY, at REAL, event BLOB) STRICT")
            draft.append([first])
        with draft._translate_errors():
            draft._db.execute("PRAGMA journal_mode = WAL")
        draft.close()
        return cls(draft.path.rename(path))

    def read_new(self) -> list[JournalEntry]:
        """Returns the entries that this connection has neither read nor written."""
        query = "SELECT seq, at, event FROM events WHERE seq > ? ORDER BY seq"
        entries: list[JournalEntry] = []
        with self._translate_errors(), closing(self._db.execute(query, (self._last_seq,))) as rows:
            for seq, at, event in rows:
                expected = self._last_seq + len(entries) + 1
                if seq != expected:
                    raise self._damaged(f"event {expected} is missing")
                entry = self._read_row(seq, at, event)
                entries.append(self._drop_large_handoff(seq, entry, len(event)))
        has_start = bool(entries) and isinstance(entries[0].event, RunStarted)
        if self._last_seq == 0 and not has_start:
            raise self._damaged("the start of the run is missing")
        self._last_seq += len(entries)
        return entries

    def load(self) -> Run:
        """Returns the run's current state. Raises a UserError if the journal is damaged."""
        self._last_seq = 0
        first, *rest = self.read_new()
        assert isinstance(first.event, RunStarted)
        run = fold.begin(first.event, first.at)
        self._fold(run, rest)
        return run

    def catch_up(self, run: Run) -> list[JournalEntry]:
        """Applies the new entries to `run`, and returns them."""
        entries = self.read_new()
        self._fold(run, entries)
        return entries

    def event_at(self, seq: int) -> Event:
        with self._translate_errors():
            row = self._db.execute("SELECT seq, at, event FROM events WHERE seq = ?", (seq,)).fetchone()
        if not row:
            raise self._damaged(f"event {seq} is missing")
        return self._read_row(*row).event

    @contextmanager
    def writing(self) -> Generator[None]:
        """A transaction that shuts out other writers. Inside it, read the new entries before appending."""
        self._uncommitted = []
        with self._translate_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield
        for seq, entry in self._uncommitted:
            self._read_handoff_on_demand(seq, entry.event)

    def append(self, entries: Iterable[JournalEntry]) -> None:
        numbered = list(enumerate(entries, self._last_seq + 1))
        rows = ((seq, entry.at, _encode(entry.event)) for seq, entry in numbered)
        self._db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
        self._last_seq += len(numbered)
        self._uncommitted += numbered

    def flush(self) -> None:
        """Syncs everything that was written to the disk, so that it survives a power cut."""
        with self._translate_errors():
            # On macOS, a plain fsync leaves the data in the drive's cache.
            self._db.execute("PRAGMA checkpoint_fullfsync = ON")
            self._db.execute("PRAGMA wal_checkpoint(FULL)")

    def close(self) -> None:
        self._db.close()

    def _read_row(self, seq: int, at: object, event: object) -> JournalEntry:
        if not (isinstance(at, float) and 0 <= at < _YEAR_9999 and isinstance(event, bytes)):
            raise self._damaged(f"event {seq} has no valid time or content")
        try:
            return JournalEntry(at, migrate_failures(_decode(event)))
        except ValidationError as error:
            raise UserError(
                f"The journal {self.path} holds an event that this Teamwright does not know: {error}.",
                "Use the version that started the run. Work that landed is still on the run's branch.",
            ) from error
        except (DecodeError, UnicodeError, RecursionError) as error:
            raise self._damaged(f"event {seq} cannot be read ({error})") from error

    def _drop_large_handoff(self, seq: int, entry: JournalEntry, size: int) -> JournalEntry:
        """Keeps a command's large output out of memory. See `large_handoff.py`."""
        event = entry.event
        if isinstance(event, JobStarted) and event.kind == "command":
            self._command_jobs.add(event.job)
        elif isinstance(event, JobFinished) and size > LARGE_BYTES and event.job in self._command_jobs:
            event = JobFinished(event.job, with_large_handoff(event.outcome))
            self._read_handoff_on_demand(seq, event)
            return JournalEntry(entry.at, event)
        return entry

    def _read_handoff_on_demand(self, seq: int, event: Event) -> None:
        handoff = _handoff_in(event)
        if isinstance(handoff, LargeHandoff):
            handoff.unload(partial(_stored_handoff, self.path, seq))

    def _fold(self, run: Run, entries: list[JournalEntry]) -> None:
        """`entries` must be the last ones that were read, so that an error can name the right event."""
        for seq, entry in enumerate(entries, self._last_seq - len(entries) + 1):
            try:
                fold.apply(run, entry.event, entry.at)
            except (LookupError, AssertionError, ValueError) as error:
                raise self._damaged(f"event {seq} does not fit the events before it") from error

    def _damaged(self, reason: str) -> UserError:
        return UserError(
            f"The journal {self.path} is damaged: {reason}.",
            "Restore it from a backup, or start a new run. Work that landed is still on the run's branch.",
        )

    @contextmanager
    def _translate_errors(self) -> Generator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            # Our statements are valid, so SQLite's generic error means that the table is not as we made it.
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR:
                raise self._damaged(str(error)) from error
            raise UserError(
                f"The journal {self.path} cannot be used: {error}.",
                "Check that its disk has room and can be written.",
            ) from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from error


def _handoff_in(event: Event) -> Json | None:
    if isinstance(event, JobFinished) and isinstance(event.outcome, Worked):
        return event.outcome.handoff
    return None


@lru_cache(maxsize=4)
def _stored_handoff(path: Path, seq: int) -> Json:
    """Opens the journal again, because a run outlives its connection and other threads use it."""
    if path.exists():
        with closing(Journal(path)) as journal:
            if handoff := _handoff_in(journal.event_at(seq)):
                return handoff
    raise UserError(f"The journal {path} was removed while it was being read.", "Try again.")
