"""Combines concurrent calls into one, so that many jobs share a push, a fetch or a git process."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class CallBatcher(Generic[Item, Result]):
    """Runs one call at a time, in its own thread. Items that arrive meanwhile go into the next call."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Result]]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._worker: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Result:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return await future

    async def settle(self) -> None:
        """Waits until no call is running, including one whose callers were cancelled."""
        if self._worker:
            await asyncio.shield(self._worker)

    async def _drain(self) -> None:
        while True:
            batch = [(item, future) for item, future in self._waiting if not future.done()]
            if not batch:
                return
            self._waiting = []
            items = [item for item, _ in batch]
            call = asyncio.get_running_loop().run_in_executor(self._thread, self._work, items)
            await asyncio.wait([call])
            error = call.exception()
            for position, (_, future) in enumerate(batch):
                if future.done():
                    continue
                if error:
                    future.set_exception(error)
                else:
                    future.set_result(call.result()[position])
