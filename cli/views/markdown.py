"""A page as Markdown, fit for a pull request. No text in it can become markup, a link or a mention."""

import html
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ...compiler.wording import fenced
from .page import Block, Heading, Line, Page, Quote, Shell, Span, Table, Text, Verbatim, readable, spans

# GitHub refuses a description or a comment of more than 65,536.
_MOST_CHARACTERS = 60_000
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+=]|(?<=\d)[.)](?= )")
# GitHub finds addresses, mentions and references after escapes are read, but never inside code.
_LINKS = re.compile(r"(\S*(?:@\w|#\d|://|www\.)\S*)")


def markdown(page: Page, *, if_cut: Text = "") -> str:
    """It ends with `if_cut` where the rest would not fit."""
    every = ("\n".join(_lines(block, first=not index)) for index, block in enumerate(page))
    blocks = [f"{block}\n" for block in every if block]
    if len(whole := "\n".join(blocks)) <= _MOST_CHARACTERS:
        return whole
    ending = f"{_inline(if_cut)}\n"
    fitting = bisect(list(accumulate(len(block) + 1 for block in blocks)), _MOST_CHARACTERS - len(ending))
    return "\n".join([*blocks[:fitting], ending])


def _lines(block: Block, *, first: bool) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"{'##' if first else '###'} {_inline(text)}"
        case Line(text):
            yield _inline(text).strip()
        case Quote(text, fold=label) if label:
            yield f"<details><summary>{html.escape(label)}</summary>\n"
            yield from _lines(Quote(text), first=first)
            yield "\n</details>"
        case Quote(text) | Verbatim(text) | Shell(text):
            yield fenced(readable(text).strip("\n"), "text")
        case Table(rows, header) if not header:
            yield from map(_item, rows)
        case Table(rows, header) if rows:
            cells = [[_inline(cell, in_table=True) for cell in row] for row in rows]
            used = [index for index, column in enumerate(zip(*cells, strict=True)) if any(column)]
            yield _row([header[index] for index in used])
            yield _row(["---"] * len(used))
            yield from (_row([row[index] for index in used]) for row in cells)
        case _:
            pass


def _item(row: Sequence[Text]) -> str:
    """A table needs a header in Markdown, so one without is a list."""
    name, *rest = (_inline(cell).strip() for cell in row)
    return f"- {name}: {' · '.join(filter(None, rest))}".removesuffix(": ")


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _inline(text: Text, *, in_table: bool = False) -> str:
    return "".join(_span(span, in_table) for span in spans(text) if span.text)


def _span(span: Span, in_table: bool) -> str:
    # Split at links, the odd pieces are code.
    pieces = ["", span.text] if span.tone == "code" else _LINKS.split(span.text)
    return "".join(
        _code(piece, in_table) if index % 2 else _MARKUP.sub(r"\\\g<0>", piece)
        for index, piece in enumerate(pieces)
    )


def _code(text: str, in_table: bool) -> str:
    ticks, padding = "`" + max(re.findall("`+", text), default=""), " " * ("`" in text)
    return ticks + padding + (text.replace("|", "\\|") if in_table else text) + padding + ticks
