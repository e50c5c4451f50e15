"""Listens on a Unix socket that an agent CLI can reach, even from a sandbox, by starting `relay.py`."""

import asyncio
import secrets
import sys
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

LONGEST_MESSAGE = 64_000_000
_LONGEST_PARENT = 50
"""The longest path, in bytes, of a folder that can hold sockets. A socket's own limit is about 100."""
_RELAY = (sys.executable, "-I", "-S", str(Path(__file__).with_name("relay.py")))
Serve = Callable[[StreamReader, StreamWriter], Awaitable[None]]


@asynccontextmanager
async def listening(temp: Path, serve: Serve) -> AsyncGenerator[tuple[str, ...]]:
    """Yields the command that connects its stdin and stdout to `serve`."""
    password = secrets.token_hex(16)  # Another job's shell may reach the socket too.
    connections: list[asyncio.Task[None]] = []

    async def authenticate_and_serve(reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            first_line = await reader.readline()
            if secrets.compare_digest(first_line.strip(), password.encode()):
                await serve(reader, writer)

    def accept(reader: StreamReader, writer: StreamWriter) -> None:
        connections.append(asyncio.create_task(authenticate_and_serve(reader, writer)))

    with socket_folder(temp) as folder:
        address = Path(folder, "s")
        server = await asyncio.start_unix_server(accept, address, limit=LONGEST_MESSAGE)
        try:
            yield (*_RELAY, str(address), password)
        finally:
            server.close()
            for connection in connections:
                connection.cancel()
            await asyncio.gather(*connections, return_exceptions=True)


def socket_folder(temp: Path) -> TemporaryDirectory[str]:
    """Makes a private folder for sockets in the job's temporary folder, or in /tmp if that path is long."""
    parent = temp if len(bytes(temp)) <= _LONGEST_PARENT else Path("/tmp").resolve()
    return TemporaryDirectory(prefix="tw", dir=parent, ignore_cleanup_errors=True)
