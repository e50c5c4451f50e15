"""Reuses checkouts, so that a job has to write only the files that differ from the last job's."""

from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager

from ..processes.threads import in_thread
from . import disk
from .checkout import Checkout


class Pool:
    def __init__(self, make: Callable[[], Checkout]) -> None:
        self._make = make
        self._idle: list[Checkout] = []

    @asynccontextmanager
    async def at(self, commit: str) -> AsyncGenerator[Checkout]:
        """Lends out a checkout that is reset to the commit."""
        checkout = await self._take(commit)
        try:
            yield checkout
        finally:
            self._idle.append(checkout)

    async def _take(self, commit: str) -> Checkout:
        while self._idle:
            checkout = self._idle.pop()
            try:
                await in_thread(checkout.reset, commit)
            except OSError:
                # The last job damaged this checkout. Any other cause will show again in a new one.
                await in_thread(disk.discard, checkout.folder)
            else:
                return checkout
        checkout = self._make()
        await in_thread(checkout.reset, commit)
        return checkout
