"""A lesson: our own advice, with short quotations of what happened that are safe to put in a prompt."""

import re

from msgspec import Struct

from ...compiler.text.secrets import secret_spans
from ..model.jobs import Category
from ..storage.run_folders import strip_checkout_paths

LONGEST_QUOTE = 200
MOST_QUOTES = 5
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;:]*[mK]")


class Lesson(Struct, frozen=True, kw_only=True):
    role: str
    category: Category
    advice: str
    evidence: tuple[str, ...]
    """Each quotation is one line, made by `quotable`."""
    count: int
    """How many failures teach this lesson."""
    tasks: tuple[str, ...]

    @property
    def text(self) -> str:
        quotes = ", ".join(f'"{quote}"' for quote in self.evidence)
        return f"{self.advice} Seen: {quotes}." if quotes else self.advice


def quotable(text: str) -> str:
    """Returns one short, printable line with no secret in it, which cannot close the quotes around it."""
    # Paths, colours and spaces shrink below, so more is kept here than the quotation can hold.
    text = strip_checkout_paths(text[: 20 * LONGEST_QUOTE])
    text = _COLOUR_CODES.sub("", text).replace('"', "'")
    printable = "".join(character if character.isprintable() else " " for character in text)
    line = _without_secrets(" ".join(printable.split()))
    if len(line) <= LONGEST_QUOTE:
        return line
    # The cut can leave something that only now looks like a secret, and lint would refuse that in a prompt.
    return _without_secrets(line[:LONGEST_QUOTE] + "…")


def _without_secrets(text: str) -> str:
    for start, end in sorted(secret_spans(text), reverse=True):
        text = f"{text[:start]}[…]{text[end:]}"
    return text
