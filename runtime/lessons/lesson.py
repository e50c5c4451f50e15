"""A lesson is our own advice, with what happened as short quotations."""

import re

from msgspec import Struct

from ...compiler.secrets import secret_spans
from ..model.jobs import Category
from ..storage.run_folders import strip_checkout_paths

LONGEST_QUOTE, MOST_QUOTES = 200, 5
_COLOURS = re.compile(r"\x1b\[[0-9;:]*[mK]")


class Lesson(Struct, frozen=True, kw_only=True):
    role: str
    category: Category
    advice: str
    evidence: tuple[str, ...]
    """Each is one line, made by `quotable`."""
    count: int
    """How many failures teach it."""
    tasks: tuple[str, ...]

    @property
    def text(self) -> str:
        quotes = ", ".join(f'"{it}"' for it in self.evidence)
        return f"{self.advice} Seen: {quotes}." if quotes else self.advice


def quotable(text: str) -> str:
    """One short, printable line with no secret in it, which cannot close the quotes around it."""
    plain = _COLOURS.sub("", strip_checkout_paths(text[: 20 * LONGEST_QUOTE])).replace('"', "'")
    line = _without_secrets(" ".join("".join(it if it.isprintable() else " " for it in plain).split()))
    return _without_secrets(line[:LONGEST_QUOTE] + "…") if len(line) > LONGEST_QUOTE else line


def _without_secrets(text: str) -> str:
    for start, end in sorted(secret_spans(text), reverse=True):
        text = f"{text[:start]}[…]{text[end:]}"
    return text
