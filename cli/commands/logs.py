"""`orchestrate logs`: prints the logs of a run's jobs."""

from collections.abc import Iterator, Mapping

import click

from ...compiler.errors import UserError
from ...compiler.text.suggestions import list_choices
from ...runtime.model.state import JobRun, Run
from ...runtime.storage.run_folders import RunFolder
from ..options import find_run, formats, names_run
from ..terminal.log_printer import LogPrinter
from ..terminal.output import show_json, tell
from ..watching import until_it_stops


@click.command()
@names_run
@click.option("--task", metavar="ID", help="Only the jobs of this task, or of this stage.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run stops.")
@formats()
def logs(run: str | None, task: str | None, follow: bool, format: str) -> None:
    """Print what a run's agents, commands and gates wrote.

    \b
    Example:
      orchestrate logs --task implement/api --follow
    """
    folder = find_run(run)
    state = folder.read()
    _require_task(state, task, follow=follow)
    if state.jobs:
        folder.kept_store()  # This raises an error if `clean` has removed the run's logs.
    states = (state for state, _ in until_it_stops(folder)) if follow else [state]
    if format == "json":
        *_, state = states  # With --follow, this waits for the run to stop.
        jobs = (job for job in _jobs(state, task) if folder.log(job.started.job).exists())
        show_json([_JobRecord(folder, job) for job in jobs])
        return
    printer = LogPrinter(folder)
    for state in states:
        for job in _jobs(state, task):
            printer.catch_up(job, growing=follow and state.status == "running" and not job.ended_at)
    if printer.last_job is None:
        tell("Nothing has been logged.")


class _JobRecord(Mapping[str, object]):
    """A job and its log, for JSON. The log is read as it is printed, so only one is in memory at a time."""

    def __init__(self, folder: RunFolder, job: JobRun) -> None:
        started = job.started
        self._log = folder.log(started.job)
        self._fields = {"job": started.job, "kind": started.kind, "task": started.task, "role": started.role}

    def __getitem__(self, name: str) -> object:
        return self._log.read_text("utf-8", errors="replace") if name == "log" else self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._fields, "log"])

    def __len__(self) -> int:
        return len(self._fields) + 1


def _jobs(run: Run, task: str | None) -> list[JobRun]:
    """`task` names a task, or a stage with all its tasks."""
    if not task:
        return list(run.jobs.values())
    return [job for job in run.jobs.values() if f"{job.started.task}/".startswith(f"{task}/")]


def _require_task(run: Run, task: str | None, *, follow: bool) -> None:
    known = dict.fromkeys([*run.tasks, *run.plan.stages])
    if not task or task in known:
        return
    stage = task.partition("/")[0]
    may_appear_later = follow and run.status == "running" and stage in known
    if not may_appear_later:
        raise UserError(f"Run {run.id} has no task {task!r}.", f"Its tasks are: {list_choices(known)}.")
