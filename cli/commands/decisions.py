"""`orchestrate approve` and `orchestrate reject`: answer the question that a run waits on."""

from pathlib import Path

import click

from ...runtime.model.events import Question
from ...runtime.storage.run_folders import RunFolder
from ..options import FILE, find_run, formats, names_run
from ..terminal.output import show, show_json
from ..views.messages import step

_question_option = click.option("--id", "question", metavar="ID", help="Which question, if several wait.")


@click.command()
@names_run
@_question_option
@click.option("--edit", type=FILE, help="Approve the tasks in this file in place of the proposed ones.")
@formats()
def approve(run: str | None, question: str | None, edit: Path | None, format: str) -> None:
    """Say yes to the plan or the change that a run waits on.

    A run that is still alive acts on it. One that has exited is continued by `resume`.
    """
    from ...runtime.control.steering import decide

    folder = find_run(run)
    asked = decide(folder, approved=True, question=question, edit=edit)
    _confirm(folder, "Approved, as edited" if edit else "Approved", asked, format)


@click.command()
@names_run
@_question_option
@click.option("--reason", required=True, metavar="TEXT", help="What the agent should do differently.")
@formats()
def reject(run: str | None, question: str | None, reason: str, format: str) -> None:
    """Send a plan or a change back to its agent, with a reason."""
    from ...runtime.control.steering import decide

    folder = find_run(run)
    asked = decide(folder, approved=False, question=question, reason=reason)
    _confirm(folder, "Rejected", asked, format)


def _confirm(folder: RunFolder, decision: str, question: Question, format: str) -> None:
    if format == "json":
        show_json(
            {"run": folder.id, "id": question.id, "question": question.text, "decision": decision.lower()}
        )
        return
    show(f"{decision}: {question.text}")
    if not folder.is_running():
        show([step("Continue the run", "resume", folder.id, live=True)])
