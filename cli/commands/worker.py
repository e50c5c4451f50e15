"""`orchestrate worker`: does the jobs of runs that another machine dispatches."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ...compiler.errors import UserError
from ...compiler.installation import extras
from ...compiler.installation.state_folder import state_folder
from ...compiler.plan import Runtime
from ...runtime.control.live_flag import require_live
from ...runtime.git.repository import Repository
from ..completers import specs
from ..options import existing_specs
from ..terminal.output import tell
from ..views.messages import command_line


@click.command()
@click.option(
    "--dispatch",
    metavar="NAME",
    shell_complete=specs("runtimes"),
    help="The runtime spec of this repository to serve. The options below override it.",
)
@existing_specs
@click.option("--address", metavar="HOST:PORT", help="The Temporal server.")
@click.option("--git-remote", metavar="URL", help="The repository through which the work travels.")
@click.option("--namespace", metavar="NAME", help="Default: default.")
@click.option("--task-queue", metavar="NAME", help="Default: teamwright.")
@click.option("--tls/--no-tls", default=None, help="Default: on where a key or a certificate is given.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds the API key.")
@click.option("--tls-ca-env", metavar="VARIABLE", help="The variable that names the authority's PEM file.")
@click.option("--tls-cert-env", metavar="VARIABLE", help="The variable that names the client's PEM file.")
@click.option("--tls-key-env", metavar="VARIABLE", help="The variable that names its key's PEM file.")
@click.option("--slots", type=click.IntRange(1), default=4, metavar="N", help="Jobs at once. Default: 4.")
@click.option("--name", help="What runs call this worker. Default: PID@HOST.")
def worker(dispatch: str | None, specs: Path | None, slots: int, name: str | None, **given: Any) -> None:
    """Do the jobs of runs that other machines coordinate.

    It runs whatever its task queue is given, with this machine's agent logins, so it needs
    ORCHESTRATE_EXECUTE_LIVE=1. On SIGTERM or Ctrl-C it finishes its jobs and takes no more.

    \b
    Examples:
      orchestrate worker --dispatch farm
      orchestrate worker --address temporal.internal:7233 --git-remote git@host:jobs.git --slots 8
    """
    require_live(os.environ, command_line(*sys.argv[1:]))
    overrides = {key: value for key, value in given.items() if value is not None}
    runtime = _resolve_runtime(dispatch, specs, overrides)
    extras.require("temporal", "temporalio")
    from ...runtime.dispatch.worker import serve

    name = name or f"{os.getpid()}@{socket.gethostname()}"
    serve(runtime, name=name, slots=slots, home=state_folder(), say=_print_progress)


def _resolve_runtime(dispatch: str | None, specs: Path | None, overrides: dict[str, Any]) -> Runtime:
    from ...compiler.api import compile_runtime, find_root
    from ...runtime.dispatch.remote import locate

    root = find_root(Path.cwd())
    if dispatch:
        runtime = compile_runtime(root, specs, dispatch)
    elif {"address", "git_remote"} <= overrides.keys():
        runtime = Runtime(name="", **overrides)
    else:
        raise click.UsageError("Name a runtime with --dispatch, or give --address and --git-remote.")
    if not runtime:
        raise UserError(
            f"The runtime `{dispatch}` is local, and needs no worker.", "Name one of kind `temporal`."
        )
    runtime = replace(runtime, **overrides)
    repository = Repository(root) if (root / ".git").exists() else None
    return replace(runtime, git_remote=locate(runtime.git_remote, repository))


def _print_progress(line: str) -> None:
    with suppress(OSError):  # A worker keeps going if its terminal is closed.
        tell(line)
