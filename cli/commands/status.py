"""`orchestrate status`, also called `hud`: shows where a run stands."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ...compiler.errors import UserError
from ...runtime.model.state import Run
from ...runtime.storage.run_folders import RunFolder
from ..completers import specs
from ..options import find_run, formats, names_run
from ..terminal.output import can_redraw, show, show_json, tell
from ..views.lessons import lessons_page
from ..views.page import Page, section
from ..views.status import Preset, status_fields, status_page
from ..watching import read_reviewed, take_snapshot, until_it_stops

if TYPE_CHECKING:
    from ...runtime.lessons.collect import Lessons


@click.command()
@names_run
@click.option("--watch", is_flag=True, help="Keep showing it until the run stops.")
@click.option(
    "--preset",
    type=click.Choice(["minimal", "compact", "focused", "full"]),
    default="focused",
    help="How much to show: one line, the stages, the unfinished tasks (the default), or every task.",
)
@click.option(
    "--provider",
    metavar="NAME",
    shell_complete=specs("executors"),
    help="The latest run that used this executor.",
)
@click.option("--show-skill-candidates", "lessons", is_flag=True, help="Add the lessons of its failures.")
@formats()
def status(
    run: str | None, watch: bool, preset: Preset, provider: str | None, lessons: bool, format: str
) -> None:
    """Show where a run stands. RUN defaults to the latest.

    \b
    Examples:
      orchestrate status --watch
      orchestrate hud --preset minimal
    """
    folder = _latest_run_with(provider) if provider and not run else find_run(run)
    if watch:
        if format == "json":
            _watch_as_lines(folder, preset, tell)
        elif can_redraw(sys.stdout):
            _watch_in_place(folder, preset)
        else:
            _watch_as_lines(folder, preset, show)
    snapshot = take_snapshot(read_reviewed(folder), folder)
    found = _lessons_of(snapshot.run) if lessons else None
    if format == "json":
        fields = status_fields(snapshot)
        if found:
            fields["skill_candidates"] = found.lessons
        show_json(fields)
    else:
        page = list(status_page(snapshot, preset))
        if found:
            page += section("Skill candidates", lessons_page(found))
        show(page)


hud = click.Command("hud", params=status.params, callback=status.callback, help="Another name for status.")


def _latest_run_with(provider: str) -> RunFolder:
    from .history import past_runs

    for folder, _ in past_runs(provider):
        return folder
    raise UserError(f"No run of this repository used {provider!r}.", "`orchestrate history` lists the runs.")


def _lessons_of(run: Run) -> "Lessons":
    from ...runtime.lessons.collect import lessons_of

    return lessons_of(run)


def _watch_in_place(folder: RunFolder, preset: Preset) -> None:
    from ..terminal.footer import Footer

    with Footer(sys.stdout) as footer:
        for run, _ in until_it_stops(folder):
            footer.draw(status_page(take_snapshot(run, folder), preset))


def _watch_as_lines(folder: RunFolder, preset: Preset, say: Callable[[Page], None]) -> None:
    """Prints the status of a running run once, and then a line for each new event."""
    from ..views.event_lines import narrate

    for index, (run, entries) in enumerate(until_it_stops(folder)):
        if index > 0:
            say(narrate(run, entries))
        elif run.status == "running":
            say(status_page(take_snapshot(run, folder), preset))
