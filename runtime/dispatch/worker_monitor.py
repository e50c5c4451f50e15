"""Reports why a dispatched run stands still. Temporal itself lets a job wait for a worker for ever."""

import asyncio
import time
from collections.abc import Callable

from ...compiler.errors import UserError
from .inbox import Inbox
from .messages import activity_id, mismatch, version
from .server import TemporalServer
from .transport import GitTransport

ROLL_CALL_SECONDS = 10
_NO_REPORTS_YET = (
    "No worker has reported on this run's jobs yet. They may be busy with other runs, or with fetching its "
    "history. If one has died, its jobs move on after `worker_timeout`."
)


class Declined(UserError):
    def __init__(self, worker: str, why: str) -> None:
        super().__init__(
            f"The worker {worker} cannot serve this run. {why}", "Put that right on the worker, or stop it."
        )


class WorkerMonitor:
    def __init__(self, run: str, server: TemporalServer, transport: GitTransport, inbox: Inbox) -> None:
        self._run = run
        self._server = server
        self._transport = transport
        self._inbox = inbox
        self._runtime = server.runtime
        self._roll_call_seconds = min(ROLL_CALL_SECONDS, self._runtime.patience)
        self._is_unserved = False
        self._overdue: set[str] = set()
        """The requests that were already waiting before the latest roll call."""

    async def require_worker(self) -> None:
        answer = await self._server.roll_call(self._roll_call_seconds)
        if not answer:
            raise self._no_worker()
        if answer["version"] != version():
            raise Declined(answer["worker"], mismatch(answer["version"], version()))

    async def raise_if_no_workers(self) -> None:
        """Raises once jobs have had no worker for longer than the runtime's `patience`."""
        served = time.monotonic()
        while True:
            requests = set(self._inbox.followed)
            await asyncio.sleep(self._roll_call_seconds / 2)
            if await self._is_served():
                served = time.monotonic()
                self._is_unserved = False
                self._overdue = requests
            elif self._is_unserved and time.monotonic() - served > self._runtime.patience:
                raise self._no_worker()
            else:
                self._is_unserved = True

    async def report_stalls(self, report: Callable[[str], None]) -> None:
        """Reports each new reason for a wait, and an empty string when the wait is over."""
        reported = ""
        while True:
            await asyncio.sleep(0.25)
            trouble = self._server.trouble or self._transport.trouble or self._worker_trouble()
            if trouble != reported:
                reported = trouble
                report(trouble)

    def _worker_trouble(self) -> str:
        if self._is_unserved:
            return str(self._no_worker())
        followed = self._inbox.followed
        none_has_ended = self._overdue and self._overdue <= followed.keys()
        if none_has_ended and not any(updates.worker for updates in followed.values()):
            return _NO_REPORTS_YET
        return ""

    async def _is_served(self) -> bool:
        if not self._inbox.followed or await self._server.roll_call(self._roll_call_seconds / 2):
            return True
        # A worker that is shutting down answers no roll call, but may still be running our jobs.
        for request in list(self._inbox.followed):
            if await self._server.is_running(activity_id(self._run, request)):
                return True
        return False

    def _no_worker(self) -> UserError:
        runtime = self._runtime
        return UserError(
            f"No worker serves the task queue `{runtime.task_queue}` at {runtime.address}.",
            f"Start one: ORCHESTRATE_EXECUTE_LIVE=1 orchestrate worker --dispatch {runtime.name}",
        )
