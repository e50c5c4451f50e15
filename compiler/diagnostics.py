"""The compiler's findings, as data and as text for a terminal."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from .errors import UserError
from .values import ValuePath

Severity = Literal["error", "warning"]
Paint = Callable[[str, str], str]
"""Styles a piece of text, given which part of a diagnostic it is: `place`, `error`, `warning` or `margin`."""

_MAX_EXCERPT = 160


class Violation(Struct, frozen=True):
    """A mistake at a path in a value. `Document.locate` turns it into a `Diagnostic`."""

    at: ValuePath
    message: str
    rule: str = "bad-value"
    on_key: bool = False


class Diagnostic(Struct, frozen=True, kw_only=True, order=True):
    """A finding at a place in a file."""

    file: str
    """An absolute path."""
    line: int
    column: int
    """The column counts characters. Like `line`, it starts at 1."""
    rule: str
    severity: Severity
    message: str
    length: int = 1
    source: str = ""
    """The text of the line from `source_column` on, with secrets masked."""
    source_column: int = 1

    @property
    def relative_file(self) -> str:
        """The path from the working directory."""
        return os.path.relpath(self.file)


class BrokenSpecs(UserError):
    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        noun = "errors" if len(diagnostics) > 1 else "error"
        super().__init__(as_text(diagnostics), f"Mend the {noun} above and try again.")
        self.diagnostics = list(diagnostics)


def sorted_unique(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Returns the findings in reading order, each once, however many stages or teams lead to it."""
    unique: dict[object, Diagnostic] = {}
    for each in found:
        # One place can lack several keys or inputs, and each of those is a finding of its own.
        detail = each.message if each.rule in ("missing-key", "missing-input") else ""
        unique.setdefault((each.file, each.line, each.column, each.rule, detail), each)
    return sorted(unique.values())


def errors(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted_unique(each for each in found if each.severity == "error")


def raise_on_errors(found: Iterable[Diagnostic]) -> None:
    if blocking := errors(found):
        raise BrokenSpecs(blocking)


def excerpt(start: int, end: int, at: int) -> tuple[int, int]:
    """Returns the start and end of the part of a line to show around the offset `at`."""
    if end - start > _MAX_EXCERPT:
        start = max(start, at - _MAX_EXCERPT // 2)
    return start, min(end, start + _MAX_EXCERPT)


def as_text(found: Iterable[Diagnostic], paint: Paint = lambda text, _: text) -> str:
    return "\n\n".join(_format(each, paint) for each in found)


def _format(found: Diagnostic, paint: Paint) -> str:
    from rich.cells import cell_len  # A lint that finds nothing need not import rich.

    place = paint(printable(f"{found.relative_file}:{found.line}:{found.column}:"), "place")
    head = f"{place} {paint(f'{found.severity}:', found.severity)} {printable(found.message)} [{found.rule}]"
    if not found.source.strip():
        return head
    source, at = printable(found.source), found.column - found.source_column
    carets = " " * cell_len(source[:at]) + "^" * max(1, cell_len(source[at : at + found.length]))
    number = f"  {found.line}"
    return (
        f"{head}\n{paint(f'{number} |', 'margin')} {source.rstrip()}\n"
        f"{paint(' ' * len(number) + ' |', 'margin')} {paint(carets, found.severity)}"
    )


def printable(text: str) -> str:
    """Replaces each character that could control a terminal with one harmless character."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character.isspace() else "\ufffd"
