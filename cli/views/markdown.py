"""Draws a page as Markdown for a pull request. No text in it can become markup, a link or a mention."""

import html
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ...compiler.text.wording import fenced
from .page import Block, Heading, Line, Page, Quote, Shell, Span, Table, Text, Verbatim, readable, spans

# GitHub refuses a description or a comment of more than 65,536 characters.
_MAX_CHARACTERS = 60_000
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+=]|(?<=\d)[.)](?= )")
# GitHub finds addresses, mentions and references after escapes are read, but never inside code.
_LINKS = re.compile(r"(\S*(?:@\w|#\d|://|www\.)\S*)")


def markdown(page: Page, *, if_cut: Text = "") -> str:
    """A page that is too long is cut between two blocks, and ends with the text `if_cut`."""
    blocks: list[str] = []
    for index, block in enumerate(page):
        text = "\n".join(_block_lines(block, first=index == 0))
        if text:
            blocks.append(f"{text}\n")
    whole = "\n".join(blocks)
    if len(whole) <= _MAX_CHARACTERS:
        return whole
    ending = f"{_inline(if_cut)}\n"
    block_ends = list(accumulate(len(block) + 1 for block in blocks))
    kept = bisect(block_ends, _MAX_CHARACTERS - len(ending))
    return "\n".join([*blocks[:kept], ending])


def _table_lines(rows: Sequence[Sequence[Text]], header: Sequence[str]) -> Iterator[str]:
    cells: list[list[str]] = []
    for row in rows:
        cells.append([_inline(cell, in_table=True) for cell in row])
    columns = zip(*cells, strict=True)
    used = [index for index, column in enumerate(columns) if any(column)]
    yield _table_row([header[index] for index in used])
    yield _table_row(["---"] * len(used))
    for row in cells:
        yield _table_row([row[index] for index in used])


def _block_lines(block: Block, *, first: bool) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"{'##' if first else '###'} {_inline(text)}"
        case Line(text):
            yield _inline(text).strip()
        case Quote(text, fold=label) if label:
            yield f"<details><summary>{html.escape(label)}</summary>\n"
            yield from _block_lines(Quote(text), first=first)
            yield "\n</details>"
        case Quote(text) | Verbatim(text) | Shell(text):
            yield fenced(readable(text).strip("\n"), "text")
        case Table(rows, header) if not header:
            yield from map(_list_item, rows)
        case Table(rows, header) if rows:
            yield from _table_lines(rows, header)
        case _:
            pass


def _list_item(row: Sequence[Text]) -> str:
    """A Markdown table needs a header, so a table without one is drawn as a list."""
    name, *rest = (_inline(cell).strip() for cell in row)
    return f"- {name}: {' · '.join(filter(None, rest))}".removesuffix(": ")


def _table_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _inline(text: Text, *, in_table: bool = False) -> str:
    return "".join(_span(span, in_table) for span in spans(text) if span.text)


def _span(span: Span, in_table: bool) -> str:
    if span.tone == "code":
        return _code_span(span.text, in_table)
    pieces: list[str] = []
    # The pattern has one group, so `split` puts the links at the odd indexes.
    for index, piece in enumerate(_LINKS.split(span.text)):
        if index % 2:
            pieces.append(_code_span(piece, in_table))
        else:
            pieces.append(_MARKUP.sub(r"\\\g<0>", piece))
    return "".join(pieces)


def _code_span(text: str, in_table: bool) -> str:
    """The delimiter is one backtick longer than any run of backticks in the text."""
    delimiter = "`" + max(re.findall("`+", text), default="")
    if in_table:
        text = text.replace("|", "\\|")
    if "`" in text:
        text = f" {text} "
    return delimiter + text + delimiter
