"""`orchestrate history`: lists the repository's runs."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import click

from ...compiler.capabilities import PROVIDER_ALIASES
from ...compiler.errors import UserError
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
    runs = (run for _, run in past_runs(provider))
    if quality_failed_only:
        runs = filter(_failed_on_quality, runs)
    summaries = [summarise(run) for run in review_branches(islice(runs, limit))]
    if format == "json":
        show_json(summaries)
    elif summaries:
        header = ["run", "status", "blueprint", "took", "cost", "task"]
        rows = [_row(summary) for summary in summaries]
        show([Table(rows, header, indent=0, clip=True, spare=(4, 3, 2, 5))])
        show(section("Passed, but not verified", [facts(*_unverified_rows(summaries))]))
    elif provider or quality_failed_only:
        show("No run fits.")
    else:
        show("No run can be read." if run_folders() else "This repository has no runs yet.")


def _failed_on_quality(run: Run) -> bool:
    if run.status != "failed":
        return False
    for task in run.all_tasks():
        if task.state == "stuck" and task.failures and task.failures[-1].category in ("gate", "critic"):
            return True
    return any(gate.passed is False for gate in run.final_gates)


def _unverified_rows(summaries: Iterable[Summary]) -> list[tuple[str, str]]:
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
    """Yields the runs, newest first. A run that cannot be read is skipped, with a note on stderr."""
    for folder in run_folders():
        try:
            run = folder.read()
        except UserError as error:
            tell(f"Run {folder.id} is left out. {error.cause}")
            continue
        if not provider or _used_provider(run, provider):
            yield folder, run


def _used_provider(run: Run, provider: str) -> bool:
    used = {job.started.executor for job in run.jobs.values()}
    used.add(run.settings.provider)
    return provider in used or PROVIDER_ALIASES.get(provider, provider) in used
