"""`orchestrate clean`: frees the disk space of old runs."""

from pathlib import Path

import click

from ...runtime.git.repository import Repository
from ...runtime.storage.run_folders import Runs
from ..options import formats
from ..terminal.output import show, show_json
from ..views.formatting import count
from ..views.page import Line, Table, section


@click.command()
@click.option(
    "--all", "everything", is_flag=True, help="Also remove work that was never applied, and the history."
)
@formats()
def clean(everything: bool, format: str) -> None:
    """Free the disk space of this repository's runs. Work that was never applied is kept.

    So is a run that can be resumed.
    """
    from ...runtime.control import clean

    repository = Repository.find(Path.cwd())
    cleaned = clean.clean(repository, Runs.of(repository.root), everything=everything)
    if format == "json":
        show_json(cleaned)
    else:
        freed = f"Cleaned {count(len(cleaned.removed), 'run')} and freed {cleaned.freed_bytes / 1e6:,.1f} MB."
        show([Line(freed), *section("Kept", [Table(list(cleaned.kept.items()))])])
