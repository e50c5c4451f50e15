"""Reads which sockets listen on this machine, what has connected to them, and which job holds each."""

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
"""On Linux the inode, which is 0 once the socket is closed."""


class Address(NamedTuple):
    """Hosts are left out, because `localhost` leads to 127.0.0.1, to ::1 and to a wildcard alike."""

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
    """Of the machine's TCP connections. One that is reset leaves the table at once, but shows here."""

    accepted: int
    reset: int


def read_table(job_pids: Iterable[int]) -> SocketTable:
    """Only Linux shows all sockets. Elsewhere, the table has the listeners of the given processes."""
    if sys.platform != "linux":
        return SocketTable({key: address for pid in job_pids for key, address in _listeners_of(pid).items()})
    table = SocketTable()
    for each in tcp_sockets.read():
        if each.is_listening:
            table.listeners[each.inode] = Address("TCP", each.port)
        elif each.is_local:
            table.connections[each.port, each.peer_port] = each.inode
    for row in _rows("udp", "udp6"):
        if row[3] == _UDP_UNCONNECTED:
            table.listeners[int(row[9])] = Address("UDP", int(row[1].partition(":")[2], 16))
    for row in _rows("unix"):
        if len(row) > 7 and (row[3] == _UNIX_ACCEPTS or row[4] == _UNIX_DATAGRAM):
            table.listeners[int(row[6])] = Address("Unix", path=" ".join(row[7:]))
    return table


def read_counts() -> Counts | None:
    """None where the system does not tell."""
    rows = [row for row in _rows("snmp") if row[0] == "Tcp:"]
    if len(rows) != 2:
        return None
    counts = dict(zip(*rows, strict=True))
    return Counts(int(counts["PassiveOpens"]), int(counts["EstabResets"]))


def held_by(pid: int) -> Iterator[SocketId]:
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
    """Those from which the system picks when a program asks for port 0."""
    try:
        first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    except OSError:
        first, last = 49152, 65535
    return range(first, last + 1)


def _rows(*names: str) -> Iterator[list[str]]:
    if sys.platform != "linux":
        return
    for name in names:
        with suppress(FileNotFoundError):  # A kernel without IPv6.
            lines = Path("/proc/net", name).read_text(errors="replace").split("\n")
            yield from (line.split() for line in lines[1:] if line.strip())


def _listeners_of(pid: int) -> dict[SocketId, Address]:
    try:
        found = psutil.Process(pid).net_connections("all")
    except psutil.Error:
        return {}
    addresses: list[Address] = []
    for each in found:
        if isinstance(each.laddr, str):
            addresses += [Address("Unix", path=each.laddr)] if each.laddr else []
        elif each.laddr and each.status == psutil.CONN_LISTEN:
            addresses.append(Address("TCP", each.laddr[1]))
        elif each.laddr and each.type == socket.SOCK_DGRAM and not each.raddr:
            addresses.append(Address("UDP", each.laddr[1]))
    return {(pid, address): address for address in addresses}
