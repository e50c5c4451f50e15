"""What a view is made of. Strings here are only ever text: styles are added when a page is drawn."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "strong", "faint", "good", "bad", "warning", "code"]

# Control characters, and those that reorder or break a line unseen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile(r"\x1b\[[0-9;:]*[mK]")


class Span(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


Text = str | Span | Sequence["Text"]


class Heading(Struct, frozen=True):
    text: Text


class Line(Struct, frozen=True):
    """A paragraph, wrapped to fit."""

    text: Text
    indent: int = 0


class Table(Struct, frozen=True):
    """Columns that are empty in every row are left out."""

    rows: Sequence[Sequence[Text]]
    header: Sequence[str] = ()
    indent: int = 2
    clip: bool = False
    """Cut long cells short, so that each row takes one line."""
    spare: Sequence[int] = ()
    """The columns that a narrow terminal does without, in that order."""


class Quote(Struct, frozen=True):
    """Someone else's lines, marked so that they cannot pass for ours."""

    text: str
    indent: int = 2
    fold: str = ""
    """In Markdown, only this label shows until it is clicked."""


class Verbatim(Struct, frozen=True):
    """Our own lines, neither wrapped nor marked: they may hold a command or point at a column."""

    text: str
    tone: Tone = "plain"


class Shell(Struct, frozen=True):
    """A command to copy, so it is wrapped only as a shell allows."""

    command: str
    purpose: str = ""


Block = Heading | Line | Table | Quote | Verbatim | Shell
Page = Iterable[Block]
BLANK = Line("")


def spans(text: Text) -> Iterator[Span]:
    """Each is safe to print, and stays on its line."""
    if isinstance(text, str):
        text = Span(text)
    if not isinstance(text, Span):
        for part in text:
            yield from spans(part)
    elif text.text.isprintable():
        yield text
    else:
        yield Span(re.sub(r"[\n\t]", " ", readable(text.text)), text.tone)


def plain(text: Text) -> str:
    return "".join(span.text for span in spans(text))


def visible(text: str) -> str:
    """Spells out each character that could drive a terminal. Line ends and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def readable(output: str) -> str:
    """Like `visible`, for a program's output, where colours and carriage returns are only noise."""
    return visible(re.sub(r"\r+\n?", "\n", _COLOURS.sub("", output)))


def joined(parts: Iterable[Text], separator: str = " · ") -> Text:
    pieces = [piece for part in parts if part for piece in (Span(separator, "faint"), part)]
    return pieces[1:]


def section(title: Text, blocks: Page) -> Page:
    """Nothing at all where there is nothing to put under the title."""
    content = [block for block in blocks if not isinstance(block, Table) or block.rows]
    return [Heading(title), *content] if content else []


def facts(*rows: tuple[str, Text], indent: int = 2) -> Table:
    return Table([(Span(label, "faint"), value) for label, value in rows if value], indent=indent)
