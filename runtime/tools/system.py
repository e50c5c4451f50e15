"""The `system` set. It shows no process's arguments or environment, where secrets are often found."""

import platform
from contextlib import suppress
from datetime import UTC, datetime

import psutil

from .tool import ToolUse

_MOST_PROCESSES = 100


def describe_system(_: ToolUse) -> str:
    """This machine's system, load, memory and disks."""
    memory, load = psutil.virtual_memory(), ", ".join(f"{each:.2f}" for each in psutil.getloadavg())
    lines = [
        f"System: {platform.platform()}, up since {_time(psutil.boot_time())}",
        f"Processors: {psutil.cpu_count()}, with a load of {load} over 1, 5 and 15 minutes",
        f"Memory: {_size(memory.available)} available of {_size(memory.total)}",
    ]
    for mount in dict.fromkeys(["/", *(disk.mountpoint for disk in psutil.disk_partitions())]):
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
                size, seconds = process.memory_info().rss, sum(process.cpu_times()[:2])
                who = f"{process.pid} {process.name()} ({process.username()}, {process.status()})"
                use = f"{_size(size)}, {seconds:.0f} s of CPU since {_time(process.create_time())}"
                rows.append((size, f"{who}: {use}"))
    shown = [row for _, row in sorted(rows, reverse=True)[:_MOST_PROCESSES]]
    return "\n".join([*shown, f"[{len(shown)} of {len(rows)} processes.]"])


def list_ports(_: ToolUse) -> str:
    """The TCP ports that processes listen on, of those processes that this user may look at."""
    rows: set[tuple[int, str]] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            for link in process.net_connections("tcp"):
                if link.status == psutil.CONN_LISTEN and link.laddr:
                    host, port = link.laddr
                    rows.add((port, f"{port} on {host}: {process.pid} {process.name()}"))
    return "\n".join(row for _, row in sorted(rows)) or "None was found."


def _size(size: int) -> str:
    return f"{size / 10**6:,.0f} MB"


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
