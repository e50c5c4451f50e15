"""Where in a template's text its words stand, since Jinja's nodes know only their line."""

from collections import defaultdict, deque
from typing import Any

from ..templates.jinja import JINJA


class Positions:
    def __init__(self, text: str) -> None:
        self.latest = 0
        """The offset of the word that was asked for last."""
        self._text = text
        self._offsets: dict[tuple[int, str], deque[int]] = defaultdict(deque)
        offset = 0
        for line, kind, token in JINJA.lex(text) if text else ():
            offset = max(offset, text.find(token, offset))
            if kind in ("name", "string"):
                self._offsets[line, token.strip("\"'")].append(offset)
            offset += len(token)

    def of(self, node: Any, word: object) -> int:
        """Words are visited in the order in which they are written, so each visit takes the next."""
        if waiting := self._offsets.get((node.lineno, str(word))):
            self.latest = waiting.popleft()
        return self.latest

    def line_of(self, node: Any) -> int:
        return _line_start(self._text, node.lineno)


def first_tag(text: str, line: int) -> int:
    """The offset of the first tag on a line, or else of the line."""
    start, end = _line_start(text, line), _line_start(text, line + 1)
    return min((at for sign in ("{{", "{%", "{#") if (at := text.find(sign, start, end)) >= 0), default=start)


def _line_start(text: str, number: int) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: number - 1])
