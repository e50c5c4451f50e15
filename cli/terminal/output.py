"""Results go to stdout, and progress to stderr."""

import os
import re
import sys
from collections.abc import Mapping
from typing import TextIO

from msgspec import json, to_builtins

from ..views.page import Line, Page
from .drawing import draw

# JSON escapes the first 32 control characters only.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def show(page: Page | str) -> None:
    write(sys.stdout, lines_for(sys.stdout, page))


def tell(page: Page | str) -> None:
    """A command outlives the reader of its progress."""
    try:
        write(sys.stderr, lines_for(sys.stderr, page))
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """What is still in its buffer would otherwise fail once more at exit, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_json(value: object) -> None:
    """A mapping that is no dict, such as a large handoff, is read and written on its own, to save memory."""
    marker = os.urandom(16).hex()
    postponed: list[Mapping[str, object]] = []

    def postpone(mapping: Mapping[str, object]) -> str:
        postponed.append(mapping)
        return marker

    *parts, end = _formatted(_encoded(to_builtins(value, enc_hook=postpone))).split(f'"{marker}"'.encode())
    for part, mapping in zip(parts, postponed, strict=True):
        last_line = part.rpartition(b"\n")[2]
        indent = last_line.removesuffix(last_line.lstrip())
        show_bytes(part)
        show_bytes(_formatted(json.encode(dict(mapping))).replace(b"\n", b"\n" + indent))
    show_bytes(end + b"\n")


def _encoded(value: object) -> bytes:
    try:
        return json.encode(value)
    except UnicodeEncodeError:
        # The value holds a path or an argument that is not UTF-8. The text views also show `?` for it.
        from json import dumps

        return dumps(value, ensure_ascii=False).encode(errors="replace")


def _formatted(compact: bytes) -> bytes:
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
    return draw([Line(page)] if isinstance(page, str) else page, columns(stream), colour=has_colour(stream))


def can_redraw(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def has_colour(stream: TextIO) -> bool:
    return can_redraw(stream) and not os.environ.get("NO_COLOR")


def columns(stream: TextIO) -> int | None:
    """COLUMNS holds for a pipe too: that is how `watch` tells its width."""
    named = os.environ.get("COLUMNS", "")
    if named.isdecimal() and int(named):
        return max(int(named), 20)
    return max(os.get_terminal_size(stream.fileno()).columns or 80, 20) if stream.isatty() else None
