"""Finds and ends all that a job started, daemons included.

A daemon leaves its parent, group and session, so a job's processes carry a number, in two places that
children inherit: a variable, and on Linux the limit on file locks, which the kernel no longer enforces.
The limit outlasts `env -i` and servers that overwrite their environment with a title. The variable covers
a child that is born before the limit is set.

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

VARIABLE = "ORCHESTRATE_FAMILY"
BLOCK = 2**24
"""The numbers of one process's jobs start at a multiple of this, and stay below the next."""
_RLIMIT_LOCKS = 10
_MARK = re.compile(VARIABLE.encode() + rb"=(\d+)")
_NEARBY = 256


def mark(pid: int, number: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (number, resource.RLIM_INFINITY))


def members(numbers: range) -> list[int]:
    return _among(_born_since(None), numbers)


def marked(ours: range) -> dict[int, int]:
    """Every process that belongs to a job, of this run or another, with the job's number.

    If this process is itself inside a job, that job is left out.
    """
    if sys.platform == "linux":
        numbers = {pid: _number_of(pid, ours) for pid in _born_since(None)}
    else:
        numbers = {pid: _number_in(row) for pid, row in _ps().items()}
    outer = numbers.get(os.getpid())
    return {pid: number for pid, number in numbers.items() if number >= BLOCK and number != outer}


def _number_of(pid: int, ours: range) -> int:
    try:
        limit = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except OSError:
        return -1
    if limit in ours:
        return limit
    number = _number_in(_read(f"/proc/{pid}/environ"))
    return number if number >= 0 else limit


def end(numbers: range, since: int | None = None) -> None:
    """Kills the processes that carry these numbers. `since` spares a look at those older than that one."""
    seen: set[int] = set()
    calm_rounds = 0
    # A process may fork and exit between the listing and the look at it, so one calm round proves nothing.
    while calm_rounds < 2 and (fresh := set(_born_since(since)) - seen):
        seen |= fresh
        found = _among(fresh, numbers)
        calm_rounds = 0 if found else calm_rounds + 1
        for pid in found:
            signal_group(pid, signal.SIGKILL)
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def signal_group(leader: int, sent: signal.Signals) -> None:
    with suppress(OSError):
        os.killpg(leader, sent)


def cpu_times(pids: Iterable[int]) -> dict[int, bytes]:
    """A reading for each process that changes whenever it uses the processor."""
    if sys.platform != "linux":
        return {pid: row.split()[0] for pid, row in _ps().items() if pid in pids}
    stats = {pid: _read(f"/proc/{pid}/stat").rpartition(b")")[2].split() for pid in pids}
    return {pid: b" ".join(fields[11:15]) for pid, fields in stats.items()}


def _born_since(pid: int | None) -> Iterable[int]:
    if sys.platform != "linux":
        return _ps()
    if pid is not None and pid <= (newest := _newest_pid()) < pid + _NEARBY:
        return range(pid + 1, newest + 1)
    return (int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit())


def _newest_pid() -> int:
    """0 on a kernel that does not tell."""
    try:
        return int(os.pread(_pid_counter(), 16, 0))
    except OSError:
        return 0


@cache
def _pid_counter() -> int:
    return os.open("/proc/sys/kernel/ns_last_pid", os.O_RDONLY)


def _among(pids: Iterable[int], numbers: range) -> list[int]:
    if sys.platform != "linux":
        return [pid for pid, row in _ps().items() if pid in pids and _number_in(row) in numbers]
    return [pid for pid in pids if _carries(pid, numbers)]


def _carries(pid: int, numbers: range) -> bool:
    try:
        limit = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except OSError:
        return False
    if limit // BLOCK == numbers.start // BLOCK:  # One of this run's jobs, so the limit is set.
        return limit in numbers
    return _number_in(_read(f"/proc/{pid}/environ")) in numbers


def _number_in(environment: bytes) -> int:
    found = _MARK.search(environment)
    return int(found[1]) if found else -1


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def _ps() -> dict[int, bytes]:
    """Where there is no /proc: each process's CPU time, command and environment."""
    listing = subprocess.run(["ps", "-xwwE", "-o", "pid=,time=,command="], capture_output=True).stdout
    rows = (line.strip().partition(b" ") for line in listing.splitlines())
    return {int(pid): rest for pid, _, rest in rows if pid.isdigit()}


if __name__ == "__main__":
    end(range(int(sys.argv[1]), int(sys.argv[2])))
