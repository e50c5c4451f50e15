"""One run as a worker holds it: a store, warm checkouts, and the updates about its jobs."""

import asyncio
import codecs
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from ...compiler.errors import UserError
from ...compiler.plan import Workspace
from .. import sandbox
from ..checkouts.disk import discard
from ..checkouts.disk_room import disk_to_blame
from ..checks.readiness import to_probe
from ..ecosystems.discovery import discover, locks
from ..executors import health
from ..git import directory
from ..git.repository import Repository
from ..git.store import Store
from ..model.jobs import AgentJob, CheckCommand, Checked, CheckJob, Worked
from ..processes.threads import in_thread
from ..runner.agent_readiness import agent_job_problems
from ..runner.job_runner import JobRunner
from .messages import GREETING, RUN_CONFIG, UPDATE_INTERVAL, JobRequest, JobUpdate, RunConfig
from .remote import Remote
from .transport import GitTransport


class WorkerSession:
    def __init__(self, folder: Path, run: str, object_format: str, url: str, home: Path, worker: str) -> None:
        self.jobs = 0
        self.idle_since = time.monotonic()
        self._folder, self._home, self._worker = folder, home, worker
        self._store, self._files = Store(folder / "store"), folder / "files"
        directory.create(self._store.folder, object_format, (), {"core.bare": "true"}, {})
        remote = Remote.of(url, self._store.folder)
        self.transport = GitTransport(self._store.git, remote, run, sends="letters", receives="orders")
        self._opening = asyncio.Lock()
        self._job_runner: JobRunner | None = None
        self._base, self._workspace = "", Workspace()
        self._fit: set[tuple[str, str]] = set()

    async def accept(self, name: str) -> JobRequest:
        """Runs nothing. Raises if this machine cannot do the job."""
        request = json.decode(await self.transport.read(name), type=JobRequest)
        async with self._opening:
            if not self._job_runner:
                run_config = json.decode(await self.transport.read(RUN_CONFIG), type=RunConfig)
                # No agent is paid on a machine that could not send its work back.
                await self.transport.send(GREETING, b"")
                self._job_runner = await in_thread(self._open, run_config)
        if error := sandbox.problem(self._workspace):
            raise error
        job = request.job
        if isinstance(job, AgentJob):
            await self._require_fit(job)
            return JobRequest(replace(job, found=await self._found())) if job.role.tools else request
        if isinstance(job, CheckJob) and request.find:
            found = await self._found()
            if request.find not in found:
                raise UserError(
                    f"It finds no {request.find} command at the base.", "Install the project's tools."
                )
            return JobRequest(replace(job, check=replace(job.check, runners=found[request.find])))
        return request

    async def perform(self, request: JobRequest, thread: str) -> str:
        """Gives the name of the update that has the outcome."""
        log = self._folder / "logs" / f"{request.job.id}.log"
        log.unlink(missing_ok=True)
        writer = _Writer(self.transport.send, self._worker, thread, log)
        work = asyncio.create_task(self._work(request))
        try:
            # On the same beat for every job, so that their updates share a push.
            while not (await asyncio.wait([work], timeout=-time.monotonic() % UPDATE_INTERVAL))[0]:
                with suppress(UserError):
                    await writer.write(None)
            return await writer.write(work.result())
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            log.unlink(missing_ok=True)

    async def close(self) -> None:
        await self.transport.settle()
        if self._job_runner:
            await in_thread(self._job_runner.close)
        await in_thread(discard, self._folder)

    async def _require_fit(self, job: AgentJob) -> None:
        if (part := (job.executor.name, job.role.name)) not in self._fit:
            if problem := await in_thread(next, filter(None, agent_job_problems(job, self._workspace)), None):
                health.forget()
                raise problem
            self._fit.add(part)

    async def _work(self, request: JobRequest) -> Worked | Checked:
        assert self._job_runner
        if request.trial is None:
            began = time.monotonic()
            outcome = await self._job_runner.perform(request.job)
            # The job is given up and not declined, because one that acts `once` may have acted.
            if full := disk_to_blame(outcome, [self._folder, Path(tempfile.gettempdir())], since=began):
                raise OSError(full)
            assert isinstance(outcome, Worked | Checked)
            return outcome
        try:
            await self._job_runner.prepare(self._base, to_probe(request.trial, await self._found()))
        except UserError as error:
            return Checked(passed=False, output=str(error))
        return Checked(passed=True)

    def _open(self, run_config: RunConfig) -> JobRunner:
        self._base, self._workspace = run_config.base, run_config.workspace
        self._store = store = Store.of(self._store.folder, self._folder / "mirror", run_config.facts)
        (store.folder / "sealed").write_bytes(run_config.sealed)
        # It stands for the user's repository, of which it has only what checkouts copy.
        self._files.mkdir(exist_ok=True)
        if run_config.copies:
            store.unpack(run_config.copies, self._files)
        return JobRunner(self._folder, store, Repository(self._files), run_config.workspace, home=self._home)

    async def _found(self) -> dict[str, tuple[CheckCommand, ...]]:
        return await in_thread(lambda: self._commands)

    @cached_property
    def _commands(self) -> dict[str, tuple[CheckCommand, ...]]:
        git = self._store.git
        paths = git.fields("ls-tree", "-r", "--name-only", self._base)

        def read(path: str) -> bytes:
            return git.attempt("cat-file", "blob", f"{self._base}:{path}").stdout

        return discover(paths, read, self._files, locks.find(paths, read))


class _Writer:
    """The updates about one attempt at a job. The first says who has it; a later one only goes with news."""

    def __init__(
        self, send: Callable[[str, bytes, list[str]], Awaitable[None]], worker: str, thread: str, log: Path
    ) -> None:
        self._send, self._worker, self._log = send, worker, log
        self._names = (f"{thread}.{number}" for number in count())
        self._sent: int | None = None

    async def write(self, outcome: Worked | Checked | None) -> str:
        text, size = self._unsent(final=outcome is not None)
        name = next(self._names)
        if text or outcome or self._sent is None:
            made = (outcome.change, outcome.artifacts) if isinstance(outcome, Worked) else ()
            update = json.encode(JobUpdate(self._worker, text, outcome))
            # An update whose push fails still goes out with the next.
            self._sent = (self._sent or 0) + size
            await self._send(name, update, [it.commit for it in made if it])
        return name

    def _unsent(self, *, final: bool) -> tuple[str, int]:
        if not self._log.exists():
            return "", 0
        with self._log.open("rb") as file:
            file.seek(self._sent or 0)
            return codecs.utf_8_decode(file.read(), "replace", final)
