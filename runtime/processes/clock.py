"""A clock for time limits, which stands still while this process is suspended.

After Ctrl-Z or SIGSTOP the jobs keep running, but nothing reads their output or sees them end. That time must
not count against them. A process is not told of SIGSTOP, so a thread reads the system's clock often, and a
long gap between two readings counts as a suspension.
"""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import cache

_TICK_SECONDS = 0.1
_MAX_GAP_SECONDS = 0.5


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
            if gap > _MAX_GAP_SECONDS:
                self.suspended += gap
            self._last_reading = reading
            return reading - self.suspended

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.now()


@cache
def _clock() -> _Clock:
    return _Clock()


def now() -> float:
    """Like `time.monotonic`, without the time spent suspended."""
    return _clock().now()


def suspended() -> float:
    """Returns how many seconds this process has been suspended so far."""
    _clock().now()  # A new reading notices a suspension that has only just ended.
    return _clock().suspended


async def sleep(seconds: float) -> None:
    """Like `asyncio.sleep`, but time spent suspended does not count."""
    deadline = now() + seconds
    while (remaining := deadline - now()) > 0:
        await asyncio.sleep(remaining)


@asynccontextmanager
async def timeout(seconds: float) -> AsyncGenerator[None]:
    """Like `asyncio.timeout`, but time spent suspended does not count."""
    async with asyncio.timeout(None) as limit:

        async def expire() -> None:
            await sleep(seconds)
            limit.reschedule(0)

        timer = asyncio.create_task(expire())
        try:
            yield
        finally:
            timer.cancel()
