"""Runs blocking disk and git work outside the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


async def in_thread(work: Callable[[*Args], Result], *args: *Args) -> Result:
    """Like `asyncio.to_thread`, but a cancelled caller waits until the thread has finished.

    A thread cannot be stopped, and it must not go on writing in a checkout that the next job already has.
    """
    future = asyncio.get_running_loop().run_in_executor(None, work, *args)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()  # asyncio prints an exception that is never retrieved.
        raise
