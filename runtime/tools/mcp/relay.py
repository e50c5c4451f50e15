"""The MCP server that an agent CLI starts: it only connects its stdio to a socket of the run's process.

It is run as a script, so it imports only the standard library.
"""

import os
import socket
import sys
import threading


def main(address: str, password: str) -> None:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    connection.sendall(f"{password}\n".encode())
    threading.Thread(target=_forward, args=(connection,), daemon=True).start()
    while data := connection.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _forward(connection: socket.socket) -> None:
    while data := os.read(0, 65536):
        connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(*sys.argv[1:])
