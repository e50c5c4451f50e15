"""`orchestrate logs`."""

from collections.abc import Iterator, Mapping

import click

from ...compiler.errors import UserError
from ...compiler.suggestions import one_of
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
        folder.kept_store()  # It refuses a run whose files, logs included, have been cleaned away.
    states = (state for state, _ in until_it_stops(folder)) if follow else [state]
    if format == "json":
        *_, state = states
        jobs = (job for job in _jobs(state, task) if folder.log(job.started.job).exists())
        show_json([_Record(folder, job) for job in jobs])
        return
    printer = LogPrinter(folder)
    for state in states:
        for job in _jobs(state, task):
            printer.catch_up(job, growing=follow and state.status == "running" and not job.ended_at)
    if printer.last is None:
        tell("Nothing has been logged.")


class _Record(Mapping[str, object]):
    """A job in JSON. Its log is read only as it is printed, so one log at a time is in memory."""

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
    return [job for job in run.jobs.values() if not task or f"{job.started.task}/".startswith(f"{task}/")]


def _require_task(run: Run, task: str | None, *, follow: bool) -> None:
    known = dict.fromkeys([*run.tasks, *run.plan.stages])
    may_come = follow and run.status == "running" and (task or "").partition("/")[0] in known
    if task and task not in known and not may_come:
        raise UserError(f"Run {run.id} has no task {task!r}.", f"Its tasks are: {one_of(known)}.")
