"""The `system` tool set: describes this machine, its processes and its ports.

It shows no process's arguments or environment, because those often contain secrets.
"""

import platform
from contextlib import suppress
from datetime import UTC, datetime

import psutil

from .tool import ToolUse

_MAX_PROCESSES = 100


def describe_system(_: ToolUse) -> str:
    """This machine's system, load, memory and disks."""
    memory = psutil.virtual_memory()
    load = ", ".join(f"{average:.2f}" for average in psutil.getloadavg())
    lines = [
        f"System: {platform.platform()}, up since {_time(psutil.boot_time())}",
        f"Processors: {psutil.cpu_count()}, with a load of {load} over 1, 5 and 15 minutes",
        f"Memory: {_size(memory.available)} available of {_size(memory.total)}",
    ]
    mounts = [disk.mountpoint for disk in psutil.disk_partitions()]
    for mount in dict.fromkeys(["/", *mounts]):
        with suppress(OSError):
            usage = psutil.disk_usage(mount)
            lines.append(f"Disk {mount}: {_size(usage.free)} free of {_size(usage.total)}")
    return "\n".join(lines)


def list_processes(_: ToolUse, name: str = "") -> str:
    """The running processes whose names contain `name`, the largest first."""
    rows: list[tuple[int, str]] = []
    for process in psutil.process_iter():
        with suppress(psutil.Error), process.oneshot():
            if name.lower() in process.name().lower():
                size = process.memory_info().rss
                times = process.cpu_times()
                seconds = times.user + times.system
                who = f"{process.pid} {process.name()} ({process.username()}, {process.status()})"
                use = f"{_size(size)}, {seconds:.0f} s of CPU since {_time(process.create_time())}"
                rows.append((size, f"{who}: {use}"))
    shown = [row for _, row in sorted(rows, reverse=True)[:_MAX_PROCESSES]]
    return "\n".join([*shown, f"[{len(shown)} of {len(rows)} processes.]"])


def list_ports(_: ToolUse) -> str:
    """The TCP ports that processes listen on, of those processes that this user may look at."""
    rows: set[tuple[int, str]] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            for connection in process.net_connections("tcp"):
                if connection.status == psutil.CONN_LISTEN and connection.laddr:
                    host, port = connection.laddr
                    rows.add((port, f"{port} on {host}: {process.pid} {process.name()}"))
    return "\n".join(row for _, row in sorted(rows)) or "None was found."


def _size(size: int) -> str:
    return f"{size / 10**6:,.0f} MB"


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
