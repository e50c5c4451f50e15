"""Lets many callers share one slow call."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class CallBatcher(Generic[Item, Result]):
    """One call at a time, in a thread of its own. All that arrives meanwhile goes into the next."""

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
        """Until no call is under way, not even one whose callers have left."""
        if self._worker:
            await asyncio.shield(self._worker)

    async def _drain(self) -> None:
        while taken := [(item, future) for item, future in self._waiting if not future.done()]:
            self._waiting = []
            items = [item for item, _ in taken]
            call = asyncio.get_running_loop().run_in_executor(self._thread, self._work, items)
            await asyncio.wait([call])
            error = call.exception()
            for place, (_, future) in enumerate(taken):
                if future.done():
                    continue
                if error:
                    future.set_exception(error)
                else:
                    future.set_result(call.result()[place])
