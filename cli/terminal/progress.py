"""Shows a live run on stderr: a line for each event, a footer at a terminal, and the run's questions."""

import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from threading import Timer
from typing import TYPE_CHECKING

from ...runtime.model.events import Asked, AttemptStarted, Event, Question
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

# Drawing happens on the engine's thread, so after each draw it rests for 20 times as long as that took.
_REST_PER_DRAW = 20
_GETTING_READY = Line(Span("Getting a checkout ready…", "faint"))
_NOTICE_DELAY_SECONDS = 3
"""Without a footer a line cannot be erased, so the start-up notice is printed only after this long."""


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
        self._pending: list[Block] = []
        self._next_draw = 0.0
        self._startup_notice = Timer(_NOTICE_DELAY_SECONDS, tell, [[_GETTING_READY]])
        if footer:
            footer.draw([_GETTING_READY])
        else:
            self._startup_notice.start()

    def watch(self, run: Run, folder: RunFolder, entries: Sequence[JournalEntry]) -> None:
        self._startup_notice.cancel()
        shown_otherwise: list[type[Event]] = []
        if self._footer:
            shown_otherwise.append(AttemptStarted)
        if run.settings.attended:
            shown_otherwise.append(Asked)
        self._pending += narrate(run, entries, tuple(shown_otherwise))
        # A run keeps going if its terminal is closed.
        with suppress(OSError):
            is_asking = self._update_prompt(run, folder)
            if not is_asking and time.monotonic() >= self._next_draw:
                self._draw(run, folder)

    def close(self) -> None:
        self._startup_notice.cancel()
        if self._prompt:
            self._prompt.withdraw("the run has stopped")
            self._prompt.join()
        self._clear_footer()

    def _update_prompt(self, run: Run, folder: RunFolder) -> bool:
        """Opens or withdraws a prompt as needed, and returns whether one is using the terminal."""
        if self._prompt and self._prompt.is_alive():
            if self._prompt.question.id not in run.waiting_for:
                self._prompt.withdraw("it has been answered elsewhere")
            return True
        if not run.settings.attended or run.pause_asked or run.status != "running":
            return False
        for id, asked in run.waiting_for.items():
            if id not in self._asked:
                self._ask(folder, asked.question)
                return True
        return False

    def _ask(self, folder: RunFolder, question: Question) -> None:
        from .prompt import QuestionPrompt

        self._clear_footer()
        self._asked.add(question.id)
        self._prompt = QuestionPrompt(folder, question)
        self._prompt.start()

    def _draw(self, run: Run, folder: RunFolder) -> None:
        began = time.monotonic()
        self._print_pending()
        if self._footer:
            self._footer.draw(live_page(take_snapshot(run, folder), rows=max(self._footer.height - 8, 3)))
            self._next_draw = began + min((time.monotonic() - began) * _REST_PER_DRAW, 0.5)

    def _print_pending(self) -> None:
        lines, self._pending = self._pending, []
        if self._footer:
            self._footer.print(lines)
        else:
            tell(lines)

    def _clear_footer(self) -> None:
        if self._footer:
            self._footer.erase()
        self._print_pending()


def _footer() -> "Footer":
    from .footer import Footer

    return Footer(sys.stderr)
