"""A process that outlives this one, however this one dies, only to end the jobs that are left."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache

from . import process_tree

taken: ContextVar[set[int] | None] = ContextVar("taken", default=None)
"""Where set, it collects the marks that the current task takes."""


def next_number() -> int:
    """A mark for one job's processes, which the reaper already watches over."""
    number = next(_guardian()[1])
    if (collected := taken.get()) is not None:
        collected.add(number)
    return number


@cache
def numbers() -> range:
    """All the marks of this process's jobs."""
    first = (int.from_bytes(os.urandom(5)) % 2**38 + 1) * process_tree.BLOCK
    return range(first, first + process_tree.BLOCK)


@cache
def _guardian() -> tuple[subprocess.Popen[bytes], Iterator[int]]:
    sweep = [sys.executable, "-I", "-S", process_tree.__file__, str(numbers().start), str(numbers().stop)]
    # Nothing is ever written: `read` returns when the kernel closes this process's end of the pipe.
    process = subprocess.Popen(
        ["/bin/sh", "-c", 'read _; exec "$@"', "teamwright-guardian", *sweep],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
    )
    return process, iter(numbers())
