"""`orchestrate diff`: prints what a run or one of its tasks changed."""

import sys

import click

from ...compiler.errors import UserError
from ...compiler.text.suggestions import list_choices
from ..options import find_run, formats, names_run
from ..terminal.output import show, show_bytes, show_json, tell
from ..views.patch import patch_page


@click.command()
@names_run
@click.option("--task", metavar="ID", help="This task's change alone, even if it was rejected.")
@click.option("--stat", is_flag=True, help="Only the files, and how much each changed.")
@formats()
def diff(run: str | None, task: str | None, stat: bool, format: str) -> None:
    """Show what a run changed, as a patch.

    \b
    Examples:
      orchestrate diff --stat
      orchestrate diff --task implement/api | git apply
    """
    from ...runtime.control.results import diff_of, exact_patch

    folder = find_run(run)
    patch = diff_of(folder, task, stat=stat)
    if task and not patch:
        stage_tasks = [id for id in folder.read().tasks if id.startswith(f"{task}/")]
        if stage_tasks:
            raise UserError(
                f"{task} is a stage, and each of its tasks has a diff.",
                f"Name one: {list_choices(stage_tasks)}.",
            )
    if format == "json":
        show_json({"run": folder.id, "task": task, "diff": patch})
    elif not patch:
        tell(f"Task {task} changed nothing." if task else f"Nothing has landed in run {folder.id}.")
    elif sys.stdout.isatty():
        show(patch_page(patch))
    else:
        show_bytes(patch.encode() if stat else exact_patch(folder, task))
