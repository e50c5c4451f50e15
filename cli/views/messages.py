"""What is wrong, and what to do next."""

import shlex

from ...compiler.errors import UserError
from ...runtime.control.live_flag import LIVE_FLAG
from .formatting import mark
from .page import Line, Page, Shell, Span, Verbatim


def error_page(error: UserError) -> Page:
    return [Verbatim(f"Error: {error.cause}", "bad"), Verbatim(error.remedy)]


def problem_page(cause: str, remedy: str) -> Page:
    """One entry in a list of what a live run would be refused for."""
    return [Line([mark("failed"), " ", cause], 2), Line(Span(remedy, "faint"), 4)]


def step(purpose: str, *words: str, live: bool = False) -> Shell:
    return Shell(command_line(*words, live=live), purpose)


def command_line(*words: str, live: bool = False) -> str:
    return shlex.join([*([f"{LIVE_FLAG}=1"] if live else []), "orchestrate", *words])
