"""Formats a command, a long list or a quoted text for a message."""

import re
import shlex
from collections.abc import Sequence

from ..plan import Command


def command_line(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def at_most(most: int, items: Sequence[str]) -> list[str]:
    """Returns the first items, then one that counts the rest."""
    rest = len(items) - most
    return [*items[:most], f"and {rest} more"] if rest > 0 else list(items)


def fenced(text: str, language: str = "") -> str:
    """Returns a Markdown code block whose fence is longer than any run of backticks in the text."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
