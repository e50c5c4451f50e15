"""An agent CLI makes or migrates its database as it starts, and copies that do so at once can crash."""

import asyncio
from contextlib import suppress
from functools import cache

LONGEST = 30
"""Seconds for which the first copy can hold up the others."""


class FirstStart:
    def __init__(self) -> None:
        self.over = asyncio.Event()
        self._has_begun = False

    async def wait_unless_first(self) -> None:
        if self._has_begun:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.over.wait(), LONGEST)
        self._has_begun = True


@cache
def first_start(kind: str) -> FirstStart:
    return FirstStart()
