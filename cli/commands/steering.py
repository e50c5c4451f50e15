"""`orchestrate say`, `pause` and `cancel`: steering a run from another terminal."""

from pathlib import Path

import click

from ...runtime.git.repository import Repository
from ...runtime.storage.run_folders import Runs
from ..completers import runs
from ..options import find_run, formats, names_run, one_run, session
from ..terminal.output import show, show_json


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[RUN] TEXT", shell_complete=runs)
@session
@formats()
def say(words: tuple[str, ...], session: str | None, format: str) -> None:
    """Add a message to the brief of every agent that starts from now on.

    \b
    Example:
      orchestrate say "The schema is in db/schema.sql"
    """
    from ...runtime.control import steering

    *named, text = words
    if len(named) > 1:
        raise click.UsageError('Put the message in quotes: say "Use tabs".')
    folder = find_run(one_run(named[0] if named else None, session))
    if not named and any(text == run.id for run in folder.runs.all()):
        raise click.UsageError(f'That is a run, and the message is missing: say {text} "Use tabs".')
    steering.say(folder, text)
    message = (
        f"Every agent that run {folder.id} starts from now on will be told."
        if folder.is_running()
        else f"Run {folder.id} is not running. The message is kept for any agent that a resume starts."
    )
    _confirm(folder.id, message, format)


@click.command()
@names_run
@formats()
def pause(run: str | None, format: str) -> None:
    """Let the work in progress land, and start no more."""
    from ...runtime.control import steering

    folder = find_run(run)
    steering.pause(folder)
    message = f"Run {folder.id} pauses once its running work has landed. `orchestrate resume` continues it."
    _confirm(folder.id, message, format)


@click.command()
@names_run
@formats()
def cancel(run: str | None, format: str) -> None:
    """End a run and its agents. What has landed stays on its branch."""
    from ...runtime.control import steering

    repository = Repository.find(Path.cwd())
    folder = Runs.of(repository.root).find(run)
    steering.cancel(repository, folder)
    state = "being cancelled" if folder.is_live() else "cancelled"
    _confirm(folder.id, f"Run {folder.id} is {state}.", format)


def _confirm(run: str, message: str, format: str) -> None:
    if format == "json":
        show_json({"run": run, "message": message})
    else:
        show(message)
