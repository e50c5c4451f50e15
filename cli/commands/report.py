"""`orchestrate report`: prints the evidence of a run."""

import click

from ...runtime.queries.summary import summarise
from ..options import find_run, formats, names_run
from ..terminal.output import show, show_bytes, show_json
from ..views.markdown import markdown
from ..views.next_steps import steps_page
from ..views.page import Span
from ..views.report import full_page
from ..watching import read_reviewed


@click.command()
@names_run
@formats("markdown")
def report(run: str | None, format: str) -> None:
    """Print a run's evidence: gates, trees, verdicts and failures.

    \b
    Example:
      orchestrate report --format markdown > pull-request.md
    """
    state = read_reviewed(find_run(run))
    if format == "json":
        show_json(summarise(state))
    elif format == "markdown":
        rest = ["The rest does not fit a pull request. See ", Span(f"orchestrate report {state.id}", "code")]
        show_bytes(markdown(full_page(state), if_cut=rest).encode())
    else:
        show([*full_page(state), *steps_page(state)])
