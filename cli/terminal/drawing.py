"""A page as lines for a terminal. It needs no more than click, so commands that only read start fast."""

from collections.abc import Iterator
from itertools import zip_longest

import click

from ..views.page import (
    Block,
    Heading,
    Line,
    Page,
    Quote,
    Shell,
    Span,
    Table,
    Tone,
    Verbatim,
    readable,
    spans,
    visible,
)
from .wrapping import Row, clipped, column_widths, width_of, wrap_command, wrapped

_GAP = 2
_WIDEST_PADDING = 60
_NARROWEST_LAST = 16
_STYLES: dict[Tone, str] = {
    "plain": "{}",
    "strong": click.style("{}", bold=True),
    "faint": click.style("{}", dim=True),
    "good": click.style("{}", fg="green"),
    "bad": click.style("{}", fg="red"),
    "warning": click.style("{}", fg="yellow"),
    "code": click.style("{}", fg="cyan"),
}


def draw(page: Page, width: int | None = None, *, colour: bool = False) -> list[str]:
    """Without a width nothing is wrapped, which keeps piped output easy to search."""
    return [_paint(row, colour) for block in page for row in _rows(block, width)]


def _paint(row: Row, colour: bool) -> str:
    pieces = (_STYLES[span.tone].format(span.text) if colour else span.text for span in row if span.text)
    return "".join(pieces).rstrip(" ")


def _rows(block: Block, width: int | None) -> Iterator[Row]:
    match block:
        case Heading(text):
            yield ()
            title = [Span(span.text, "strong") if span.tone == "plain" else span for span in spans(text)]
            yield from wrapped(title, width)
        case Line(text, indent):
            yield from _indented(list(spans(text)), Span(" " * indent), width)
        case Quote(text, indent):
            for line in readable(text).strip("\n").expandtabs(4).split("\n"):
                yield from _indented([Span(line)], Span(" " * indent + "│ ", "faint"), width)
        case Verbatim(text, tone):
            yield [Span(visible(text), tone)]
        case Shell(command, purpose):
            if purpose:
                yield from _indented(list(spans(Span(purpose, "faint"))), Span("  "), width)
            margin = "    " if purpose else "  "
            for line in wrap_command(visible(command), width and width - len(margin)):
                yield [Span(margin), Span(line, "code")]
        case Table():
            yield from _table(block, width)


def _indented(row: Row, margin: Span, width: int | None) -> Iterator[Row]:
    return ([margin, *line] for line in wrapped(row, width and width - len(margin.text)))


def _table(table: Table, width: int | None) -> Iterator[Row]:
    body = [[list(spans(cell)) for cell in row] for row in table.rows]
    header = [[Span(title, "faint")] for title in table.header]
    columns = _columns(table, body, width)
    rows = [[row[index] for index in columns] for row in ([header, *body] if header and body else body)]
    wanted = list(columns.values())
    if width is None:
        widths = [min(it, _WIDEST_PADDING) for it in wanted]
    else:
        widths = column_widths(wanted, width - table.indent - _GAP * (len(wanted) - 1))
    for row in rows:
        fitted = ((cell, width and room) for cell, room in zip(row, widths, strict=True))
        cells = [[clipped(*it)] if table.clip else wrapped(*it) for it in fitted]
        for line in zip_longest(*cells, fillvalue=()):
            yield [Span(" " * table.indent), *_padded(line, widths)]


def _columns(table: Table, body: list[list[list[Span]]], width: int | None) -> dict[int, int]:
    """Those that are shown, each with the width that it wants."""
    widest = (max(map(width_of, column)) for column in zip(*body, strict=True))
    titled = zip_longest(widest, map(len, table.header), fillvalue=0)
    columns = {index: max(cells, title) for index, (cells, title) in enumerate(titled) if cells}
    for index in table.spare:
        *leading, last = list(columns.values()) or [0]
        if width and table.indent + sum(leading) + _GAP * len(leading) + min(last, _NARROWEST_LAST) > width:
            columns.pop(index, None)
    return columns


def _padded(cells: tuple[Row, ...], widths: list[int]) -> Iterator[Span]:
    for cell, width in zip(cells, widths, strict=True):
        yield from cell
        yield Span(" " * (max(width - width_of(cell), 0) + _GAP))
