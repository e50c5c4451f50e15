"""`orchestrate run`: preview a blueprint, or run it live."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from msgspec import Struct

from ...compiler.api.criteria import with_criteria
from ...compiler.errors import UserError
from ...compiler.plan import Autonomy, Json, Plan
from ...compiler.text.suggestions import closest
from ...runtime.control.live_flag import require_live
from ...runtime.control.run_options import RunOptions, resolve_settings
from ...runtime.git.repository import Repository
from ...runtime.model.settings import Settings, Workers
from ...runtime.processes.masking import declare, mask
from ..completers import spec_names, specs
from ..execution import finish, is_attended, run_live, show_preview
from ..options import FILE, combine_options, existing_specs, formats, tuning
from ..views.messages import command_line

_PREVIEW_OPTIONS = {"execute", "dry_run", "format", "json", "show_briefs"}


class Request(Struct, frozen=True, kw_only=True):
    """The options of `run` and `team`."""

    blueprint: str | None
    task: str | None
    task_file: Path | None
    team: str | None
    inputs: tuple[str, ...]
    worklist: Path | None
    base: str | None
    specs: Path | None
    workers: Workers | None
    provider: str | None
    autonomy: Autonomy | None
    limits: tuple[str, ...]
    known_failures: bool
    criteria: tuple[str, ...]
    dispatch: str | None
    preflight: str
    tmux: bool
    show_briefs: bool
    format: str


request_options = combine_options(
    click.option("--task", metavar="TEXT", help="What the team should do."),
    click.option("--task-file", type=FILE, help="A file that holds the task, such as a plan in Markdown."),
    click.option("--team", metavar="NAME", shell_complete=specs("teams"), help="The team spec."),
    click.option(
        "--input", "inputs", metavar="NAME=VALUE", multiple=True, help="A blueprint's input. May be repeated."
    ),
    click.option(
        "--accept",
        "criteria",
        metavar="TEXT",
        multiple=True,
        help="A criterion in prose, which a critic checks on the final tree. May be repeated.",
    ),
    click.option("--worklist", type=FILE, help="Tasks that stand in for the first planner's answer."),
    click.option("--base", metavar="REF", help="Start from this commit, not from your working tree."),
    existing_specs,
    tuning,
    click.option("--show-briefs", is_flag=True, help="In a preview, print what each agent would be told."),
    formats("mermaid", "dot"),
)


@click.command()
@click.argument("blueprint", required=False, shell_complete=specs("blueprints"))
@click.option(
    "--execute",
    type=click.Choice(["dry-run", "live"]),
    default="dry-run",
    help="Preview (the default), or run. A live run needs ORCHESTRATE_EXECUTE_LIVE=1.",
)
@request_options
def run(execute: str, **options: Any) -> None:
    """Preview a blueprint, or run it live.

    A preview starts no agent, runs none of the specs' commands and writes nothing in the repository.
    The word `run` may be left out.

    \b
    Examples:
      orchestrate --execute dry-run
      orchestrate feature --task "Add CSV export" --show-briefs
      ORCHESTRATE_EXECUTE_LIVE=1 orchestrate bugfix --task-file bug.md --execute live
    """
    request = Request(**options)
    words = ["run"]
    if request.blueprint:
        words.append(request.blueprint)
    words += [*given_options(), "--execute", "live"]
    preview_or_run(request, words, live=execute == "live")


def preview_or_run(request: Request, words: list[str], *, live: bool) -> None:
    """`words` are the arguments that would start this request live. Previews and errors show them."""
    if live:
        require_live(os.environ, command_line(*words))
        if request.show_briefs or request.format not in ("text", "json"):
            raise click.UsageError("--show-briefs and the formats mermaid and dot are for previews only.")
    repository = Repository.find(Path.cwd())
    plan = _compile(repository, request)
    declare(plan)
    plan = with_criteria(plan, [mask(criterion) for criterion in request.criteria])
    settings = _resolve_settings(repository, plan, request, attended=live and is_attended())
    if live:
        preflight = request.preflight == "auto"
        specs = request.specs or repository.root / "specs"
        ended = run_live(
            repository, plan, settings, base=request.base, preflight=preflight, specs=specs, tmux=request.tmux
        )
        finish(ended, request.format)
    if _has_agents(plan) and not settings.task and not settings.worklist:
        words = [*words, "--task", "WHAT TO DO"]
    show_preview(
        repository,
        plan,
        settings,
        base=request.base,
        command=command_line(*words, live=True),
        format=request.format,
        with_briefs=request.show_briefs,
    )


def given_options() -> Iterator[str]:
    """Yields the options on this command line as words, except those that only affect a preview."""
    ctx = click.get_current_context()
    for option in ctx.command.params:
        name = option.name or ""
        if not isinstance(option, click.Option) or name in _PREVIEW_OPTIONS:
            continue
        if ctx.get_parameter_source(name) != ParameterSource.COMMANDLINE:
            continue
        values = ctx.params[name] if option.multiple else [ctx.params[name]]
        for value in values:
            yield option.opts[0]
            if not option.is_flag:
                yield str(value)


def _has_agents(plan: Plan) -> bool:
    return any(stage.role for stage in plan.stages.values())


def _compile(repository: Repository, request: Request) -> Plan:
    from ...compiler.api import compile_plan
    from . import COMMANDS

    try:
        return compile_plan(repository.root, request.specs, blueprint=request.blueprint, team=request.team)
    except UserError as error:
        # A mistyped command arrives here as the name of a blueprint.
        name = request.blueprint
        if name and name not in spec_names("blueprints", request.specs, name):
            hint = "`orchestrate --help` lists the commands."
            if command := closest(name, COMMANDS):
                hint = f"Did you mean `orchestrate {command}`?"
            raise UserError(error.cause, f"{error.remedy}\n{hint}") from error
        raise


def _resolve_settings(repository: Repository, plan: Plan, request: Request, *, attended: bool) -> Settings:
    from ...compiler.api import compile_runtime

    task = _read_task(request)
    worklist = _read_worklist(plan, request.worklist) if request.worklist else None
    runtime = compile_runtime(repository.root, request.specs, request.dispatch) if request.dispatch else None
    options = RunOptions(
        task=task,
        inputs=request.inputs,
        provider=request.provider,
        workers=request.workers,
        autonomy=request.autonomy,
        limits=request.limits,
        known_failures=request.known_failures,
        worklist=worklist,
        attended=attended,
        runtime=runtime,
    )
    return resolve_settings(plan, options, os.environ)


def _read_task(request: Request) -> str | None:
    from ...compiler.api.arguments import read_text

    if not request.task_file:
        return request.task
    if request.task:
        raise click.UsageError("Give the task once: as text, or with --task-file.")
    text = read_text(request.task_file)
    if not text.strip():
        raise UserError(f"{request.task_file} is empty.", "Write the task in it, or give --task TEXT.")
    return text


def _read_worklist(plan: Plan, path: Path) -> Json:
    from ...runtime.model.worklists import given_worklist

    return given_worklist(plan, path)
