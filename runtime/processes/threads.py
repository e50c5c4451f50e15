"""Runs disk and git work beside the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


async def in_thread(work: Callable[[*Args], Result], *args: *Args) -> Result:
    """A thread cannot be stopped, so a cancelled caller waits for it: then its folder is free for others."""
    future = asyncio.get_running_loop().run_in_executor(None, work, *args)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()  # Read, so that asyncio does not print it.
        raise
