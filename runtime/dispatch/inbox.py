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

    def __init__(self, log: Path, on_placed: Callable[[str], None]) -> None:
        self.worker = ""
        self.outcomes: dict[str, Worked | Checked] = {}
        self._log = Log(log)
        self._on_placed = on_placed
        self._attempt = 0

    def add(self, name: str, update: JobUpdate) -> None:
        if update.outcome:
            self.outcomes[name] = update.outcome
        attempt = int(name.split(".")[1])
        if attempt < self._attempt:
            return  # The update is from a worker that was already taken for dead.
        with closing(self._log) as log:
            if attempt > self._attempt:
                if self.worker:
                    log.write(
                        f"\n[The worker {self.worker} was lost. The job starts again on {update.worker}.]\n"
                    )
                self._attempt, self.worker = attempt, update.worker
                self._on_placed(update.worker)
            log.write(update.log)


class Inbox:
    def __init__(self, transport: GitTransport) -> None:
        self.followed: dict[str, JobUpdates] = {}
        """The requests whose outcomes are awaited, by name."""
        self._transport = transport
        self._indexed_count = 0
        self._unread: dict[str, list[str]] = {}
        self._reading = asyncio.Lock()

    @contextmanager
    def following(self, request: str, log: Path, on_placed: Callable[[str], None]) -> Generator[JobUpdates]:
        log.unlink(missing_ok=True)  # After a resume, every update is read again.
        self.followed[request] = JobUpdates(log, on_placed)
        try:
            yield self.followed[request]
        finally:
            del self.followed[request]

    async def poll_forever(self) -> None:
        while True:
            await asyncio.sleep(UPDATE_INTERVAL / 2)
            if self.followed:
                await self.catch_up()

    async def catch_up(self, wanted: str | None = None) -> None:
        """Fetches, unless the wanted update is here, and applies the new updates of followed requests."""
        await self._transport.collect(wanted)
        async with self._reading:
            for name in list(islice(self._transport.received, self._indexed_count, None)):
                self._unread.setdefault(name.partition(".")[0], []).append(name)
                self._indexed_count += 1
            due: list[tuple[JobUpdates, str]] = []
            for request, updates in self.followed.items():
                for name in self._unread.get(request, ()):
                    due.append((updates, name))
            contents = await asyncio.gather(*(self._transport.read(name) for _, name in due))
            for (updates, name), content in zip(due, contents, strict=True):
                self._unread[name.partition(".")[0]].remove(name)
                updates.add(name, json.decode(content, type=JobUpdate))
