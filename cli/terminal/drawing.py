"""Draws a page as lines for a terminal. It avoids rich's console, so that commands start fast."""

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
_MAX_PADDED_WIDTH = 60
_MIN_LAST_COLUMN = 16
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
    """Returns the page's lines. Without a width nothing is wrapped, which keeps piped output searchable."""
    lines: list[str] = []
    for block in page:
        lines += [_paint(row, colour) for row in _rows(block, width)]
    return lines


def _paint(row: Row, colour: bool) -> str:
    line = ""
    for span in row:
        if span.text:
            line += _STYLES[span.tone].format(span.text) if colour else span.text
    return line.rstrip(" ")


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
            for line in wrap_command(visible(command), _width_after(margin, width)):
                yield [Span(margin), Span(line, "code")]
        case Table():
            yield from _table_rows(block, width)


def _indented(row: Row, margin: Span, width: int | None) -> Iterator[Row]:
    for line in wrapped(row, _width_after(margin.text, width)):
        yield [margin, *line]


def _width_after(margin: str, width: int | None) -> int | None:
    return None if width is None else width - len(margin)


def _table_rows(table: Table, width: int | None) -> Iterator[Row]:
    rows: list[list[Row]] = []
    for row in table.rows:
        rows.append([list(spans(cell)) for cell in row])
    columns = _visible_columns(table, rows, width)
    if table.header and rows:
        rows.insert(0, [[Span(title, "faint")] for title in table.header])
    wanted = list(columns.values())
    if width is None:
        widths = [min(cells, _MAX_PADDED_WIDTH) for cells in wanted]
    else:
        widths = column_widths(wanted, width - table.indent - _GAP * (len(wanted) - 1))
    for row in rows:
        cell_lines: list[list[Row]] = []
        for index, column_width in zip(columns, widths, strict=True):
            limit = None if width is None else column_width
            cell_lines.append([clipped(row[index], limit)] if table.clip else wrapped(row[index], limit))
        for line in zip_longest(*cell_lines, fillvalue=()):
            yield [Span(" " * table.indent), *_padded(line, widths)]


def _visible_columns(table: Table, body: list[list[Row]], width: int | None) -> dict[int, int]:
    """Maps the index of each column that is shown to the width that it needs without wrapping."""
    columns: dict[int, int] = {}
    for index, cells in enumerate(zip(*body, strict=True)):
        widest = max(map(width_of, cells))
        title = table.header[index] if index < len(table.header) else ""
        if widest:
            columns[index] = max(widest, len(title))
    for index in table.spare:
        if not width or not columns:
            break
        *leading, last = columns.values()
        needed = table.indent + sum(leading) + _GAP * len(leading) + min(last, _MIN_LAST_COLUMN)
        if needed > width:
            columns.pop(index, None)
    return columns


def _padded(cells: tuple[Row, ...], widths: list[int]) -> Iterator[Span]:
    for cell, width in zip(cells, widths, strict=True):
        yield from cell
        yield Span(" " * (max(width - width_of(cell), 0) + _GAP))
