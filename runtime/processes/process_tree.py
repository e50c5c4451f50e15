"""Finds and kills every process that a job started, including daemons.

A daemon leaves its parent, its group and its session, so none of those identifies it. Instead each command
gets a number, stored in two places that children inherit:

- An environment variable. It also covers a child that is born before the limit below is set.
- On Linux, the limit on file locks, which the kernel no longer enforces. It survives `env -i`, and servers
  that overwrite their environment with a process title.

macOS has no such limit, and hides the environment of its own programs, such as /bin/sh. So there, a process
also carries the number of the command whose process group it is in.

The reaper runs this file as a script, so it imports only the standard library.
"""

import os
import re
import resource
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

VARIABLE = "ORCHESTRATE_FAMILY"
BLOCK = 2**24
"""Each `orchestrate` process numbers its commands within one aligned block of this size."""
_RLIMIT_LOCKS = 10
_MARK = re.compile(VARIABLE.encode() + rb"=(\d+)")
_MAX_GUESSED_PIDS = 256
"""With more new process ids than this, listing /proc is quicker than trying each id."""
_PS = ("/bin/ps", "-xwwE", "-o", "pid=", "-o", "pgid=", "-o", "time=", "-o", "command=")

groups: dict[int, int] = {}
"""The number of each running command, by its process group. It stays empty on Linux."""


class _Row(NamedTuple):
    number: int
    cpu_time: bytes


def mark(pid: int, number: int) -> None:
    """Gives a group's leader its second mark. The caller has already put the number in the environment."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (number, resource.RLIM_INFINITY))
    else:
        groups[pid] = number


def members(numbers: range) -> list[int]:
    """Returns the ids of the processes that carry one of the numbers."""
    if sys.platform != "linux":
        return [pid for pid, row in _ps().items() if row.number in numbers]
    return _with_numbers(_list_pids(None), numbers)


def marked(ours: range) -> dict[int, int]:
    """Returns the number of every process that belongs to a job, of this run or another, by process id.

    If this process is itself part of a job, that job is left out.
    """
    if sys.platform == "linux":
        numbers = {pid: _number_of(pid, ours) for pid in _list_pids(None)}
    else:
        numbers = {pid: row.number for pid, row in _ps().items()}
    outer = numbers.get(os.getpid())
    return {pid: number for pid, number in numbers.items() if number >= BLOCK and number != outer}


def _number_of(pid: int, ours: range) -> int:
    """Reads a process's number on Linux. The result is below `BLOCK` if it has none.

    A limit that is not one of ours may be left over from an outer run, so the variable then goes first.
    """
    try:
        limit = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except OSError:
        return -1
    if limit in ours:
        return limit
    number = _number_in(_read(f"/proc/{pid}/environ"))
    return number if number >= 0 else limit


def end(numbers: range, since: int | None = None) -> None:
    """Kills the processes that carry these numbers. With `since`, only newer process ids are searched."""
    if sys.platform != "linux":
        _end_with_ps(numbers)
        return
    seen: set[int] = set()
    empty_rounds = 0
    # A process may fork and exit between being listed and being read, so one empty round proves nothing.
    while empty_rounds < 2:
        unseen = set(_list_pids(since)) - seen
        if not unseen:
            return
        seen |= unseen
        found = _with_numbers(unseen, numbers)
        empty_rounds = 0 if found else empty_rounds + 1
        _kill(found)


def _end_with_ps(numbers: range) -> None:
    """A listing is slow, so there is only one unless it finds something."""
    killed: set[int] = set()
    while found := set(members(numbers)) - killed:
        _kill(found)
        killed |= found
    for leader, number in groups.copy().items():
        if number in numbers:
            del groups[leader]


def _kill(pids: Iterable[int]) -> None:
    for pid in pids:
        signal_group(pid, signal.SIGKILL)
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def signal_group(leader: int, signal_number: signal.Signals) -> None:
    with suppress(OSError):
        os.killpg(leader, signal_number)


def cpu_times(pids: Iterable[int]) -> dict[int, bytes]:
    """Returns an opaque reading for each process, which changes whenever it uses CPU time."""
    if sys.platform != "linux":
        return {pid: row.cpu_time for pid, row in _ps().items() if pid in pids}
    readings: dict[int, bytes] = {}
    for pid in pids:
        # The command's name may hold spaces, so the fields are counted from its closing parenthesis.
        fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        readings[pid] = b" ".join(fields[11:15])  # utime, stime, cutime and cstime in proc(5)
    return readings


def _list_pids(since: int | None) -> Iterable[int]:
    """Lists process ids, including at least all that were issued after `since`. Some may have exited."""
    if since is not None:
        newest = _newest_pid()
        if since <= newest < since + _MAX_GUESSED_PIDS:
            return range(since + 1, newest + 1)
    return [int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()]


def _newest_pid() -> int:
    """Returns the last process id that the kernel issued, or 0 if it does not say."""
    try:
        return int(os.pread(_pid_counter(), 16, 0))
    except OSError:
        return 0


@cache
def _pid_counter() -> int:
    return os.open("/proc/sys/kernel/ns_last_pid", os.O_RDONLY)


def _with_numbers(pids: Iterable[int], numbers: range) -> list[int]:
    """Returns those of the processes that carry one of the numbers."""
    block_start = numbers.start // BLOCK * BLOCK
    ours = range(block_start, block_start + BLOCK)
    return [pid for pid in pids if _number_of(pid, ours) in numbers]


def _number_in(environment: bytes) -> int:
    found = _MARK.search(environment)
    return int(found[1]) if found else -1


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def _ps() -> dict[int, _Row]:
    """Lists the user's processes by their ids, on a system without /proc."""
    listing = subprocess.run(_PS, capture_output=True).stdout
    rows: dict[int, _Row] = {}
    for line in listing.splitlines():
        match line.split(maxsplit=3):
            case [pid, group, cpu_time, command] if pid.isdigit() and group.isdigit():
                rows[int(pid)] = _Row(groups.get(int(group), _number_in(command)), cpu_time)
            case _:
                pass
    return rows


if __name__ == "__main__":
    first, stop, *leaders = map(int, sys.argv[1:])
    for leader in leaders:
        signal_group(leader, signal.SIGKILL)
    end(range(first, stop))
