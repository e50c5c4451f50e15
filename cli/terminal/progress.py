"""A live run on stderr: a table at a terminal, plain lines elsewhere, and the questions in between."""

import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from threading import Timer
from typing import TYPE_CHECKING

from ...runtime.model.events import Asked, AttemptStarted, Question
from ...runtime.model.state import Run
from ...runtime.storage.journal import JournalEntry
from ...runtime.storage.run_folders import RunFolder
from ..views.event_lines import narrate
from ..views.page import Block, Line, Span
from ..views.status import live_page
from ..watching import take_snapshot
from .output import can_redraw, tell

if TYPE_CHECKING:
    from .footer import Footer
    from .prompt import QuestionPrompt

Watch = Callable[[Run, RunFolder, Sequence[JournalEntry]], None]

# Drawing happens on the engine's thread, so it gets about a twentieth of the time.
_REST_PER_DRAW = 20
_GETTING_READY = Line(Span("Getting a checkout ready…", "faint"))
_LONG_SILENCE = 3
"""Seconds. Where a line cannot be taken back, it is printed only after so long."""


@contextmanager
def show_progress() -> Generator[Watch]:
    progress = Progress(_footer() if can_redraw(sys.stderr) else None)
    try:
        yield progress.watch
    finally:
        with suppress(OSError):
            progress.close()


class Progress:
    def __init__(self, footer: "Footer | None") -> None:
        self._footer = footer
        self._prompt: QuestionPrompt | None = None
        self._asked: set[str] = set()
        self._unsaid: list[Block] = []
        self._next_draw = 0.0
        self._silence = Timer(_LONG_SILENCE, tell, [[_GETTING_READY]])
        if footer:
            footer.draw([_GETTING_READY])
        else:
            self._silence.start()

    def watch(self, run: Run, folder: RunFolder, entries: Sequence[JournalEntry]) -> None:
        self._silence.cancel()
        in_table = (AttemptStarted,) if self._footer else ()
        self._unsaid += narrate(run, entries, (*in_table, Asked) if run.settings.attended else in_table)
        # A run outlives a lost terminal.
        with suppress(OSError):
            if not self._is_asking(run, folder) and time.monotonic() >= self._next_draw:
                self._draw(run, folder)

    def close(self) -> None:
        self._silence.cancel()
        if self._prompt:
            self._prompt.withdraw("the run has stopped")
            self._prompt.join()
        self._give_way()

    def _is_asking(self, run: Run, folder: RunFolder) -> bool:
        if self._prompt and self._prompt.is_alive():
            if self._prompt.question.id not in run.waiting_for:
                self._prompt.withdraw("it has been answered elsewhere")
            return True
        if not run.settings.attended or run.pause_asked or run.status != "running":
            return False
        unasked = (it.question for id, it in run.waiting_for.items() if id not in self._asked)
        if question := next(unasked, None):
            self._ask(folder, question)
        return question is not None

    def _ask(self, folder: RunFolder, question: Question) -> None:
        from .prompt import QuestionPrompt

        self._give_way()
        self._asked.add(question.id)
        self._prompt = QuestionPrompt(folder, question)
        self._prompt.start()

    def _draw(self, run: Run, folder: RunFolder) -> None:
        began = time.monotonic()
        self._say()
        if self._footer:
            self._footer.draw(live_page(take_snapshot(run, folder), rows=max(self._footer.height - 8, 3)))
            self._next_draw = began + min((time.monotonic() - began) * _REST_PER_DRAW, 0.5)

    def _say(self) -> None:
        lines, self._unsaid = self._unsaid, []
        (self._footer.print if self._footer else tell)(lines)

    def _give_way(self) -> None:
        if self._footer:
            self._footer.erase()
        self._say()


def _footer() -> "Footer":
    from .footer import Footer

    return Footer(sys.stderr)
