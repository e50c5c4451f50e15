"""Lists the TCP sockets of a Linux machine.

Reading /proc/net/tcp takes several milliseconds even if it is empty, and the kernel's sock_diag(7) interface
is about twenty times faster. That matters because listeners.py samples less often when a sample is slow, and
then misses more short-lived servers. /proc is the fallback for kernels without sock_diag.
"""

import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_AF_NETLINK, _NETLINK_SOCK_DIAG = 16, 4
_SOCK_DIAG_BY_FAMILY, _NLMSG_DONE, _NLMSG_ERROR = 20, 3, 2
_DUMP_REQUEST = 0x301
_ALL_STATES, _LISTEN = 0xFFF, 10
_HEADER = struct.Struct("=IHH8x")
"""struct nlmsghdr: length, type and flags."""
_REQUEST = struct.Struct("=BB2xI48x")
"""struct inet_diag_req_v2: family, protocol and states."""
_REPLY = struct.Struct("=xB2x2s2s16s16s28xI")
"""struct inet_diag_msg: state, port, peer's port, host, peer's host and inode."""
_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"


class TcpSocket(NamedTuple):
    is_listening: bool
    port: int
    peer_port: int
    is_local: bool
    """Whether its peer is on this machine."""
    inode: int


def read() -> list[TcpSocket]:
    try:
        return [*from_sock_diag(socket.AF_INET), *from_sock_diag(socket.AF_INET6)]
    except OSError:
        return list(from_proc())


def from_sock_diag(family: int) -> Iterator[TcpSocket]:
    request = _REQUEST.pack(family, socket.IPPROTO_TCP, _ALL_STATES)
    with socket.socket(_AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(_HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _DUMP_REQUEST) + request)
        while True:
            data, offset = kernel.recv(65536), 0
            while offset < len(data):
                length, kind, _ = _HEADER.unpack_from(data, offset)
                body = offset + _HEADER.size
                if kind in (_NLMSG_DONE, _NLMSG_ERROR):
                    if error := struct.unpack_from("=i", data, body)[0]:
                        raise OSError(-error, "sock_diag is not available")
                    return
                state, port, peer_port, host, peer, inode = _REPLY.unpack_from(data, body)
                size = 4 if family == socket.AF_INET else 16
                is_local = _is_local(host[:size], peer[:size])
                yield TcpSocket(
                    state == _LISTEN, int.from_bytes(port), int.from_bytes(peer_port), is_local, inode
                )
                offset += (length + 3) // 4 * 4  # Messages are aligned to four bytes.


def from_proc() -> Iterator[TcpSocket]:
    for name in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):  # A kernel without IPv6 has no tcp6.
            for line in Path("/proc/net", name).read_text().splitlines()[1:]:
                row = line.split()
                host, port = _endpoint(row[1])
                peer, peer_port = _endpoint(row[2])
                is_listening = int(row[3], 16) == _LISTEN
                yield TcpSocket(is_listening, port, peer_port, _is_local(host, peer), inode=int(row[9]))


def _endpoint(text: str) -> tuple[bytes, int]:
    """Parses `HOST:PORT` from /proc, which prints a host as 32-bit words in the machine's byte order."""
    host, _, port = text.partition(":")
    words = (int(host[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(host), 8))
    return b"".join(words), int(port, 16)


def _is_local(host: bytes, peer: bytes) -> bool:
    ipv4 = peer.removeprefix(_IPV4_IN_IPV6)
    return host == peer or (len(ipv4) == 4 and ipv4[0] == 127)
