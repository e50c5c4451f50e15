"""The blocks that a page is made of. Strings hold only text: styles are added when the page is drawn."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "strong", "faint", "good", "bad", "warning", "code"]

# These are the control characters, and the invisible ones that reorder or break a line.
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
    """Whether long cells are cut short, so that each row takes one line."""
    spare: Sequence[int] = ()
    """The columns to drop, in this order, until the table fits a narrow terminal."""


class Quote(Struct, frozen=True):
    """Text from an agent or a program. It is marked, so that it cannot be mistaken for Teamwright's."""

    text: str
    indent: int = 2
    fold: str = ""
    """In Markdown, only this label shows until it is clicked."""


class Verbatim(Struct, frozen=True):
    """Teamwright's own lines. They may hold a command or point at a column, so they are not wrapped."""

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
    """Flattens text into spans that are safe to print and hold no line break."""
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
    """Escapes each character that could control a terminal. Line ends and tabs are kept."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def readable(output: str) -> str:
    """Like `visible`, but for a program's output: colours are dropped, and carriage returns end lines."""
    return visible(re.sub(r"\r+\n?", "\n", _COLOURS.sub("", output)))


def joined(parts: Iterable[Text], separator: str = " · ") -> Text:
    """Joins the parts that are not empty."""
    pieces: list[Text] = []
    for part in parts:
        if not part:
            continue
        if pieces:
            pieces.append(Span(separator, "faint"))
        pieces.append(part)
    return pieces


def section(title: Text, blocks: Page) -> Page:
    """Returns the blocks under a heading, or nothing if there are no blocks or only empty tables."""
    content = [block for block in blocks if not isinstance(block, Table) or block.rows]
    return [Heading(title), *content] if content else []


def facts(*rows: tuple[str, Text], indent: int = 2) -> Table:
    """Returns a table of labels and values, without the rows whose value is empty."""
    return Table([(Span(label, "faint"), value) for label, value in rows if value], indent=indent)
