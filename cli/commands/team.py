"""`orchestrate team`: a shorter way to start or resume a run."""

import os
import re
from typing import Any

import click

from ...runtime.control.live_flag import LIVE_FLAG, live_allowed
from ..completers import runs, specs
from ..options import one_run, worker_count
from ..terminal.output import tell
from . import SECTIONS
from .run import Request, given_options, preview_or_run, request_options

_WORKERS_AND_PROVIDER = re.compile(r"(\d+|auto)(?::([\w.-]+))?")
_RUN_COMMANDS = {"resume", *SECTIONS["Watch a run"], *SECTIONS["Steer a run"], *SECTIONS["Take the result"]}
_RESUME_OPTIONS = (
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
        """Forwards `team status` to `status`, and so on, so that such a word never starts a run."""
        index = self._first_positional(args)
        if index is not None and args[index] in _RUN_COMMANDS and parent:
            assert isinstance(parent.command, click.Group)
            command = parent.command.get_command(parent, args[index])
            assert command
            return command.make_context(args[index], args[index + 1 :] + args[:index], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)

    def _first_positional(self, args: list[str]) -> int | None:
        """Returns the index of the first word before any `--` that is not an option or its value."""
        takes_value: set[str] = set()
        for param in self.params:
            if isinstance(param, click.Option) and not param.is_flag:
                takes_value.update(param.opts)
        previous = ""
        for index, word in enumerate(args):
            if word == "--":
                break
            if not word.startswith("-") and previous not in takes_value:
                return index
            previous = word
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
    options |= _options_from_words(words, options)
    if resume is not None or session:
        _resume(one_run(resume, session), retry_blocked, options | {"dry_run": dry_run})
        return
    if retry_blocked:
        raise click.UsageError("--retry-blocked continues a run. Name it with --resume RUN.")
    live = not dry_run and (execute == "live" or live_allowed(os.environ))
    if any(word.startswith("-") for word in words):
        live_words = ["team", *given_options(), "--", *words]
    else:
        live_words = ["team", *words, *given_options()]
    preview_or_run(Request(**options), live_words, live=live)
    if not dry_run:
        tell(f"This was only a preview, because {LIVE_FLAG}=1 is not set.")


def _options_from_words(words: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    """Returns the options that `[N:PROVIDER] TASK` stands for."""
    match = _WORKERS_AND_PROVIDER.fullmatch(words[0]) if words else None
    task_words = words[1:] if match else words
    if len(task_words) > 1:
        raise click.UsageError('Put the task in quotes, after any N:PROVIDER: team 3:codex "Add CSV export".')
    given: dict[str, Any] = {}
    if match:
        try:
            given["workers"] = worker_count(match[1])
        except ValueError as error:
            raise click.UsageError(str(error)) from error
        if match[2]:
            given["provider"] = match[2]
    if task_words and task_words[0]:
        given["task"] = task_words[0]
    for name, value in given.items():
        if options[name] not in (None, value):
            raise click.UsageError(f"{value!r} and --{name} disagree. Give one of them.")
    return given


def _resume(run: str | None, retry_blocked: bool, options: dict[str, Any]) -> None:
    from .resume import continue_run

    unusable = [name for name, value in options.items() if value and name not in _RESUME_OPTIONS]
    if options["format"] not in ("text", "json"):
        unusable.append("format")
    if unusable:
        name = unusable[0].replace("_", "-")
        raise click.UsageError(f"A resumed run keeps what it started with. Leave out the {name}.")
    resume_options = {name: options[name] for name in _RESUME_OPTIONS}
    continue_run(run, retry_blocked=retry_blocked, **resume_options)
