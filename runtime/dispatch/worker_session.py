"""A worker's state for one run: a store, reusable checkouts, and the updates about its jobs."""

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
from ..checkouts.disk_room import explain_by_full_disk
from ..checks.readiness import to_probe
from ..ecosystems.discovery import discover, find_lock_files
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
        self._folder = folder
        self._home = home
        self._worker = worker
        self._store = Store(folder / "store")
        self._copied_files = folder / "files"
        directory.create(self._store.folder, object_format, (), {"core.bare": "true"}, {})
        remote = Remote.of(url, self._store.folder)
        self.transport = GitTransport(self._store.git, remote, run, sends="letters", receives="orders")
        self._opening = asyncio.Lock()
        self._job_runner: JobRunner | None = None
        self._base = ""
        self._workspace = Workspace()
        self._ready_agents: set[tuple[str, str]] = set()

    async def accept(self, name: str) -> JobRequest:
        """Reads a request and fills in this machine's commands. Raises if this machine cannot do the job."""
        request = json.decode(await self.transport.read(name), type=JobRequest)
        async with self._opening:
            if not self._job_runner:
                run_config = json.decode(await self.transport.read(RUN_CONFIG), type=RunConfig)
                # This test push fails before any agent is paid, if the work could not be sent back.
                await self.transport.send(GREETING, b"")
                self._job_runner = await in_thread(self._open, run_config)
        if error := sandbox.problem(self._workspace):
            raise error
        job = request.job
        if isinstance(job, AgentJob):
            await self._require_agent_ready(job)
            if job.role.tools:
                return JobRequest(replace(job, found=await self._discover_commands()))
        if isinstance(job, CheckJob) and request.find:
            found = await self._discover_commands()
            if request.find not in found:
                raise UserError(
                    f"It finds no {request.find} command at the base.", "Install the project's tools."
                )
            return JobRequest(replace(job, check=replace(job.check, commands=found[request.find])))
        return request

    async def perform(self, request: JobRequest, name_prefix: str) -> str:
        """Runs the job and sends updates. Returns the name of the update that holds the outcome."""
        log = self._folder / "logs" / f"{request.job.id}.log"
        log.unlink(missing_ok=True)
        sender = _UpdateSender(self.transport.send, self._worker, name_prefix, log)
        work = asyncio.create_task(self._run_job(request))
        try:
            while True:
                # All jobs wake at the same moments, so that their updates share a push.
                until_next_update = -time.monotonic() % UPDATE_INTERVAL
                finished, _ = await asyncio.wait([work], timeout=until_next_update)
                if finished:
                    break
                with suppress(UserError):
                    await sender.send(None)
            return await sender.send(work.result())
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            log.unlink(missing_ok=True)

    async def close(self) -> None:
        await self.transport.settle()
        if self._job_runner:
            await in_thread(self._job_runner.close)
        await in_thread(discard, self._folder)

    async def _require_agent_ready(self, job: AgentJob) -> None:
        agent = (job.executor.name, job.role.name)
        if agent in self._ready_agents:
            return
        # The problems are found lazily, so the slow probes run inside `next`, in the thread.
        problems = filter(None, agent_job_problems(job, self._workspace))
        problem = await in_thread(next, problems, None)
        if problem:
            health.clear_cache()
            raise problem
        self._ready_agents.add(agent)

    async def _run_job(self, request: JobRequest) -> Worked | Checked:
        assert self._job_runner
        if request.trial is None:
            began = time.monotonic()
            outcome = await self._job_runner.perform(request.job)
            # The job fails and is not declined, because a job of a `once` stage may have had its effect.
            if full := explain_by_full_disk(
                outcome, [self._folder, Path(tempfile.gettempdir())], since=began
            ):
                raise OSError(full)
            assert isinstance(outcome, Worked | Checked)
            return outcome
        try:
            await self._job_runner.prepare(
                self._base, to_probe(request.trial, await self._discover_commands())
            )
        except UserError as error:
            return Checked(passed=False, output=str(error))
        return Checked(passed=True)

    def _open(self, run_config: RunConfig) -> JobRunner:
        self._base, self._workspace = run_config.base, run_config.workspace
        self._store = store = Store.of(self._store.folder, self._folder / "mirror", run_config.facts)
        (store.folder / "sealed").write_bytes(run_config.sealed)
        # This folder stands in for the user's repository. It holds only the files in `workspace.copy`.
        self._copied_files.mkdir(exist_ok=True)
        if run_config.copies:
            store.unpack(run_config.copies, self._copied_files)
        return JobRunner(
            self._folder, store, Repository(self._copied_files), run_config.workspace, home=self._home
        )

    async def _discover_commands(self) -> dict[str, tuple[CheckCommand, ...]]:
        return await in_thread(lambda: self._commands)

    @cached_property
    def _commands(self) -> dict[str, tuple[CheckCommand, ...]]:
        git = self._store.git
        paths = git.fields("ls-tree", "-r", "--name-only", self._base)

        def read(path: str) -> bytes:
            return git.attempt("cat-file", "blob", f"{self._base}:{path}").stdout

        return discover(paths, read, self._copied_files, find_lock_files(paths, read))


class _UpdateSender:
    """Sends the updates about one attempt. The first names the worker, and later ones go only with news."""

    def __init__(
        self,
        send: Callable[[str, bytes, list[str]], Awaitable[None]],
        worker: str,
        name_prefix: str,
        log: Path,
    ) -> None:
        self._send = send
        self._worker = worker
        self._log = log
        self._names = (f"{name_prefix}.{number}" for number in count())
        self._sent_bytes: int | None = None

    async def send(self, outcome: Worked | Checked | None) -> str:
        text, size = self._unsent_log(final=outcome is not None)
        name = next(self._names)
        if text or outcome or self._sent_bytes is None:
            commits: list[str] = []
            if isinstance(outcome, Worked):
                commits = [result.commit for result in (outcome.change, outcome.artifacts) if result]
            update = json.encode(JobUpdate(self._worker, text, outcome))
            # An update whose push fails still goes out with the next.
            self._sent_bytes = (self._sent_bytes or 0) + size
            await self._send(name, update, commits)
        return name

    def _unsent_log(self, *, final: bool) -> tuple[str, int]:
        """Returns the new text and its size in bytes. Half a character waits for the next update."""
        if not self._log.exists():
            return "", 0
        with self._log.open("rb") as file:
            file.seek(self._sent_bytes or 0)
            return codecs.utf_8_decode(file.read(), "replace", final)
