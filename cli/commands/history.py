"""`orchestrate history`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import click

from ...compiler.errors import UserError
from ...runtime.control.run_options import PROVIDER_ALIASES
from ...runtime.git.repository import Repository
from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary, summarise
from ...runtime.storage.run_folders import RunFolder, Runs
from ..completers import specs
from ..options import formats
from ..terminal.output import show, show_json, tell
from ..views.evidence import why_unverified
from ..views.formatting import cost, duration, first_line, marked
from ..views.page import Table, Text, facts, section
from ..watching import review_branches


@click.command()
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the latest N.")
@click.option(
    "--provider",
    metavar="NAME",
    shell_complete=specs("executors"),
    help="Only runs that used this executor.",
)
@click.option("--quality-failed-only", is_flag=True, help="Only failed runs that a gate or a critic stopped.")
@formats()
def history(limit: int | None, provider: str | None, quality_failed_only: bool, format: str) -> None:
    """List this repository's runs, newest first."""
    runs = (run for _, run in past_runs(provider) if not quality_failed_only or _failed_on_quality(run))
    summaries = [summarise(run) for run in review_branches(islice(runs, limit))]
    if format == "json":
        show_json(summaries)
    elif summaries:
        header = ["run", "status", "blueprint", "took", "cost", "task"]
        show(
            [Table([_row(summary) for summary in summaries], header, indent=0, clip=True, spare=(4, 3, 2, 5))]
        )
        show(section("Passed, but not verified", [facts(*_doubts(summaries))]))
    elif provider or quality_failed_only:
        show("No run fits.")
    else:
        show("No run can be read." if run_folders() else "This repository has no runs yet.")


def _failed_on_quality(run: Run) -> bool:
    stuck = (task for task in run.all_tasks() if task.state == "stuck")
    stopped = any(it.category in ("gate", "critic") for task in stuck for it in task.failures[-1:])
    return run.status == "failed" and (stopped or any(gate.passed is False for gate in run.final_gates))


def _doubts(summaries: Iterable[Summary]) -> list[tuple[str, str]]:
    return [(summary.run, why_unverified(summary.unverified)) for summary in summaries if summary.unverified]


def _row(summary: Summary) -> list[Text]:
    return [
        summary.run,
        marked(summary.status, "verified" if summary.verified else ""),
        summary.blueprint,
        duration(summary.elapsed),
        "" if summary.usage.cost_usd is None else cost(summary.usage),
        first_line(summary.task, 80),
    ]


def run_folders() -> list[RunFolder]:
    return Runs.of(Repository.find(Path.cwd()).root).all()


def past_runs(provider: str | None) -> Iterator[tuple[RunFolder, Run]]:
    """Newest first. One that cannot be read is named on stderr, and left out."""
    for folder in run_folders():
        try:
            run = folder.read()
        except UserError as error:
            tell(f"Run {folder.id} is left out. {error.cause}")
            continue
        if not provider or _used(run, provider):
            yield folder, run


def _used(run: Run, provider: str) -> bool:
    used = {run.settings.provider, *(job.started.executor for job in run.jobs.values())}
    return provider in used or PROVIDER_ALIASES.get(provider, provider) in used
