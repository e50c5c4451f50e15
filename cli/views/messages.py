"""Blocks for errors, and for the commands that a user is told to run next."""

import shlex

from ...compiler.errors import UserError
from ...runtime.control.live_flag import LIVE_FLAG
from .formatting import mark
from .page import Line, Page, Shell, Span, Verbatim


def error_page(error: UserError) -> Page:
    return [Verbatim(f"Error: {error.cause}", "bad"), Verbatim(error.remedy)]


def problem_page(cause: str, remedy: str) -> Page:
    """Returns one entry in a list of the problems that would stop a live run."""
    return [Line([mark("failed"), " ", cause], 2), Line(Span(remedy, "faint"), 4)]


def step(purpose: str, *words: str, live: bool = False) -> Shell:
    return Shell(command_line(*words, live=live), purpose)


def command_line(*words: str, live: bool = False) -> str:
    """Returns an `orchestrate` command to copy. With `live`, it sets the flag that allows a live run."""
    command = shlex.join(["orchestrate", *words])
    return f"{LIVE_FLAG}=1 {command}" if live else command
