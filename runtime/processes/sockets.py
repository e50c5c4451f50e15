"""Reads which sockets listen on this machine, what has connected to them, and who holds each."""

import os
import socket
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import psutil
from msgspec import Struct

from . import tcp_sockets

_UDP_UNCONNECTED, _UNIX_ACCEPTS, _UNIX_DATAGRAM = "07", "00010000", "0002"

SocketId = Hashable
"""On Linux this is the socket's inode, which is 0 once the socket is closed."""


class Address(NamedTuple):
    """Where a socket listens. It has no host, because `localhost` can mean 127.0.0.1, ::1 or a wildcard."""

    kind: Literal["TCP", "UDP", "Unix"]
    port: int = 0
    path: str = ""

    def __str__(self) -> str:
        return f"the socket {self.path}" if self.path else f"{self.kind} port {self.port}"


class SocketTable(Struct):
    listeners: dict[SocketId, Address] = {}
    connections: dict[tuple[int, int], SocketId] = {}
    """Each end of a local TCP connection, by its own port and its peer's. A closed one stays for a minute."""


class Counts(NamedTuple):
    """The machine's totals of TCP connections. A reset one leaves the table at once, but counts here."""

    accepted: int
    reset: int


def read_table(job_pids: Iterable[int]) -> SocketTable:
    """Only Linux shows all sockets. Elsewhere, the table has the listeners of the given processes."""
    if sys.platform != "linux":
        table = SocketTable()
        for pid in job_pids:
            table.listeners.update(_listeners_of(pid))
        return table
    table = SocketTable()
    for tcp in tcp_sockets.read():
        if tcp.is_listening:
            table.listeners[tcp.inode] = Address("TCP", tcp.port)
        elif tcp.is_local:
            table.connections[tcp.port, tcp.peer_port] = tcp.inode
    # proc_net(5) describes the columns of these files.
    for row in _proc_net_rows("udp", "udp6"):
        if row[3] == _UDP_UNCONNECTED:
            table.listeners[int(row[9])] = Address("UDP", int(row[1].partition(":")[2], 16))
    for row in _proc_net_rows("unix"):
        if len(row) > 7 and (row[3] == _UNIX_ACCEPTS or row[4] == _UNIX_DATAGRAM):
            table.listeners[int(row[6])] = Address("Unix", path=" ".join(row[7:]))
    return table


def read_counts() -> Counts | None:
    """Returns None if the system does not report them."""
    rows = [row for row in _proc_net_rows("snmp") if row[0] == "Tcp:"]
    if len(rows) != 2:
        return None
    names, numbers = rows
    counts = dict(zip(names, numbers, strict=True))
    return Counts(int(counts["PassiveOpens"]), int(counts["EstabResets"]))


def held_by(pid: int) -> Iterator[SocketId]:
    """Yields the sockets that a process has open."""
    if sys.platform != "linux":
        yield from _listeners_of(pid)
        return
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as entries:
        for entry in entries:
            with suppress(OSError):
                target = os.readlink(entry.path)  # noqa: PTH115
                if target.startswith("socket:["):
                    yield int(target[8:-1])


@cache
def automatic_ports() -> range:
    """Returns the range from which the system picks when a program asks for port 0."""
    try:
        first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    except OSError:
        first, last = 49152, 65535
    return range(first, last + 1)


def _proc_net_rows(*names: str) -> Iterator[list[str]]:
    if sys.platform != "linux":
        return
    for name in names:
        with suppress(FileNotFoundError):  # A kernel without IPv6 has no udp6.
            lines = Path("/proc/net", name).read_text(errors="replace").split("\n")
            yield from (line.split() for line in lines[1:] if line.strip())


def _listeners_of(pid: int) -> dict[SocketId, Address]:
    try:
        found = psutil.Process(pid).net_connections("all")
    except psutil.Error:
        return {}
    addresses: list[Address] = []
    for connection in found:
        if isinstance(connection.laddr, str):
            if connection.laddr:
                addresses.append(Address("Unix", path=connection.laddr))
        elif connection.laddr and connection.status == psutil.CONN_LISTEN:
            addresses.append(Address("TCP", connection.laddr[1]))
        elif connection.laddr and connection.type == socket.SOCK_DGRAM and not connection.raddr:
            addresses.append(Address("UDP", connection.laddr[1]))
    return {(pid, address): address for address in addresses}
