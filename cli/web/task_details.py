"""The details that the page fetches for a task: its record, diff, logs and artifacts."""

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

MAX_SHOWN = 200_000
"""The page is sent at most this many characters of a diff, or bytes of a log."""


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
    summaries = {task_key(task): task for task in summarise(run).tasks}
    summary = summaries.get(key)
    if not summary:
        raise UserError(f"Run {run.id} has no such task now.", "Choose one from its list.")
    tasks = {(task.cycle, task.id): task for task in run.all_tasks()}
    task = tasks.get((summary.cycle, summary.id))
    # A task has the same id in each cycle, so its jobs are told apart by when they started.
    start = summary.started_at or float("inf")
    end = summary.ended_at or float("inf")
    jobs: list[JobStarted] = []
    for job in run.jobs.values():
        if job.started.task == summary.id and job.started.kind != "merge" and start <= job.started_at <= end:
            jobs.append(job.started)
    return TaskDetails(
        task=summary,
        item=task.assignment.item if task else None,
        change=Pick(task.change.commit, task.change.files) if task and task.change else None,
        artifacts=task.artifacts if task else None,
        jobs=jobs,
    )


def diff_ends(run: Run, question: str) -> tuple[str, str]:
    """Returns the two commits that a question compares or, without a question, the base and the tip."""
    if not question:
        return run.base.commit.id, run.tip.id
    asked = run.waiting_for.get(question)
    if not asked or not asked.question.diff:
        raise UserError(f"No open question named {question!r} has a diff.", "It may have been decided.")
    return asked.question.diff


def task_ends(folder: RunFolder, task: TaskDetails) -> tuple[str, str]:
    if not task.change:
        raise UserError(f"Task {task.task.id} has changed nothing.", "Its handoff says what it found.")
    return Store(folder.kept_store()).isolate_pick(task.change)


def start_of_diff(folder: RunFolder, old: str, new: str) -> Excerpt:
    patch = diff_between(folder, old, new)
    return Excerpt(patch[:MAX_SHOWN], whole=len(patch) <= MAX_SHOWN)


def artifact(folder: RunFolder, task: TaskDetails, path: str) -> bytes:
    if not task.artifacts or path not in task.artifacts.paths:
        raise UserError(f"Task {task.task.id} has no artifact {path!r}.", "Choose one from its list.")
    return Store(folder.kept_store()).git.run("cat-file", "blob", f"{task.artifacts.commit}:{path}")


def end_of_log(folder: RunFolder, job: int) -> Excerpt:
    return Excerpt(*watching.end_of_log(folder, job, MAX_SHOWN))
