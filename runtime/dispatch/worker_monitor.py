"""Temporal lets a job wait for a worker without end, and without a word. This says why a run stands still."""

import asyncio
import time
from collections.abc import Callable

from ...compiler.errors import UserError
from .inbox import Inbox
from .messages import activity_id, mismatch, version
from .server import TemporalServer
from .transport import GitTransport

ROLL_CALL_SECONDS = 10
_UNHEARD = (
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
        self._run, self._server, self._transport, self._inbox = run, server, transport, inbox
        self._runtime = server.runtime
        self._seconds = min(ROLL_CALL_SECONDS, self._runtime.patience)
        self._is_unserved = False
        self._overdue: set[str] = set()
        """The orders that were out before the latest roll call."""

    async def require_worker(self) -> None:
        if not (answer := await self._server.roll_call(self._seconds)):
            raise self._no_worker()
        if answer["version"] != version():
            raise Declined(answer["worker"], mismatch(answer["version"], version()))

    async def raise_if_no_workers(self) -> None:
        """Raises once jobs have had no worker for longer than the runtime's `patience`."""
        served = time.monotonic()
        while True:
            orders = set(self._inbox.threads)
            await asyncio.sleep(self._seconds / 2)
            if await self._is_served():
                served, self._is_unserved, self._overdue = time.monotonic(), False, orders
            elif self._is_unserved and time.monotonic() - served > self._runtime.patience:
                raise self._no_worker()
            else:
                self._is_unserved = True

    async def report_stalls(self, tell: Callable[[str], None]) -> None:
        """Each new cause of a wait, and an empty one when the wait is over."""
        told = ""
        while True:
            await asyncio.sleep(0.25)
            if (trouble := self._server.trouble or self._transport.trouble or self._trouble()) != told:
                tell(told := trouble)

    def _trouble(self) -> str:
        if self._is_unserved:
            return str(self._no_worker())
        threads = self._inbox.threads
        is_still = self._overdue and self._overdue <= threads.keys()
        return _UNHEARD if is_still and not any(it.worker for it in threads.values()) else ""

    async def _is_served(self) -> bool:
        if not self._inbox.threads or await self._server.roll_call(self._seconds / 2):
            return True
        # A worker that drains answers no roll call, but may still be busy with our jobs.
        for request in list(self._inbox.threads):
            if await self._server.is_at_work(activity_id(self._run, request)):
                return True
        return False

    def _no_worker(self) -> UserError:
        runtime = self._runtime
        return UserError(
            f"No worker serves the task queue `{runtime.task_queue}` at {runtime.address}.",
            f"Start one: ORCHESTRATE_EXECUTE_LIVE=1 orchestrate worker --dispatch {runtime.name}",
        )
