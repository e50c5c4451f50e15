"""`orchestrate apply`: merges a run's result into the user's files."""

from pathlib import Path

import click

from ...runtime.git.command import decode_path
from ...runtime.git.repository import Repository
from ...runtime.storage.run_folders import Runs
from ..options import formats, names_run
from ..terminal.output import show, show_json
from ..views.formatting import count
from ..views.page import Line


@click.command()
@names_run
@click.option("--partial", is_flag=True, help="Take what landed, though the run did not pass.")
@formats()
def apply(run: str | None, partial: bool, format: str) -> None:
    """Merge a run's result into your files.

    The merge is three-way, so your own edits since the run began are kept. On a conflict nothing is
    written. Nothing is staged or committed, and no file is deleted that git has no copy of.
    """
    from ...runtime.control.apply import apply_run

    repository = Repository.find(Path.cwd())
    folder = Runs.of(repository.root).find(run)
    applied = apply_run(repository, folder, partial=partial)
    result = applied.result
    if format == "json":
        show_json(
            {
                "run": folder.id,
                "files": result.files,
                "not_deleted": result.not_deleted,
                "saved": result.saved,
                "saved_in": decode_path(str(folder.replaced)) if result.saved else None,
                "overridden": result.overridden,
                "built_on": applied.built_on,
            }
        )
        return
    if result.files:
        summary = f"Applied run {folder.id} to {count(len(result.files), 'file')}."
        lines = _listing(f"{summary} Nothing is staged or committed.", result.files)
    else:
        change = "other change" if result.not_deleted or result.overridden else "change"
        lines = [Line(f"Run {folder.id} has no {change} that your files lack.")]
    if result.files and applied.built_on:
        start = applied.built_on[:12]
        lines.append(Line(f"The run was built on {start}, which HEAD lacks, so this includes that work."))
    lines += _listing("You have edited what was applied before in these, and that stays:", result.overridden)
    lines += _listing("The run deleted these, but they stay, because git has no copy:", result.not_deleted)
    lines += _listing("Git had no copy of these before they were changed:", result.saved)
    if result.saved:
        lines.append(Line(f"Your versions are saved in {decode_path(str(folder.replaced))}"))
    show(lines)


def _listing(heading: str, paths: tuple[str, ...]) -> list[Line]:
    if not paths:
        return []
    return [Line(heading)] + [Line(path, 2) for path in paths]
