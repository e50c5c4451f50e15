"""Takes in what a process prints, in bounded memory."""

import codecs
from collections import deque
from collections.abc import Callable

from .masking import StreamMask

Reader = Callable[[str], None]
EXCERPT = 6000
"""How many characters of output explain a failure."""
LONGEST_LINE = 16_000_000

_Decoder = codecs.getincrementaldecoder("utf-8")


class Stream:
    """Decodes and masks one pipe's bytes, and passes the text to each reader."""

    def __init__(self, *readers: Reader) -> None:
        self._readers = readers
        self._decoder: codecs.IncrementalDecoder | None = None
        self._mask = StreamMask()

    def feed(self, data: bytes) -> None:
        self._decoder = self._decoder or _Decoder(errors="replace")
        self._pass_on(self._mask.feed(self._decoder.decode(data)))

    def finish(self) -> None:
        if self._decoder:
            self._pass_on(self._mask.feed(self._decoder.decode(b"", final=True)) + self._mask.finish())

    def _pass_on(self, text: str) -> None:
        for reader in self._readers if text else ():
            reader(text)


class Tail:
    """The last `limit` characters."""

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
    """Passes on whole lines. Of a line longer than `LONGEST_LINE`, only the start."""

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
        """Passes on a last line that has no end."""
        if self._pieces:
            self.write("\n")
