"""Keeps agents' conversations on disk, so that a later job can continue one, even after a resume.

The engine names the job that a new one follows. The new job continues the conversation only if that
very job was the last to use it on this machine, so an agent is never out of step with its checkout.

    conversations/NAME/state.json   what is needed to continue
    conversations/NAME/adapter/     the adapter's own files
    conversations/NAME/scratch/     the working folder of a job that has no checkout
    conversations/NAME/left/        the checkout of an interrupted job, as the agent left it
"""

import shutil
import stat
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct, json

from ..checkouts import disk
from ..executors.hidden_files import restore_hidden_files
from ..model.fold import path_as_text, path_from_text
from ..model.jobs import AgentJob, Usage
from ..processes.threads import in_thread

_STATE = "state.json"
_LEFT = "left"


class State(Struct, frozen=True, kw_only=True):
    job: int
    """The last job that used the conversation."""
    agent: tuple[str, str, str | None]
    """The role, the executor and the model."""
    checkout: str
    """The folder that the agent works in."""
    session: str
    usage: Usage
    turns: int
    unanswered: str = ""
    """A prompt that the model may not have seen, because it never answered."""
    is_at_work: bool = False


class Conversation:
    """A conversation as one job sees it. `state` is None while there is nothing to continue."""

    def __init__(self, folder: Path, job: AgentJob) -> None:
        self.adapter_folder = folder / "adapter"
        self.state = _state_to_continue(folder, job)
        self.has_restored_files = False
        self._folder = folder
        self._job = job

    @property
    def checkout(self) -> Path | None:
        """The folder that the job must have to continue. Several CLIs resume only where they began."""
        return Path(path_from_text(self.state.checkout)) if self.state else None

    @asynccontextmanager
    async def scratch(self) -> AsyncGenerator[Path]:
        """Lends an empty folder to a job that has no checkout. Its path is the same for every job."""
        folder = self._folder / "scratch"
        await in_thread(disk.remove, folder)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            await in_thread(disk.discard, folder)

    @asynccontextmanager
    async def working_in(self, folder: Path) -> AsyncGenerator[None]:
        """Surrounds the agent's work. It sets an interrupted job's files aside, and brings them back."""
        await in_thread(self._enter, folder)
        try:
            yield
        except BaseException:
            if self.state and self.state.job == self._job.id:
                _set_aside(self._folder, self.state)
            raise
        if not self.state:
            with suppress(OSError):
                self._folder.rmdir()

    def _enter(self, folder: Path) -> None:
        if folder != self.checkout:
            self.state = None
        left = self._folder / _LEFT
        if self.state and self._job.follows and self._job.follows.was_interrupted:
            _copy_work(left, folder)
            self.has_restored_files = True
        disk.discard(left)

    def start_anew(self) -> None:
        self.forget()
        self.adapter_folder.mkdir(parents=True, exist_ok=True)

    def save(
        self, folder: Path, session: str, usage: Usage, turns: int, *, unanswered: str = "", is_at_work: bool
    ) -> None:
        state = State(
            job=self._job.id,
            agent=_agent(self._job),
            checkout=path_as_text(folder),
            session=session,
            usage=usage,
            turns=turns,
            unanswered=unanswered,
            is_at_work=is_at_work,
        )
        draft = self._folder / "state.new"
        draft.write_bytes(json.encode(state))
        draft.replace(self._folder / _STATE)
        self.state = state

    def forget(self) -> None:
        self.state = None
        (self._folder / _STATE).unlink(missing_ok=True)
        disk.discard(self.adapter_folder)


def keep_files_of_killed_jobs(parent: Path) -> None:
    """Call this before the checkouts of an earlier process are removed."""
    for path in parent.glob(f"*/{_STATE}"):
        state = _read(path.parent)
        if state and state.is_at_work:
            _set_aside(path.parent, state)


def _state_to_continue(folder: Path, job: AgentJob) -> State | None:
    state = _read(folder) if job.follows else None
    if not (state and job.follows and state.job == job.follows.job and state.agent == _agent(job)):
        return None
    if job.follows.was_interrupted and not (folder / _LEFT).is_dir():
        return None
    return state


def _read(folder: Path) -> State | None:
    try:
        return json.decode((folder / _STATE).read_bytes(), type=State)
    except (OSError, msgspec.DecodeError):
        return None


def _agent(job: AgentJob) -> tuple[str, str, str | None]:
    return job.role.name, job.executor.name, job.role.model or job.executor.model


def _set_aside(folder: Path, state: State) -> None:
    checkout = Path(path_from_text(state.checkout))
    # Without these files, the next job starts a new conversation from the attempt's start.
    with suppress(OSError):
        if not checkout.is_symlink():
            restore_hidden_files(checkout)
            checkout.rename(folder / _LEFT)


def _copy_work(left: Path, folder: Path) -> None:
    """Copies, and does not move, because a checkout finds what a job has changed by the files' times."""
    disk.discard(left / ".git")
    for entry in folder.iterdir():
        if entry.name != ".git":
            disk.remove(entry)
    shutil.copytree(left, folder, symlinks=True, copy_function=_copy_file, dirs_exist_ok=True)


def _copy_file(source: str, target: str) -> None:
    status = Path(source).lstat()
    # A CLI's sandbox mounts over empty, read-only files, and leaves them behind if it is killed.
    is_mount_point = status.st_size == 0 and not status.st_mode & 0o222
    if stat.S_ISREG(status.st_mode) and not is_mount_point:
        shutil.copy(source, target)
