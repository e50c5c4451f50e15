"""Decodes, masks and collects what a process prints, in bounded memory."""

import codecs
from collections import deque
from collections.abc import Callable

from .masking import StreamMask

Reader = Callable[[str], None]
EXCERPT = 6000
"""How many characters from the end of the output are quoted in a failure."""
LONGEST_LINE = 16_000_000


class Stream:
    """Decodes and masks one pipe's bytes, and passes the text to each reader."""

    def __init__(self, *readers: Reader) -> None:
        self._readers = readers
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._mask = StreamMask()

    def feed(self, data: bytes) -> None:
        self._pass_on(self._mask.feed(self._decoder.decode(data)))

    def finish(self) -> None:
        """Passes on whatever the decoder and the mask have held back."""
        rest = self._decoder.decode(b"", final=True)
        self._pass_on(self._mask.feed(rest) + self._mask.finish())

    def _pass_on(self, text: str) -> None:
        if text:
            for reader in self._readers:
                reader(text)


class Tail:
    """Keeps the last `limit` characters. `cut` tells whether earlier ones were dropped."""

    def __init__(self, limit: int = EXCERPT) -> None:
        self._limit = limit
        self._pieces: deque[str] = deque()
        self._size = 0
        self.cut = False

    def write(self, text: str) -> None:
        if not text:
            return
        self._pieces.append(text)
        self._size += len(text)
        self.cut |= self._size > self._limit
        while self._size - len(self._pieces[0]) >= self._limit:
            self._size -= len(self._pieces.popleft())

    @property
    def text(self) -> str:
        return "".join(self._pieces)[-self._limit :]


class Lines:
    """Passes whole lines to a reader. A line longer than `LONGEST_LINE` loses its middle."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._pieces: list[str] = []
        self._size = 0

    def write(self, text: str) -> None:
        *ended, rest = text.split("\n")
        for line in ended:
            self._reader("".join((*self._pieces, line)))
            self._pieces, self._size = [], 0
        if rest and self._size < LONGEST_LINE:
            self._pieces.append(rest)
            self._size += len(rest)

    def finish(self) -> None:
        """Passes on a last line that has no newline."""
        if self._pieces:
            self.write("\n")
