"""Reuses checkouts, so that a job has to write only the files that differ from the last job's."""

from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from ..processes.threads import in_thread
from . import disk
from .checkout import Checkout

MOST_RESERVED = 8
"""How many idle checkouts may be kept for the jobs that will ask for them. Each costs disk and a setup."""


class Pool:
    def __init__(
        self, make: Callable[[Path | None], Checkout], is_reserved: Callable[[Path], bool] = lambda _: False
    ) -> None:
        """`make` returns a checkout in the given folder, or else in a new one."""
        self._make = make
        self._is_reserved = is_reserved
        self._idle: list[Checkout] = []
        self._folders: set[Path] = set()

    @asynccontextmanager
    async def at(self, commit: str, wanted: Path | None = None) -> AsyncGenerator[Checkout]:
        """Lends out a checkout that is reset to the commit: in the `wanted` folder, unless a job has that."""
        checkout = await self._take(commit, wanted)
        try:
            yield checkout
        finally:
            self._idle.append(checkout)

    async def _take(self, commit: str, wanted: Path | None) -> Checkout:
        if wanted and wanted not in self._folders:
            # An earlier process had this folder.
            return await self._new(commit, wanted)
        while checkout := self._choose(wanted):
            self._idle.remove(checkout)
            try:
                await in_thread(checkout.reset, commit)
            except OSError:
                # The last job damaged this checkout. Any other cause will show again in a new one.
                await in_thread(disk.discard, checkout.folder)
            else:
                return checkout
        return await self._new(commit, None)

    def _choose(self, wanted: Path | None) -> Checkout | None:
        for checkout in self._idle:
            if checkout.folder == wanted:
                return checkout
        for checkout in reversed(self._idle):
            if not self._is_reserved(checkout.folder):
                return checkout
        return self._idle[0] if len(self._idle) > MOST_RESERVED else None

    async def _new(self, commit: str, folder: Path | None) -> Checkout:
        checkout = self._make(folder)
        self._folders.add(checkout.folder)
        await in_thread(checkout.reset, commit)
        return checkout
