"""The steps that `run`, `team`, `resume` and `demo` share: preview, live run and closing report."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ..compiler.plan import Plan
from ..runtime.git.repository import Repository
from ..runtime.model.settings import Settings
from .exit_status import EXIT_STATUS
from .terminal.output import abandon, show, show_bytes, show_json, tell

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from ..runtime.model.state import Run
    from .terminal.progress import Watch


def show_preview(
    repository: Repository,
    plan: Plan,
    settings: Settings,
    *,
    base: str | None = None,
    command: str = "",
    format: str = "text",
    with_briefs: bool = False,
) -> None:
    """Prints the preview. `command` is the command line that would start the same run live."""
    from .views.diagrams import DIAGRAMS
    from .views.preview import preview_page
    from .views.preview_data import build_preview

    preview = build_preview(repository, plan, settings, base=base, command=command, with_briefs=with_briefs)
    if format == "json":
        show_json(preview)
    elif format in DIAGRAMS:
        show_bytes(DIAGRAMS[format](preview).encode(errors="replace"))
    else:
        show(preview_page(preview))


def run_live(
    repository: Repository,
    plan: Plan,
    settings: Settings,
    *,
    base: str | None = None,
    preflight: bool = True,
    home: Path | None = None,
    specs: Path | None = None,
    tmux: bool = False,
) -> "Run":
    """Blocks until the run stops, with its progress on stderr."""
    from ..runtime.control.launch import start

    with progress_watcher(tmux) as watch:
        return start(
            repository, plan, settings, base=base, watch=watch, preflight=preflight, home=home, specs=specs
        )


def progress_watcher(tmux: bool) -> "AbstractContextManager[Watch]":
    from .terminal.progress import show_progress
    from .terminal.tmux import show_progress_in_panes

    return show_progress_in_panes() if tmux else show_progress()


def show_report(run: "Run", format: str = "text", *, next_steps: bool = True) -> None:
    from ..runtime.queries.summary import summarise
    from .views.next_steps import steps_page
    from .views.report import closing_page

    if format == "json":
        show_json(summarise(run))
    else:
        page = list(closing_page(run))
        if next_steps:
            page += steps_page(run)
        show(page)


def finish(run: "Run", format: str) -> NoReturn:
    """Prints the closing report, and exits with the code for the run's status."""
    try:
        show_report(run, format)
    except OSError as error:
        # The run is stored whether or not its report can be written, and the exit status is the run's.
        abandon(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            tell(f"The report could not be written: {error}. `orchestrate report` shows it again.")
    sys.exit(EXIT_STATUS[run.status])


def is_attended() -> bool:
    """Returns whether a person at a terminal can answer the run's questions."""
    if not (os.isatty(0) and os.isatty(2)):
        return False
    try:
        # A job in the background would be stopped as soon as it read the terminal.
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True  # It is not the controlling terminal, so job control does not apply.
