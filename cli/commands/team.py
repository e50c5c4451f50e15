"""`orchestrate team`: the short way to a run."""

import os
import re
from itertools import pairwise, takewhile
from typing import Any

import click

from ...runtime.control.live_flag import LIVE_FLAG, live_allowed
from ..completers import runs, specs
from ..options import one_run, worker_count
from ..terminal.output import tell
from . import SECTIONS
from .run import Request, given_options, preview_or_run, request_options

_CREW = re.compile(r"(\d+|auto)(?::([\w.-]+))?")
_ABOUT_A_RUN = {"resume", *SECTIONS["Watch a run"], *SECTIONS["Steer a run"], *SECTIONS["Take the result"]}
_FOR_RESUMING = (
    "workers",
    "provider",
    "autonomy",
    "limits",
    "known_failures",
    "dispatch",
    "preflight",
    "tmux",
    "format",
)


class TeamCommand(click.Command):
    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        """`team status` is `status`, and so on: such a word must not start a run as its task."""
        at = self._first_word(args)
        if parent and at is not None and args[at] in _ABOUT_A_RUN and isinstance(parent.command, click.Group):
            command = parent.command.get_command(parent, args[at])
            assert command
            return command.make_context(args[at], [*args[at + 1 :], *args[:at]], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)

    def _first_word(self, args: list[str]) -> int | None:
        """The place of the first that is no option and no option's value. After `--`, all is the task."""
        options = (it for it in self.params if isinstance(it, click.Option))
        with_value = {name for it in options if not it.is_flag for name in it.opts}
        for at, (before, word) in enumerate(pairwise(["", *takewhile(lambda it: it != "--", args)])):
            if not word.startswith("-") and before not in with_value:
                return at
        return None


@click.command(cls=TeamCommand)
@click.argument("words", nargs=-1, metavar="[N:PROVIDER] TASK")
@click.option(
    "--blueprint",
    metavar="NAME",
    shell_complete=specs("blueprints"),
    help="Default: the team's, or feature.",
)
@click.option("--dry-run", is_flag=True, help="Preview, even where the live flag is set.")
@click.option("--execute", type=click.Choice(["dry-run", "live"]), help="As for `run`.")
@request_options
@click.option(
    "--resume",
    is_flag=False,
    flag_value="",
    metavar="[RUN]",
    shell_complete=runs,
    help="Continue this run, or the latest, instead.",
)
@click.option("--session", metavar="RUN", shell_complete=runs, help="The run to continue.")
@click.option("--retry-blocked", is_flag=True, help="With --resume: give stuck tasks new attempts.")
def team(
    words: tuple[str, ...],
    dry_run: bool,
    execute: str | None,
    resume: str | None,
    session: str | None,
    retry_blocked: bool,
    **options: Any,
) -> None:
    """Put N agents on a task: the short way to a run.

    With ORCHESTRATE_EXECUTE_LIVE=1 it runs live. Otherwise it previews. `team status`,
    `team history` and so on are the commands of those names.

    \b
    Examples:
      orchestrate team 3:codex "Add CSV export"
      orchestrate team "Fix the date bug" --blueprint bugfix --dry-run
      orchestrate team --resume RUN --retry-blocked
    """
    dry_run = dry_run or execute == "dry-run"
    options |= _read(words, options)
    if resume is not None or session:
        return _resume(one_run(resume, session), retry_blocked, options | {"dry_run": dry_run})
    if retry_blocked:
        raise click.UsageError("--retry-blocked continues a run. Name it with --resume RUN.")
    live = not dry_run and (execute == "live" or live_allowed(os.environ))
    dashed = ["--"] if any(word.startswith("-") for word in words) else []
    again = [*given_options(), *dashed, *words] if dashed else [*words, *given_options()]
    preview_or_run(Request(**options), ["team", *again], live=live)
    if not dry_run:
        tell(f"This was only a preview, because {LIVE_FLAG}=1 is not set.")
    return None


def _read(words: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    """The options that `[N:PROVIDER] TASK` stands for."""
    crew = _CREW.fullmatch(words[0]) if words else None
    tasks = words[1:] if crew else words
    if len(tasks) > 1:
        raise click.UsageError('Put the task in quotes, after any N:PROVIDER: team 3:codex "Add CSV export".')
    try:
        read = {"workers": worker_count(crew[1]), "provider": crew[2]} if crew else {}
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    given = {name: value for name, value in (read | {"task": "".join(tasks)}).items() if value}
    for name, value in given.items():
        if options[name] not in (None, value):
            raise click.UsageError(f"{value!r} and --{name} disagree. Give one of them.")
    return given


def _resume(run: str | None, retry_blocked: bool, options: dict[str, Any]) -> None:
    from .resume import continue_run

    extra = [name for name, value in options.items() if value and name not in _FOR_RESUMING]
    if extra or options["format"] not in ("text", "json"):
        name = (extra or ["format"])[0].replace("_", "-")
        raise click.UsageError(f"A resumed run keeps what it started with. Leave out the {name}.")
    continue_run(run, retry_blocked=retry_blocked, **{name: options[name] for name in _FOR_RESUMING})
