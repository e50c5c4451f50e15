"""Prints for the commands. `show` and its variants write results to stdout; `tell` writes to stderr."""

import os
import re
import sys
from collections.abc import Mapping
from typing import TextIO

from msgspec import json, to_builtins

from ..views.page import Line, Page
from .drawing import draw

# JSON escapes only the first 32 control characters, but these can also affect a terminal.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def show(page: Page | str) -> None:
    write(sys.stdout, lines_for(sys.stdout, page))


def tell(page: Page | str) -> None:
    """Prints progress or an error. The command goes on even if nobody reads stderr any more."""
    try:
        write(sys.stderr, lines_for(sys.stderr, page))
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """Points a broken stream at /dev/null, or its final flush would fail and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_json(value: object) -> None:
    """Prints one JSON document.

    A mapping that is not a dict, such as a large handoff or a log, loads its content on demand. To keep only
    one in memory, each is encoded as a marker, and is read when the output reaches that marker.
    """
    marker = os.urandom(16).hex()
    postponed: list[Mapping[str, object]] = []

    def postpone(mapping: Mapping[str, object]) -> str:
        postponed.append(mapping)
        return marker

    document = _indent_json(_encode_json(to_builtins(value, enc_hook=postpone)))
    *parts, end = document.split(f'"{marker}"'.encode())
    for part, mapping in zip(parts, postponed, strict=True):
        last_line = part.rpartition(b"\n")[2]
        indent = last_line.removesuffix(last_line.lstrip())
        show_bytes(part)
        show_bytes(_indent_json(json.encode(dict(mapping))).replace(b"\n", b"\n" + indent))
    show_bytes(end + b"\n")


def _encode_json(value: object) -> bytes:
    try:
        return json.encode(value)
    except UnicodeEncodeError:
        # The value holds a path or an argument that is not UTF-8. The text views also show `?` for it.
        from json import dumps

        return dumps(value, ensure_ascii=False).encode(errors="replace")


def _indent_json(compact: bytes) -> bytes:
    text = json.format(compact, indent=2).decode()
    return _RAW_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def show_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def write(stream: TextIO, lines: list[str]) -> None:
    if lines:
        stream.write("\n".join(lines) + "\n")
        stream.flush()


def lines_for(stream: TextIO, page: Page | str) -> list[str]:
    if isinstance(page, str):
        page = [Line(page)]
    return draw(page, terminal_width(stream), colour=has_colour(stream))


def can_redraw(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def has_colour(stream: TextIO) -> bool:
    return can_redraw(stream) and not os.environ.get("NO_COLOR")


def terminal_width(stream: TextIO) -> int | None:
    """Returns None for a pipe, unless COLUMNS is set, which is how `watch` passes on its width."""
    variable = os.environ.get("COLUMNS", "")
    if variable.isdecimal() and int(variable):
        return max(int(variable), 20)
    if stream.isatty():
        return max(os.get_terminal_size(stream.fileno()).columns or 80, 20)
    return None
