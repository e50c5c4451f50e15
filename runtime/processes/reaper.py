"""Issues the numbers that mark jobs' processes, and starts the reaper, which kills them if we die."""

import os
import subprocess
import sys
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from itertools import count

from . import process_tree

taken: ContextVar[set[int] | None] = ContextVar("taken", default=None)
"""If this is set, it collects the numbers that the current task is issued."""

_issued = count()


def next_number() -> int:
    """Returns a new number for one command. The reaper is running by then, so no command escapes it."""
    _start_reaper()
    number = numbers()[next(_issued)]
    collected = taken.get()
    if collected is not None:
        collected.add(number)
    return number


def report_groups() -> None:
    """Tells the reaper which process groups are running, where it could not find them all by itself."""
    if sys.platform == "linux":
        return
    pipe = _start_reaper().stdin
    assert pipe
    line = " ".join(map(str, process_tree.groups.copy()))
    with suppress(BrokenPipeError):
        os.write(pipe.fileno(), f"{line}\n".encode())


@cache
def numbers() -> range:
    """Returns this process's block of numbers. It is random, so that concurrent runs do not share one."""
    first = (int.from_bytes(os.urandom(5)) % 2**38 + 1) * process_tree.BLOCK
    return range(first, first + process_tree.BLOCK)


@cache
def _start_reaper() -> subprocess.Popen[bytes]:
    """The cache keeps the process object alive, and with it our end of the pipe."""
    sweep = [sys.executable, "-I", "-S", process_tree.__file__, str(numbers().start), str(numbers().stop)]
    # The loop ends when the kernel closes this process's end of the pipe. The last line has the groups.
    script = 'groups=; while read -r line; do groups=$line; done; exec "$@" $groups'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "teamwright-guardian", *sweep],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
    )
