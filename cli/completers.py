"""The names of specs and runs that a shell is offered."""

from collections.abc import Callable
from pathlib import Path

import click

from ..compiler.errors import UserError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def specs(kind: str) -> Completer:
    return lambda ctx, _, incomplete: spec_names(kind, ctx.params.get("specs"), incomplete)


def runs(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    from ..runtime.storage.run_folders import Runs

    root = _root()
    return [run.id for run in Runs.of(root).all() if run.id.startswith(incomplete)] if root else []


def spec_names(kind: str, folder: Path | None, incomplete: str) -> list[str]:
    """From file names alone, so that a broken spec cannot break the shell."""
    from ..compiler.sources import BUILT_IN

    own = folder or (_root() or Path.cwd()) / "specs"
    files = (file for specs in (BUILT_IN, own) for file in (specs / kind).glob("*.y*ml"))
    return sorted({file.stem for file in files if file.stem.startswith(incomplete)})


def _root() -> Path | None:
    from ..runtime.git.repository import Repository

    try:
        return Repository.find(Path.cwd()).root
    except UserError:
        return None
