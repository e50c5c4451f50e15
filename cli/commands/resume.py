"""`orchestrate resume`: continues a run that has stopped."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from ...runtime.control.live_flag import require_live
from ...runtime.control.run_options import RunOptions, read_runtime_again
from ...runtime.git.repository import Repository
from ...runtime.storage.run_folders import Runs
from ..execution import finish, is_attended, progress_watcher
from ..options import formats, names_run, tuning
from ..views.messages import command_line


@click.command()
@names_run
@click.option("--retry-blocked", is_flag=True, help="Give stuck tasks new attempts.")
@tuning
@formats()
def resume(run: str | None, **options: Any) -> None:
    """Continue a run that is waiting, paused, interrupted or stuck.

    No finished job runs again. The run keeps its settings, but for the options given here.
    It needs ORCHESTRATE_EXECUTE_LIVE=1.

    \b
    Examples:
      orchestrate resume
      orchestrate resume --retry-blocked --limit max_cost_usd=10
    """
    continue_run(run, **options)


def continue_run(
    run: str | None,
    *,
    retry_blocked: bool,
    preflight: str,
    format: str,
    tmux: bool,
    dispatch: str | None,
    **overrides: Any,
) -> None:
    from ...runtime.control import launch

    require_live(os.environ, command_line(*sys.argv[1:]))
    repository = Repository.find(Path.cwd())
    folder = Runs.of(repository.root).find(run)
    runtime = None
    if dispatch:
        runtime = read_runtime_again(repository.root, folder.read().settings.runtime, dispatch)
    options = RunOptions(attended=is_attended(), runtime=runtime, **overrides)
    with progress_watcher(tmux) as watch:
        ended = launch.resume(
            repository,
            folder,
            options,
            retry_blocked=retry_blocked,
            watch=watch,
            preflight=preflight == "auto",
        )
    finish(ended, format)
