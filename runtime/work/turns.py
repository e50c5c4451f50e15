"""Lets checks run side by side, or one alone."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager


class Turns:
    """First come, first served, so that a check which has to be alone is not passed over for ever."""

    def __init__(self) -> None:
        self._queue: dict[asyncio.Event, bool] = {}
        """Those that run and then those that wait, each with whether it has to be alone."""

    def must_wait(self, *, alone: bool) -> bool:
        return bool(self._queue) if alone else any(self._queue.values())

    @asynccontextmanager
    async def take(self, *, alone: bool) -> AsyncGenerator[None]:
        admitted = asyncio.Event()
        self._queue[admitted] = alone
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            del self._queue[admitted]
            self._admit()

    def _admit(self) -> None:
        for position, (admitted, alone) in enumerate(self._queue.items()):
            if position == 0 or not alone:
                admitted.set()
            if alone:
                return
