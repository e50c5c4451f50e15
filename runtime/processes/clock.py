"""A clock for time limits, which stands still while this process is suspended.

After Ctrl-Z or SIGSTOP, jobs go on, but nobody reads their output or sees them end. That time must not
count against them. A process gets no notice of SIGSTOP, so a thread reads the system's clock often, and a
long gap between two readings is taken for a suspension.
"""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import cache

_TICK = 0.1
_LONGEST_GAP = 0.5


class _Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_reading = time.monotonic()
        self.suspended = 0.0
        threading.Thread(target=self._tick, name="clock", daemon=True).start()

    def now(self) -> float:
        with self._lock:
            reading = time.monotonic()
            gap = reading - self._last_reading
            if gap > _LONGEST_GAP:
                self.suspended += gap
            self._last_reading = reading
            return reading - self.suspended

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK)
            self.now()


@cache
def _clock() -> _Clock:
    return _Clock()


def now() -> float:
    """Like `time.monotonic`, without the time spent suspended."""
    return _clock().now()


def suspended() -> float:
    """How many seconds this process has been suspended so far."""
    now()
    return _clock().suspended


async def sleep(seconds: float) -> None:
    deadline = now() + seconds
    while (left := deadline - now()) > 0:
        await asyncio.sleep(left)


@asynccontextmanager
async def timeout(seconds: float) -> AsyncGenerator[None]:
    """Like `asyncio.timeout`, by this clock."""
    async with asyncio.timeout(None) as limit:

        async def expire() -> None:
            await sleep(seconds)
            limit.reschedule(0)

        timer = asyncio.create_task(expire())
        try:
            yield
        finally:
            timer.cancel()
