"""`orchestrate history`."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click

from ..runtime.git.branches import Branches
from ..runtime.git.command import Git
from ..runtime.state import Run
from ..runtime.summary import Summary, summarise
from . import completion
from .options import formats
from .past_runs import past_runs, run_folders
from .terminal.output import show, show_json
from .views.evidence import why_unverified
from .views.page import Table, Text, facts, section
from .views.words import cost, duration, first_line, marked


@click.command()
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the latest N.")
@click.option(
    "--provider",
    metavar="NAME",
    shell_complete=completion.specs("executors"),
    help="Only runs that used this executor.",
)
@click.option("--quality-failed-only", is_flag=True, help="Only failed runs that a gate or a critic stopped.")
@formats()
def history(limit: int | None, provider: str | None, quality_failed_only: bool, format: str) -> None:
    """List this repository's runs, newest first."""
    runs = (run for _, run in past_runs(provider) if not quality_failed_only or _failed_on_quality(run))
    branches = Branches(Git(Path.cwd()))
    summaries = [summarise(branches.review(run)) for run in islice(runs, limit)]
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
