"""Finds the offset of each word in a template, since Jinja's nodes know only their line."""

import re
from collections import defaultdict, deque
from typing import Any

from ..templates.jinja import JINJA

_TAG = re.compile(r"\{[{%#]")


class Positions:
    def __init__(self, text: str) -> None:
        self.latest = 0
        """The offset of the word that was asked for last."""
        self._text = text
        self._offsets: dict[tuple[int, str], deque[int]] = defaultdict(deque)
        offset = 0
        if not text:
            return
        for line, kind, token in JINJA.lex(text):
            offset = max(offset, text.find(token, offset))
            if kind in ("name", "string"):
                self._offsets[line, token.strip("\"'")].append(offset)
            offset += len(token)

    def of(self, node: Any, word: object) -> int:
        """Returns a word's offset. Words are visited in written order, so each call takes the next one."""
        if remaining := self._offsets.get((node.lineno, str(word))):
            self.latest = remaining.popleft()
        return self.latest

    def line_of(self, node: Any) -> int:
        return _line_start(self._text, node.lineno)


def first_tag(text: str, line: int) -> int:
    """Returns the offset of the first tag on a line, or else of the line."""
    start, end = _line_start(text, line), _line_start(text, line + 1)
    tag = _TAG.search(text, start, end)
    return tag.start() if tag else start


def _line_start(text: str, number: int) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: number - 1])
