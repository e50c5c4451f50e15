"""Wraps, clips and measures styled text. All widths are in terminal cells, as `rich.cells` counts them."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, split_graphemes

from ..views.page import Span

Row = Sequence[Span]
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|[^ ])+""")


def width_of(row: Row) -> int:
    return sum(cell_len(span.text) for span in row)


def wrapped(row: Row, width: int | None) -> list[Row]:
    if width is None or width_of(row) <= width:
        return [row]
    # A line needs two cells, or a wide character would fit on none.
    ranges = _line_ranges(_plain(row), max(width, 2))
    return [_slice(row, start, end) for start, end in ranges]


def clipped(row: Row, width: int | None) -> Row:
    if width is None or width_of(row) <= width:
        return row
    end = _end_of_fit(_character_widths(_plain(row)), 0, width - 1)
    return [*_slice(row, 0, end), Span("…", "faint")]


def wrap_command(command: str, width: int | None) -> list[str]:
    """Splits a command into lines that a shell reads as one. A word is never broken."""
    if width is None or cell_len(command) <= width:
        return [command]
    words = _SHELL_WORD.findall(command) or [""]
    lines = [words[0]]
    for word in words[1:]:
        if cell_len(f"{lines[-1]} {word} \\") <= width:
            lines[-1] += f" {word}"
        else:
            lines[-1] += " \\"
            lines.append(f"  {word}")
    return lines


def column_widths(wanted: Sequence[int], room: int) -> list[int]:
    """Shares `room` cells among columns. Narrow ones get what they want, and wide ones split the rest.

    The first column names the row, so it is not shortened unless it wants more than half.
    """
    widths = list(wanted)
    flexible = list(range(len(wanted)))
    if wanted and wanted[0] <= room // 2:
        room -= wanted[0]
        flexible.remove(0)
    flexible.sort(key=lambda column: wanted[column])
    for done, column in enumerate(flexible):
        even_share = room // (len(flexible) - done)
        widths[column] = min(wanted[column], max(even_share, 2))
        room -= widths[column]
    return widths


def _character_widths(text: str) -> list[int]:
    """Returns the cells that each character takes.

    A glyph of several characters, such as a joined emoji, has its whole width on the first of them, so
    no cut falls inside it.
    """
    widths = [0] * len(text)
    glyphs, _ = split_graphemes(text)
    for start, _, cells in glyphs:
        widths[start] = cells
    return widths


def _plain(row: Row) -> str:
    return "".join(span.text for span in row)


def _end_of_fit(widths: Sequence[int], start: int, room: int) -> int:
    """Returns the index of the first character from `start` that does not fit in `room` cells."""
    for end in range(start, len(widths)):
        room -= widths[end]
        if room < 0:
            return end
    return len(widths)


def _line_ranges(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each line. A line breaks at its last space, or else where it is full."""
    widths = _character_widths(text)
    start = 0
    while start < len(text):
        end = _end_of_fit(widths, start, width)
        space = text.rfind(" ", start + 1, end + 1)
        if end < len(text) and space > 0:
            yield start, space
            start = space + 1
        else:
            yield start, end
            start = end


def _slice(row: Row, start: int, end: int) -> Row:
    """Returns the spans that hold characters `start` to `end` of the row's text."""
    pieces: list[Span] = []
    for span in row:
        pieces.append(Span(span.text[max(start, 0) : max(end, 0)], span.tone))
        start, end = start - len(span.text), end - len(span.text)
    return pieces
