"""A socket in this process, and the command by which a CLI, confined or not, talks to it on stdio."""

import asyncio
import secrets
import sys
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

LONGEST_MESSAGE = 64_000_000
_RELAY = (sys.executable, "-I", "-S", str(Path(__file__).with_name("relay.py")))
Serve = Callable[[StreamReader, StreamWriter], Awaitable[None]]


@asynccontextmanager
async def listening(temp: Path, serve: Serve) -> AsyncGenerator[tuple[str, ...]]:
    password = secrets.token_hex(16)  # Another job's shell may reach the socket too.
    connections: list[asyncio.Task[None]] = []

    async def admit(reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            if secrets.compare_digest((await reader.readline()).strip(), password.encode()):
                await serve(reader, writer)

    def accept(reader: StreamReader, writer: StreamWriter) -> None:
        connections.append(asyncio.create_task(admit(reader, writer)))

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


_LONGEST_PARENT = 50


def socket_folder(temp: Path) -> TemporaryDirectory[str]:
    """A private folder with room for sockets: in the job's own, unless that has too long a path."""
    parent = temp if len(bytes(temp)) <= _LONGEST_PARENT else Path("/tmp").resolve()
    return TemporaryDirectory(prefix="tw", dir=parent, ignore_cleanup_errors=True)
