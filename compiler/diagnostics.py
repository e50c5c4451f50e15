"""Findings as data, and as text for a terminal."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from .errors import UserError
from .values import ValuePath

Severity = Literal["error", "warning"]
Paint = Callable[[str, str], str]
"""Dresses a piece of text, given its part: `place`, `error`, `warning` or `margin`."""

_WIDEST = 160


class Diagnostic(Struct, frozen=True, kw_only=True, order=True):
    file: str
    """Absolute."""
    line: int
    column: int
    """In characters. Like `line`, it counts from 1."""
    rule: str
    severity: Severity
    message: str
    length: int = 1
    source: str = ""
    """The text of the line from `source_column` on, with secrets masked."""
    source_column: int = 1

    @property
    def relative_file(self) -> str:
        """As seen from the working directory."""
        return os.path.relpath(self.file)


class BrokenSpecs(UserError):
    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        remedy = f"Mend the {'errors' if diagnostics[1:] else 'error'} above and try again."
        super().__init__(as_text(diagnostics), remedy)
        self.diagnostics = list(diagnostics)


def sorted_unique(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """In reading order, each once, however many stages or teams lead to it."""
    once: dict[object, Diagnostic] = {}
    for each in found:
        detail = each.message if each.rule in ("missing-key", "missing-input") else ""
        once.setdefault((each.file, each.line, each.column, each.rule, detail), each)
    return sorted(once.values())


def errors(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted_unique(each for each in found if each.severity == "error")


def raise_on_errors(found: Iterable[Diagnostic]) -> None:
    if faults := errors(found):
        raise BrokenSpecs(faults)


def excerpt(start: int, end: int, at: int) -> tuple[int, int]:
    """The part of a long line that is worth showing."""
    start = max(start, at - _WIDEST // 2) if end - start > _WIDEST else start
    return start, min(end, start + _WIDEST)


def as_text(found: Iterable[Diagnostic], paint: Paint = lambda text, _: text) -> str:
    return "\n\n".join(_shown(each, paint) for each in found)


def _shown(found: Diagnostic, paint: Paint) -> str:
    place = paint(printable(f"{found.relative_file}:{found.line}:{found.column}:"), "place")
    head = f"{place} {paint(f'{found.severity}:', found.severity)} {printable(found.message)} [{found.rule}]"
    if not found.source.strip():
        return head
    source, at = printable(found.source), found.column - found.source_column
    carets = " " * _width(source[:at]) + "^" * max(1, _width(source[at : at + found.length]))
    number = f"  {found.line}"
    return (
        f"{head}\n{paint(f'{number} |', 'margin')} {source.rstrip()}\n"
        f"{paint(' ' * len(number) + ' |', 'margin')} {paint(carets, found.severity)}"
    )


def printable(text: str) -> str:
    """One visible character for each that would steer a terminal."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.category(char) == "Mn" for char in text)


class Violation(Struct, frozen=True):
    at: ValuePath
    message: str
    rule: str = "bad-value"
    on_key: bool = False
