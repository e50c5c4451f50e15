"""Turns the workers' updates into logs, placements and outcomes."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from msgspec import json

from ..model.jobs import Checked, Worked
from ..processes.log import Log
from .messages import UPDATE_INTERVAL, JobUpdate
from .transport import GitTransport


class JobUpdates:
    """The updates about one request."""

    def __init__(self, log: Path, placed: Callable[[str], None]) -> None:
        self.worker = ""
        self.outcomes: dict[str, Worked | Checked] = {}
        self._log, self._placed = Log(log), placed
        self._attempt = 0

    def add(self, name: str, update: JobUpdate) -> None:
        if update.outcome:
            self.outcomes[name] = update.outcome
        attempt = int(name.split(".")[1])
        if attempt < self._attempt:
            return  # From a worker that was given up for dead.
        with closing(self._log) as log:
            if attempt > self._attempt:
                moved = f"\n[The worker {self.worker} was lost. The job starts again on {update.worker}.]\n"
                log.write(moved if self.worker else "")
                self._attempt, self.worker = attempt, update.worker
                self._placed(update.worker)
            log.write(update.log)


class Inbox:
    def __init__(self, transport: GitTransport) -> None:
        self.threads: dict[str, JobUpdates] = {}
        self._transport = transport
        self._sorted = 0
        self._unread: dict[str, list[str]] = {}
        self._reading = asyncio.Lock()

    @contextmanager
    def following(self, request: str, log: Path, placed: Callable[[str], None]) -> Generator[JobUpdates]:
        log.unlink(missing_ok=True)  # After a resume, every update is read again.
        self.threads[request] = JobUpdates(log, placed)
        try:
            yield self.threads[request]
        finally:
            del self.threads[request]

    async def poll_forever(self) -> None:
        while True:
            await asyncio.sleep(UPDATE_INTERVAL / 2)
            if self.threads:
                await self.catch_up()

    async def catch_up(self, wanted: str | None = None) -> None:
        await self._transport.collect(wanted)
        async with self._reading:
            for name in list(islice(self._transport.received, self._sorted, None)):
                self._unread.setdefault(name.partition(".")[0], []).append(name)
                self._sorted += 1
            due = [
                (it, name) for request, it in self.threads.items() for name in self._unread.get(request, ())
            ]
            contents = await asyncio.gather(*(self._transport.read(name) for _, name in due))
            for (thread, name), content in zip(due, contents, strict=True):
                self._unread[name.partition(".")[0]].remove(name)
                thread.add(name, json.decode(content, type=JobUpdate))
