"""One run as a worker holds it: a store, warm checkouts, and the letters about its jobs."""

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

from ...compiler.plan import Workspace
from ...compiler.refusal import Refusal
from .. import confinement, preflight
from ..checkouts.disk import discard
from ..checkouts.threads import in_thread
from ..discovery import discover, locks
from ..disk_room import disk_to_blame
from ..executors import health
from ..git import directory
from ..git.repository import Repository
from ..git.store import Store
from ..jobs import AgentJob, Checked, CheckJob, Runner, Worked
from ..work.readiness import to_probe
from ..workshop import Workshop
from .messages import GREETING, LETTER_INTERVAL, TERMS, Letter, Order, Terms
from .post import Post
from .remote import Remote


class Outpost:
    def __init__(self, folder: Path, run: str, object_format: str, url: str, home: Path, worker: str) -> None:
        self.jobs = 0
        self.idle_since = time.monotonic()
        self._folder, self._home, self._worker = folder, home, worker
        self._store, self._files = Store(folder / "store"), folder / "files"
        directory.create(self._store.folder, object_format, (), {"core.bare": "true"}, {})
        remote = Remote.of(url, self._store.folder)
        self.post = Post(self._store.git, remote, run, sends="letters", receives="orders")
        self._opening = asyncio.Lock()
        self._workshop: Workshop | None = None
        self._base, self._workspace = "", Workspace()
        self._fit: set[tuple[str, str]] = set()

    async def accept(self, name: str) -> Order:
        """Runs nothing. Raises if this machine cannot do the job."""
        order = json.decode(await self.post.read(name), type=Order)
        async with self._opening:
            if not self._workshop:
                terms = json.decode(await self.post.read(TERMS), type=Terms)
                # No agent is paid on a machine that could not send its work back.
                await self.post.send(GREETING, b"")
                self._workshop = await in_thread(self._open, terms)
        if refusal := confinement.problem(self._workspace):
            raise refusal
        job = order.job
        if isinstance(job, AgentJob):
            await self._require_fit(job)
            return Order(replace(job, found=await self._found())) if job.role.tools else order
        if isinstance(job, CheckJob) and order.find:
            found = await self._found()
            if order.find not in found:
                raise Refusal(
                    f"It finds no {order.find} command at the base.", "Install the project's tools."
                )
            return Order(replace(job, check=replace(job.check, runners=found[order.find])))
        return order

    async def perform(self, order: Order, thread: str) -> str:
        """Gives the name of the letter that has the outcome."""
        log = self._folder / "logs" / f"{order.job.id}.log"
        log.unlink(missing_ok=True)
        writer = _Writer(self.post.send, self._worker, thread, log)
        work = asyncio.create_task(self._work(order))
        try:
            # On the same beat for every job, so that their letters share a push.
            while not (await asyncio.wait([work], timeout=-time.monotonic() % LETTER_INTERVAL))[0]:
                with suppress(Refusal):
                    await writer.write(None)
            return await writer.write(work.result())
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            log.unlink(missing_ok=True)

    async def close(self) -> None:
        await self.post.settle()
        if self._workshop:
            await in_thread(self._workshop.close)
        await in_thread(discard, self._folder)

    async def _require_fit(self, job: AgentJob) -> None:
        if (part := (job.executor.name, job.role.name)) not in self._fit:
            if problem := await in_thread(
                next, filter(None, preflight.of_worker(job, self._workspace)), None
            ):
                health.forget()
                raise problem
            self._fit.add(part)

    async def _work(self, order: Order) -> Worked | Checked:
        assert self._workshop
        if order.trial is None:
            began = time.monotonic()
            outcome = await self._workshop.perform(order.job)
            # The job is given up and not declined, because one that acts `once` may have acted.
            if full := disk_to_blame(outcome, [self._folder, Path(tempfile.gettempdir())], since=began):
                raise OSError(full)
            assert isinstance(outcome, Worked | Checked)
            return outcome
        try:
            await self._workshop.prepare(self._base, to_probe(order.trial, await self._found()))
        except Refusal as refusal:
            return Checked(passed=False, output=str(refusal))
        return Checked(passed=True)

    def _open(self, terms: Terms) -> Workshop:
        self._base, self._workspace = terms.base, terms.workspace
        self._store = store = Store.of(self._store.folder, self._folder / "mirror", terms.facts)
        (store.folder / "sealed").write_bytes(terms.sealed)
        # It stands for the user's repository, of which it has only what checkouts copy.
        self._files.mkdir(exist_ok=True)
        if terms.copies:
            store.unpack(terms.copies, self._files)
        return Workshop(self._folder, store, Repository(self._files), terms.workspace, home=self._home)

    async def _found(self) -> dict[str, tuple[Runner, ...]]:
        return await in_thread(lambda: self._commands)

    @cached_property
    def _commands(self) -> dict[str, tuple[Runner, ...]]:
        git = self._store.git
        paths = git.fields("ls-tree", "-r", "--name-only", self._base)

        def read(path: str) -> bytes:
            return git.attempt("cat-file", "blob", f"{self._base}:{path}").stdout

        return discover(paths, read, self._files, locks.find(paths, read))


class _Writer:
    """The letters about one attempt at a job. The first says who has it; a later one only goes with news."""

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
            letter = json.encode(Letter(self._worker, text, outcome))
            # A letter whose push fails still goes out with the next.
            self._sent = (self._sent or 0) + size
            await self._send(name, letter, [it.commit for it in made if it])
        return name

    def _unsent(self, *, final: bool) -> tuple[str, int]:
        if not self._log.exists():
            return "", 0
        with self._log.open("rb") as file:
            file.seek(self._sent or 0)
            return codecs.utf_8_decode(file.read(), "replace", final)
