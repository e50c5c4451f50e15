"""The worker's side of dispatch: takes jobs from a task queue, and runs them as a local run would."""

import asyncio
import logging
import os
import signal
import tempfile
import time
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker as Poller

from ...compiler.errors import UserError
from ...compiler.plan import Runtime
from ..checkouts.disk import discard
from ..checkouts.scratch_dirs import clear
from ..git import directory
from ..model.jobs import CheckJob
from ..processes import masking
from ..storage.run_folders import RunFolder, Runs
from .messages import JOB, ROLL_CALL, UPDATE_INTERVAL, Answer, mismatch, roll_call_queue, version
from .remote import Remote
from .server import TemporalServer
from .transport import REFS
from .worker_session import WorkerSession

KEEP_SECONDS = 900
"""How long an unfinished run's checkouts are kept after its last job on this worker."""
ROUND_SECONDS = 3
_MAX_REASON_LENGTH = 2000
Say = Callable[[str], None]


def serve(runtime: Runtime, *, name: str, slots: int, home: Path, say: Say) -> None:
    """Serves until a signal arrives, and then lets the running jobs finish. A second signal ends them."""
    # The SDK would print a traceback for each job that fails or is cancelled.
    logging.getLogger("temporalio").setLevel(logging.CRITICAL)
    with _worker_folder(home) as folder:
        # A worker that cannot reach the remote fails now. Git needs some repository to ask from.
        directory.create(folder / "empty", "sha1", (), {}, {})
        Remote.of(runtime.git_remote, folder / "empty").refs(REFS)
        asyncio.run(Worker(runtime, name, folder, home, say).serve(slots))


class Worker:
    def __init__(self, runtime: Runtime, name: str, folder: Path, home: Path, say: Say) -> None:
        self._runtime = runtime
        self._name = name
        self._folder = folder
        self._home = home
        self._say = say
        self._sessions: dict[str, WorkerSession] = {}
        self._numbers = count(1)
        self._jobs: set[asyncio.Task[object]] = set()
        self._stopping = asyncio.Event()

    async def serve(self, slots: int) -> None:
        runtime = self._runtime
        server = await TemporalServer.connect(runtime, self._name)
        # Jobs must not inherit the API key. Reading the secrets first caches it, so that it is still masked.
        masking.values()
        os.environ.pop(runtime.api_key_env or "", None)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._on_signal)
        for_jobs = Poller(
            server.client,
            task_queue=runtime.task_queue,
            activities=[self._run_job],
            max_concurrent_activities=slots,
            graceful_shutdown_timeout=timedelta(days=365),
            # A cancellation comes with the reply to a heartbeat, so none may be held back for long.
            max_heartbeat_throttle_interval=timedelta(seconds=0.5),
        )
        for_roll_calls = Poller(
            server.client, task_queue=roll_call_queue(runtime.task_queue), activities=[self._roll_call]
        )
        background = [
            asyncio.create_task(self._close_idle_sessions()),
            asyncio.create_task(self._report_outages(server)),
        ]
        try:
            await server.require_namespace()
            async with for_jobs, for_roll_calls:
                self._say(
                    f"{self._name} serves `{runtime.task_queue}` at {runtime.address}, {slots} at once."
                )
                await self._stopping.wait()
        except RuntimeError as error:
            cause = f"The Temporal server at {runtime.address} has turned this worker away: "
            raise UserError(
                cause + _safe_reason(str(error.__cause__ or error)), "Check its API key and namespace."
            ) from None
        finally:
            for task in background:
                task.cancel()
            await asyncio.gather(*background, return_exceptions=True)
            for run in list(self._sessions):
                await self._close_session(run, even_if_live=True)

    @activity.defn(name=ROLL_CALL)
    async def _roll_call(self) -> Answer:
        return {"worker": self._name, "version": version()}

    @activity.defn(name=JOB)
    async def _run_job(self, needed: str, run: str, object_format: str, name: str) -> Answer:
        if needed != version():
            return self._decline(run, mismatch(version(), needed))
        async with self._heartbeats(), self._session(run, object_format) as session:
            try:
                request = await session.accept(name)
            except Exception as problem:  # The SDK would put its text in the history, unmasked.
                return self._decline(run, str(problem))
            job = request.job
            owner = "a gate" if isinstance(job, CheckJob) else job.caller.task
            about = f"{run} job {job.id} ({owner})"
            self._say(f"{about} has started.")
            session.transport.patience = self._runtime.patience
            try:
                update = await session.perform(request, f"{name}.{activity.info().attempt}")
            except Exception as problem:
                self._say(f"{about} is given up: {problem}")
                raise ApplicationError(f"{self._name}: {_safe_reason(str(problem))}") from None
            except asyncio.CancelledError:
                self._say(f"{about} is cancelled.")
                raise
            self._say(f"{about} has ended.")
            return {"worker": self._name, "letter": update}

    def _decline(self, run: str, why: str) -> Answer:
        self._say(f"A job of {run} is declined. {why}")
        return {"worker": self._name, "declined": _safe_reason(why)}

    @asynccontextmanager
    async def _heartbeats(self) -> AsyncGenerator[None]:
        """Tells Temporal that the current job is alive, and registers it so that a signal can cancel it."""
        timeout, job = activity.info().heartbeat_timeout, asyncio.current_task()
        assert timeout and job

        async def beat() -> None:
            while True:
                await asyncio.sleep(min(UPDATE_INTERVAL, timeout.total_seconds() / 5))
                activity.heartbeat()

        beating = asyncio.create_task(beat())
        self._jobs.add(job)
        try:
            yield
        finally:
            self._jobs.remove(job)
            beating.cancel()

    @asynccontextmanager
    async def _session(self, run: str, object_format: str) -> AsyncGenerator[WorkerSession]:
        session = self._sessions.get(run)
        if not session:
            folder = self._folder / str(next(self._numbers))
            session = WorkerSession(
                folder, run, object_format, self._runtime.git_remote, self._home, self._name
            )
            self._sessions[run] = session
        session.jobs += 1
        try:
            yield session
        finally:
            session.jobs -= 1
            session.idle_since = time.monotonic()

    async def _close_idle_sessions(self) -> None:
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            for run, session in list(self._sessions.items()):
                idle = time.monotonic() - session.idle_since
                if not session.jobs and idle > ROUND_SECONDS:
                    await self._close_session(run, even_if_live=idle > KEEP_SECONDS)

    async def _close_session(self, run: str, *, even_if_live: bool) -> None:
        """Frees a run's files if the run has ended, which shows in its coordinator removing its refs."""
        session = self._sessions[run]
        ended = False
        since = session.idle_since
        with suppress(UserError):
            ended = await session.transport.is_abandoned()
        # A job may have started, or even ended, while the remote was being asked.
        if (ended or even_if_live) and not session.jobs and session.idle_since == since:
            del self._sessions[run]
            if ended:
                with suppress(UserError):  # An update may have gone out after the coordinator had left.
                    await session.transport.remove(all_senders=False)
            await session.close()

    async def _report_outages(self, server: TemporalServer) -> None:
        """Reports a lost server or remote. The SDK would keep polling in silence."""
        reported = ""
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            try:
                await server.require_namespace()
                troubles = [session.transport.trouble for session in self._sessions.values()]
                trouble = next(filter(None, troubles), "")
            except UserError:
                trouble = f"The Temporal server at {self._runtime.address} does not answer."
            if trouble != reported:
                self._say(f"{trouble} Waiting." if trouble else "Connected again.")
            reported = trouble

    def _on_signal(self) -> None:
        if self._stopping.is_set():
            for job in self._jobs:
                job.cancel()
        elif self._jobs:
            self._say(f"Draining: {len(self._jobs)} at work. A second signal ends them at once.")
        self._stopping.set()


def _safe_reason(reason: str) -> str:
    return masking.mask(reason)[:_MAX_REASON_LENGTH]


@contextmanager
def _worker_folder(home: Path) -> Generator[Path]:
    """Makes a folder and locks it like a run's, so that the next worker can remove what a killed one left."""
    workers = Runs(home / "workers")
    with ExitStack() as stack:
        with workers.tidy():
            for path in workers.path.glob("runs/*/"):
                if not RunFolder(path).is_live():
                    _remove_worker_folder(path)
            folder = Path(tempfile.mkdtemp(prefix="", dir=workers.path / "runs"))
            stack.enter_context(RunFolder(folder).held())
        stack.callback(_remove_worker_folder, folder)
        yield folder


def _remove_worker_folder(folder: Path) -> None:
    for checkouts in folder.glob("*/checkouts"):
        clear(checkouts)
    discard(folder)
