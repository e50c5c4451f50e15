"""The folder of one run, the runs of one repository, and the locks that guard them."""

import fcntl
import re
import time
from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from msgspec import Struct

from ...compiler.errors import UserError
from ...compiler.installation.state_folder import state_folder
from ..model.state import Run
from . import identity
from .journal import Journal

_INDEX_BYTES = 2**15
"""The size of the shared-memory file that SQLite makes for a write-ahead log."""
_POLL_SECONDS = 0.01
_EXIT_SECONDS = 120
"""How long a run that has stopped may take to end its jobs, notify, and remove its checkouts."""


class RunFolder(Struct, frozen=True):
    path: Path
    root: Path | None = None
    """Where the run's repository is now, if the run was found through it."""

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def journal(self) -> Path:
        return self.path / "journal.db"

    @property
    def store(self) -> Path:
        return self.path / "store"

    @property
    def applied(self) -> Path:
        """Lists the commits that `apply` has brought into the user's files, oldest first."""
        return self.path / "applied"

    @property
    def applying(self) -> Path:
        """Lists the commits that an `apply` began to write since then, and may not have finished."""
        return self.path / "applying"

    @property
    def replaced(self) -> Path:
        """Holds the earlier versions of files that `apply` changed, where git had no copy."""
        return self.path / "replaced"

    @property
    def runs(self) -> "Runs":
        return Runs(self.path.parent.parent)

    def kept_store(self) -> Path:
        """Returns the run's git store, repaired if the repository or the state folder has moved."""
        from ..git.store import Store

        if not self.store.exists():
            raise UserError(
                f"`orchestrate clean` has removed the files of run {self.id}.",
                "What it landed is still on its branch, and `orchestrate report` still describes it.",
            )
        # Logs and diffs can be read from a damaged store. A command that needs more reports the damage.
        with suppress(UserError):
            Store(self.store).follow_move(self.runs.mirror, self.root)
        return self.store

    def log(self, job: int) -> Path:
        return self.path / "logs" / f"{job}.log"

    def read(self) -> Run:
        # The lock is checked before the journal is read too, so that a run which ends in between does not
        # look interrupted.
        was_live = self.is_live()
        run = self._load()
        if run.status == "running" and not was_live and not self.is_live():
            run.status = "interrupted"
        if self.root:
            run.repository = str(self.root)
        return run

    def _load(self) -> Run:
        try:
            with closing(Journal(self.journal)) as journal:
                return journal.load()
        except UserError:
            if self._has_room_for_index():
                raise
        # The disk is full, and an exclusive reader needs no space.
        with closing(Journal(self.journal, exclusive=True)) as journal:
            return journal.load()

    def _has_room_for_index(self) -> bool:
        """The readers of a journal share an index file, which the first of them has to make."""
        import tempfile

        index = self.journal.with_suffix(".db-shm")
        try:
            if not index.exists() or index.stat().st_size < _INDEX_BYTES:
                with tempfile.TemporaryFile(dir=self.path) as trial:
                    trial.write(bytes(_INDEX_BYTES))
        except OSError:
            return False
        return True

    def is_live(self) -> bool:
        """Whether a process holds the run's lock."""
        with self._open_lock() as lock:
            return not _try_lock(lock.fileno(), fcntl.LOCK_SH)

    def is_running(self) -> bool:
        """Whether the run will act on a new event. A run that is about to exit is live, but will not."""
        return self.is_live() and self.read().status == "running"

    @contextmanager
    def held(self) -> Generator[None]:
        """Holds the run's lock. The operating system releases it however the process ends."""
        with self._open_lock() as lock:
            if not (_acquire_soon(lock.fileno()) or self._acquire_after_exit(lock.fileno())):
                raise UserError(
                    f"Run {self.id} is still running in another process.",
                    "Follow it with `orchestrate status`, or end it with `orchestrate cancel`.",
                )
            yield

    def _acquire_after_exit(self, descriptor: int) -> bool:
        """A run that has recorded its stop holds the lock until its process has cleaned up."""
        if not self.journal.exists():
            return False
        deadline = time.monotonic() + _EXIT_SECONDS
        with closing(Journal(self.journal)) as journal:
            run = journal.load()
            while run.status != "running" and time.monotonic() < deadline:
                if _acquire_soon(descriptor):
                    return True
                journal.catch_up(run)
        return False

    def _open_lock(self) -> TextIO:
        try:
            return (self.path / "lock").open("a")
        except OSError as error:
            raise UserError(
                f"The lock of run {self.id} cannot be opened: {error.strerror}.",
                f"Check the permissions of {self.path / 'lock'}, and that its disk can be written.",
            ) from None


class Runs(Struct, frozen=True):
    """The runs of one repository."""

    path: Path
    owner: identity.Owner | None = None
    """The repository, if the runs were found through it."""

    @classmethod
    def of(cls, root: Path, home: Path | None = None) -> "Runs":
        path, owner = identity.locate(root, (home or state_folder()) / "repositories")
        return cls(path, owner)

    @property
    def home(self) -> Path:
        return self.path.parent.parent

    @property
    def mirror(self) -> Path:
        return self.path / "mirror"

    @property
    def foreign(self) -> frozenset[str]:
        """The ids of runs in this folder that belong to an unrelated repository."""
        return self.owner.foreign if self.owner else frozenset()

    def folder(self, id: str) -> RunFolder:
        return RunFolder(self.path / "runs" / id, self.owner.path if self.owner else None)

    @contextmanager
    def tidy(self) -> Generator[None]:
        """Holds the lock that keeps other processes from adding, applying or removing a run."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / "runs").mkdir(parents=True, exist_ok=True)
        with (self.path / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def new(self) -> Generator[RunFolder]:
        """Creates a run's folder and holds its lock."""
        with ExitStack() as stack:
            with self.tidy():
                self._record_owner()
                folder = self.folder(_new_run_id())
                folder.path.mkdir()
                stack.enter_context(folder.held())
            yield folder

    def _record_owner(self) -> None:
        from ..checkouts.disk import remove

        if not self.owner:
            return
        owners = identity.owners_of(self.path)
        is_new = all(owner.stamp != self.owner.stamp for owner in owners)
        if owners and is_new and not any(self.path.glob("runs/*/")):
            # Another repository was at this path and left no runs. Its objects must not reach ours.
            remove(self.mirror)
            remove(self.path / "owners")
        self.owner.record(self.path)

    def all(self) -> list[RunFolder]:
        """Returns the runs, newest first."""
        ids = {journal.parent.name for journal in self.path.glob("runs/*/journal.db")}
        return [self.folder(id) for id in sorted(ids - self.foreign, reverse=True)]

    def find(self, name: str | None = None) -> RunFolder:
        """Returns the latest run, or the one whose id or branch starts or ends with `name`."""
        runs = self.all()
        if not runs:
            missing = f"run named {name!r}" if name else "runs yet"
            raise UserError(
                f"This repository has no {missing}.",
                'Start one with: ORCHESTRATE_EXECUTE_LIVE=1 orchestrate --task "..." --execute live',
            )
        if not name:
            return runs[0]
        part = name.removeprefix("teamwright/")
        found = [run for run in runs if run.id.startswith(part) or run.id.endswith(part)]
        if len(found) == 1:
            return found[0]
        cause = f"{name!r} fits {len(found)} runs." if found else f"There is no run named {name!r}."
        suggestions = found or runs
        raise UserError(cause, f"The latest are: {', '.join(run.id for run in suggestions[:5])}.")


def _new_run_id() -> str:
    """The time in UTC, to four decimal places of a second, so that ids sort by age."""
    seconds, fraction = divmod(time.time_ns() // 100_000, 10_000)
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{fraction:04}"


def _acquire_soon(descriptor: int) -> bool:
    """A reader's `is_live` holds the lock for an instant, so one try is not enough."""
    for _ in range(20):
        if _try_lock(descriptor, fcntl.LOCK_EX):
            return True
        time.sleep(_POLL_SECONDS)
    return False


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def strip_checkout_paths(output: str) -> str:
    """Replaces each path into a checkout with the file's path in the repository."""
    checkout = re.escape(str(state_folder())) + r"/repositories/\w+/runs/[\d-]+/checkouts/\w+/\d+"
    return re.sub(rf"(?:file://)?{checkout}(/)?", lambda found: "" if found[1] else ".", output)
