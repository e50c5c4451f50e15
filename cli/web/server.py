"""Serves the page on loopback until Ctrl-C."""

import os
import socket
import threading
import webbrowser

import uvicorn

from ...compiler.errors import UserError
from ...runtime.control.live_flag import LIVE_FLAG, live_allowed
from ...runtime.git.repository import Repository
from ..terminal.output import show_bytes, tell
from .app import create_app
from .guard import Guard


def serve(repository: Repository, port: int, *, open_browser: bool) -> None:
    with _listen(port) as listener:
        guard = Guard(create_app(repository), listener.getsockname()[1])
        show_bytes(f"{guard.address}\n".encode())
        if not live_allowed(os.environ):
            tell(f"{LIVE_FLAG}=1 is not set, so the page can neither start nor resume a run.")
        tell("Ctrl-C ends the server. Runs go on without it.")
        if open_browser:
            # A browser in the terminal would block the server.
            threading.Thread(target=webbrowser.open, args=[guard.one_time_address()], daemon=True).start()
        config = uvicorn.Config(
            guard,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.",
            "Choose another with --port N, or leave it out for any free one.",
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
