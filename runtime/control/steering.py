"""Records a person's decisions, messages, pauses and cancellations in a run's journal, from any process."""

import os
import time
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from ...compiler.errors import UserError
from ...compiler.plan import Json
from ..git.repository import Repository
from ..model.events import CancelAsked, Decided, OperatorEvent, PauseAsked, Question, Said
from ..model.state import Run, Task
from ..model.worklists import read_for
from ..processes.masking import mask, masked
from ..storage.journal import Journal, JournalEntry
from ..storage.run_folders import RunFolder
from .run_options import RunOptions


def decide(
    folder: RunFolder,
    *,
    approved: bool,
    question: str | None = None,
    reason: str = "",
    edit: Path | None = None,
) -> Question:
    _forbid_inside_a_job("decide")
    if not approved and not reason.strip():
        raise UserError("The reason is empty.", "The agent needs to know what to change.")
    run = folder.read()
    asked = _find_question(run, question)
    edited = None
    if edit:
        if not (asked.plan and asked.task):
            cause = f"{asked.id} is not about a plan, so there is nothing to edit."
            raise UserError(cause, "Leave out --edit.")
        edited = _read_edited_plan(run, run.tasks[asked.task], edit)
    with _recording(folder, Decided(asked.id, approved, mask(reason), edited)) as run:
        # Another process may have answered the question meanwhile, in which case this raises.
        return _find_question(run, asked.id)


def say(folder: RunFolder, text: str) -> None:
    _forbid_inside_a_job("speak for the person who runs the team")
    if not text.strip():
        raise UserError("The message is empty.", 'Give it as text: orchestrate say "..."')
    with _recording(folder, Said(mask(text))) as run:
        if run.status == "cancelled":
            raise UserError(f"Run {run.id} was cancelled, so nobody would hear it.", "Start a new run.")


def pause(folder: RunFolder) -> None:
    with _recording(folder, PauseAsked()) as run:
        if run.status != "running" or not folder.is_live():
            raise UserError(f"Run {run.id} is not running.", "`orchestrate status` says how it stands.")


def cancel(repository: Repository, folder: RunFolder) -> None:
    with _recording(folder, CancelAsked()) as run:
        if run.status in ("passed", "failed", "cancelled"):
            raise UserError(f"Run {run.id} has already ended: {run.status}.", "There is nothing to cancel.")
    # A run that has just stopped still holds its lock, but will not read the journal again.
    while folder.is_live() and folder.read().status in ("waiting", "paused"):
        time.sleep(0.05)
    if not folder.is_live() and folder.read().status != "cancelled":
        from .launch import resume

        # This resume starts no agent. It only brings the branch up to date and records the end.
        resume(repository, folder, RunOptions(), retry_blocked=False, watch=lambda run, folder, entries: None)


def _read_edited_plan(run: Run, task: Task, path: Path) -> Json:
    from ..engine.api import objection

    edited = masked(read_for(run.plan, task.stage, path))
    if why := objection(run, task, edited):
        raise UserError(
            f"{path} does not pass the gates of `{task.stage.id}`: {why}", "Mend it and try again."
        )
    return edited


@contextmanager
def _recording(folder: RunFolder, event: OperatorEvent) -> Generator[Run]:
    """In one transaction, yields the run's state and then records the event, unless the block raises."""
    with closing(Journal(folder.journal)) as journal:
        run = journal.load()
        with journal.writing():
            journal.catch_up(run)
            yield run
            journal.append([JournalEntry(time.time(), event)])


def _forbid_inside_a_job(action: str) -> None:
    if os.environ.get("ORCHESTRATE_RUN"):
        raise UserError(
            f"A job of a run cannot {action}: ORCHESTRATE_RUN is set.", "Do it from your own terminal."
        )


def _find_question(run: Run, name: str | None) -> Question:
    """Finds an open question by its id or its task's id. If only one is open, it needs no name."""
    questions = [asked.question for asked in run.waiting_for.values()]
    if not questions:
        raise UserError(
            f"Run {run.id} is not waiting for a decision.", "`orchestrate status` says how it stands."
        )
    matches = [question for question in questions if question.id == name]
    if not matches:
        matches = [question for question in questions if name is None or question.task == name]
    if len(matches) == 1:
        return matches[0]
    if name:
        cause = f"No open question is named {name!r}."
    else:
        cause = f"Run {run.id} has {len(questions)} open questions."
    options = "\n".join(f"  --id {question.id}  {question.text}" for question in questions)
    raise UserError(cause, f"Choose one:\n{options}")
