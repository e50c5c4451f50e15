"""The options and arguments that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .completers import runs, specs

if TYPE_CHECKING:
    from ..runtime.storage.run_folders import RunFolder

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def combine_options(*decorators: Decorator) -> Decorator:
    def decorate(command: Callback) -> Callback:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def formats(*others: str) -> Decorator:
    """Adds `--format`, and `--json` as its short form. The command receives only `format`."""

    def merge_json_flag(command: Callback) -> Callback:
        @wraps(command)
        def call(*, format: str, json: bool, **options: Any) -> Any:
            return command(format="json" if json else format, **options)

        return call

    choice = click.Choice(["text", "json", *others])
    return combine_options(
        click.option("--format", type=choice, default="text", help="How to print the result."),
        click.option("--json", is_flag=True, help="Short for --format json."),
        merge_json_flag,
    )


def one_run(run: str | None, session: str | None) -> str | None:
    """Returns the run that RUN or `--session` names. It is an error if they name different runs."""
    if run and session and run != session:
        raise click.UsageError(f"{run!r} and --session {session!r} both name a run. Give one of them.")
    return run or session


def _with_one_run(command: Callback) -> Callback:
    @wraps(command)
    def call(*, run: str | None, session: str | None, **options: Any) -> Any:
        return command(run=one_run(run, session), **options)

    return call


existing_specs = click.option(
    "--specs",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of specs. Default: specs/ in the repository.",
)
session = click.option("--session", metavar="RUN", shell_complete=runs, help="The run. Default: the latest.")
names_run = combine_options(
    click.argument("run", required=False, shell_complete=runs), session, _with_one_run
)
"""Adds the RUN argument and `--session`. The command receives only `run`."""


def find_run(name: str | None) -> "RunFolder":
    from ..runtime.git.repository import Repository
    from ..runtime.storage.run_folders import Runs

    return Runs.of(Repository.find(Path.cwd()).root).find(name)


def worker_count(value: str) -> int | str:
    if value == "auto":
        return value
    if value.isdecimal() and int(value) > 0:
        return int(value)
    raise ValueError(f"{value!r} is not a number of workers. Give a whole number above 0, or auto.")


tuning = combine_options(
    click.option("--workers", type=worker_count, metavar="N|auto", help="How many agents work at once."),
    click.option(
        "--provider",
        metavar="NAME",
        shell_complete=specs("executors"),
        help="The executor for roles that name none, such as codex.",
    ),
    click.option(
        "--autonomy",
        type=click.Choice(["approve", "notify", "autonomous"]),
        help="Whether a plan waits for your approval.",
    ),
    click.option(
        "--limit",
        "limits",
        metavar="NAME=VALUE",
        multiple=True,
        help="Override a limit or a budget, such as max_cost_usd=5. May be repeated.",
    ),
    click.option(
        "--dispatch",
        metavar="NAME",
        shell_complete=specs("runtimes"),
        help="The runtime spec that says where jobs run. Default: local.",
    ),
    click.option("--known-failures", is_flag=True, help="Let tests that fail at the base stay red."),
    click.option(
        "--preflight",
        type=click.Choice(["auto", "none"]),
        default="auto",
        help="Whether to check executors and setup before any agent starts.",
    ),
    click.option("--tmux", is_flag=True, help="Show each worker in a tmux pane of its own."),
)
"""The options that both a new run and a resumed run accept."""
