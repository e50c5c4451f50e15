"""What stands behind a row: a task's record, its diff, its logs and its artifacts."""

from msgspec import Struct

from ...compiler.errors import UserError
from ...runtime.control.results import diff_between
from ...runtime.git.store import Store
from ...runtime.model.events import JobStarted
from ...runtime.model.jobs import Pick
from ...runtime.model.state import Run
from ...runtime.queries.summary import TaskSummary, summarise
from ...runtime.storage.run_folders import RunFolder
from .. import watching
from .rows import task_key

MOST_SHOWN = 200_000
"""Characters of a diff, or bytes of a log."""


class TaskDetails(Struct, frozen=True, kw_only=True):
    task: TaskSummary
    item: object
    change: Pick | None
    artifacts: Pick | None
    jobs: list[JobStarted]


class Excerpt(Struct, frozen=True):
    text: str
    whole: bool


def task_details(run: Run, key: str) -> TaskDetails:
    summary = {task_key(it): it for it in summarise(run).tasks}.get(key)
    if not summary:
        raise UserError(f"Run {run.id} has no such task now.", "Choose one from its list.")
    task = {(it.cycle, it.id): it for it in run.all_tasks()}.get((summary.cycle, summary.id))
    first, last = summary.started_at or float("inf"), summary.ended_at or float("inf")
    jobs = (it for it in run.jobs.values() if it.started.task == summary.id and it.started.kind != "merge")
    return TaskDetails(
        task=summary,
        item=task.assignment.item if task else None,
        change=Pick(task.change.commit, task.change.files) if task and task.change else None,
        artifacts=task.artifacts if task else None,
        jobs=[job.started for job in jobs if first <= job.started_at <= last],
    )


def diff_ends(run: Run, question: str) -> tuple[str, str]:
    """The commits that a question is about or, without one, all that has landed."""
    if not question:
        return run.base.commit.id, run.tip.id
    if not (asked := run.waiting_for.get(question)) or not asked.question.diff:
        raise UserError(f"No open question named {question!r} has a diff.", "It may have been decided.")
    return asked.question.diff


def task_ends(folder: RunFolder, task: TaskDetails) -> tuple[str, str]:
    if not task.change:
        raise UserError(f"Task {task.task.id} has changed nothing.", "Its handoff says what it found.")
    return Store(folder.kept_store()).isolate_pick(task.change)


def start_of_diff(folder: RunFolder, old: str, new: str) -> Excerpt:
    patch = diff_between(folder, old, new)
    return Excerpt(patch[:MOST_SHOWN], whole=len(patch) <= MOST_SHOWN)


def artifact(folder: RunFolder, task: TaskDetails, path: str) -> bytes:
    if not task.artifacts or path not in task.artifacts.paths:
        raise UserError(f"Task {task.task.id} has no artifact {path!r}.", "Choose one from its list.")
    return Store(folder.kept_store()).git.run("cat-file", "blob", f"{task.artifacts.commit}:{path}")


def end_of_log(folder: RunFolder, job: int) -> Excerpt:
    return Excerpt(*watching.end_of_log(folder, job, MOST_SHOWN))
