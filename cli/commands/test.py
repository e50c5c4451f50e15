"""`orchestrate test`: play the scenarios, which test the specs without a model."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...compiler.diagnostics import as_text
from ...compiler.plan import Json
from ..completers import specs
from ..options import existing_specs, formats
from ..terminal.output import show, show_json
from ..views.formatting import count, duration, excerpt, marked
from ..views.page import BLANK, Line, Page, Quote, Span, Verbatim

if TYPE_CHECKING:
    from ...runtime.queries.summary import Summary
    from ...runtime.scenarios.scenario import Mismatch, ScenarioResult


@click.command()
@click.argument("names", nargs=-1, metavar="[SCENARIO]...", shell_complete=specs("scenarios"))
@existing_specs
@formats()
def test(names: tuple[str, ...], specs: Path | None, format: str) -> None:
    """Test your specs with scripted agents, for free.

    Plays each scenario in specs/scenarios/, or the named ones, in a scratch copy of the repository.
    Gates really run. No agent and no `notify` command does, and a `run` stage only where the scenario
    says so. Exits 1 if a scenario fails.
    """
    from ...runtime.git.repository import Repository
    from ...runtime.scenarios.play import play_all
    from ...runtime.scenarios.scenario import load

    repository = Repository.find(Path.cwd())
    results: list[ScenarioResult] = []
    for result in play_all(repository, load(repository.root, specs, names)):
        results.append(result)
        if format == "text":
            show(_page(result))
    failed = sum(not result.passed for result in results)
    if format == "json":
        show_json({"passed": not failed, "scenarios": [_as_json(result) for result in results]})
    else:
        tally = f"{len(results) - failed} of {count(len(results), 'scenario')} passed."
        show([BLANK, Line(Span(tally, "bad" if failed else "good"))])
    sys.exit(1 if failed else 0)


def _page(result: "ScenarioResult") -> Page:
    took = Span(f"  {duration(result.run.elapsed)}" if result.run else "", "faint")
    yield Line([marked("passed" if result.passed else "failed", result.name), took])
    if not result.passed:
        yield from (BLANK, Verbatim(as_text(mismatch.place for mismatch in result.mismatches)), BLANK)
        if result.run:
            yield from _what_happened(result.run)


def _what_happened(run: "Summary") -> Page:
    """Shows the run's failures in detail, because a scenario's run is deleted afterwards."""
    yield Line(f"The run ended as {run.status}. {run.reason}", indent=2)
    for question in run.waiting_for:
        yield Line(f"{question.task or 'acceptance'} asks: {question.question}", indent=2)
    previous_detail = ""
    for title, detail in _failures(run):
        yield Line(title, indent=2)
        if detail != previous_detail:
            yield Quote(excerpt(detail, 10), indent=4)
        previous_detail = detail
    yield BLANK


def _failures(run: "Summary") -> Iterator[tuple[str, str]]:
    """Yields a title and the detail of each failure."""
    for red in run.red_at_base:
        yield f"{red.gate} was red before the run", red.detail
    for task in run.tasks:
        for failure in task.failures:
            title = f"{task.id}, cycle {task.cycle}, attempt {failure.attempt}: {failure.category}"
            yield title, failure.detail
    for gate in run.gates:
        if gate.passed is False:
            yield f"The final check {gate.name} failed", gate.detail


def _as_json(result: "ScenarioResult") -> Json:
    mismatches = [_mismatch_as_json(mismatch) for mismatch in result.mismatches]
    return {"name": result.name, "passed": result.passed, "mismatches": mismatches, "run": result.run}


def _mismatch_as_json(mismatch: "Mismatch") -> Json:
    place = mismatch.place
    return {
        "file": place.relative_file,
        "line": place.line,
        "column": place.column,
        "rule": place.rule,
        "message": place.message,
        "expected": mismatch.expected,
        "actual": mismatch.actual,
    }
