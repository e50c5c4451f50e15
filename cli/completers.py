"""Completes the names of specs and runs for the shell."""

from collections.abc import Callable
from pathlib import Path

import click

from ..compiler.errors import UserError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def specs(kind: str) -> Completer:
    return lambda ctx, _, incomplete: spec_names(kind, ctx.params.get("specs"), incomplete)


def runs(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    from ..runtime.storage.run_folders import Runs

    root = _repository_root()
    if not root:
        return []
    return [run.id for run in Runs.of(root).all() if run.id.startswith(incomplete)]


def spec_names(kind: str, folder: Path | None, incomplete: str) -> list[str]:
    """Only file names are read, so that a broken spec cannot break completion."""
    from ..compiler.sources import BUILT_IN

    if not folder:
        folder = (_repository_root() or Path.cwd()) / "specs"
    names: set[str] = set()
    for directory in (BUILT_IN, folder):
        for file in (directory / kind).glob("*.y*ml"):
            if file.stem.startswith(incomplete):
                names.add(file.stem)
    return sorted(names)


def _repository_root() -> Path | None:
    from ..runtime.git.repository import Repository

    try:
        return Repository.find(Path.cwd()).root
    except UserError:
        return None
