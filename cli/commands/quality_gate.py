"""`orchestrate quality-gate`: runs the gates on the working tree, without agents."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...runtime.git.repository import Repository
from ...runtime.quality.policy import MODES, PROFILES
from ..completers import specs
from ..options import existing_specs, formats
from ..terminal.output import show, show_json, tell
from ..views.evidence import RESULTS
from ..views.formatting import count, excerpt, first_line, marked, shell, short_list
from ..views.page import BLANK, Heading, Line, Page, Quote, Span, Table, Text, facts, joined

if TYPE_CHECKING:
    from ...runtime.quality.verdict import GateStatus, Verdict

_MAX_TESTS = 20
_MAX_LINES = 40


@click.command("quality-gate")
@click.argument("mode", type=click.Choice(list(MODES)), default="full")
@click.option(
    "--profile",
    type=click.Choice(list(PROFILES)),
    default="standard",
    help="minimal leaves out lint, types and coverage. strict wants a test and a lint command, and "
    "forgives no known failure, flaky pass or warning about the specs. Default: standard.",
)
@click.option(
    "--team",
    metavar="NAME",
    shell_complete=specs("teams"),
    help="The team whose workspace and acceptance count.",
)
@existing_specs
@formats()
def quality_gate(mode: str, profile: str, team: str | None, specs: Path | None, format: str) -> None:
    """Run the repository's gates on your working tree.

    They run on a copy that has your uncommitted and untracked files, and no agent starts.
    Exits 1 if a gate fails, or if none could run.

    \b
    Modes:
      quick   lint and tests
      full    also types, build and coverage (the default)
      pre-pr  also the team's acceptance, and a lint of the specs
    """
    from ...runtime.quality.verdict import check_quality

    verdict = check_quality(
        Repository.find(Path.cwd()),
        mode,
        profile,
        team=team,
        specs=specs,
        announce=lambda name: tell([Line(marked("running", f"checking {name}"))]),
    )
    if format == "json":
        show_json(verdict)
    else:
        show(_page(verdict))
    sys.exit(0 if verdict.status == "passed" else 1)


def _page(verdict: "Verdict") -> Page:
    yield Heading(f"Quality gate: {verdict.mode}, {verdict.profile} profile")
    yield Table([_row(gate) for gate in verdict.gates])
    for gate in verdict.gates:
        if gate.passed is False and gate.output:
            yield Heading(f"{gate.name} failed ({gate.category})")
            yield facts(("Failing tests", short_list(gate.failing_tests, _MAX_TESTS)))
            yield Quote(excerpt(gate.output, _MAX_LINES))
    yield BLANK
    if verdict.withheld and verdict.status == "failed":
        yield Line(
            f"The gates did not see {short_list(verdict.withheld)}: name in `workspace.copy` what they need."
        )
    yield from _conclusion(verdict)


def _row(gate: "GateStatus") -> list[Text]:
    commands = [command for command in map(shell, gate.commands) if command != gate.name]
    notes: list[Text] = [Span(first_line(command), "code") for command in commands]
    notes.append(gate.note)
    if gate.flaky:
        notes.append(Span("flaky", "warning"))
    if gate.known_failures:
        notes.append(Span(f"known failures: {short_list(gate.known_failures)}", "warning"))
    category = Span(gate.category, "bad") if gate.passed is False else ""
    return [marked(RESULTS[gate.passed]), gate.name, category, joined(notes)]


def _conclusion(verdict: "Verdict") -> Page:
    if verdict.status == "failed":
        yield Line(marked("failed", f"Failed: {', '.join(verdict.failed_categories)}"))
    elif verdict.status == "unchecked":
        yield Line(marked("not run", "Nothing was checked: no gate had anything to run."))
        yield Line("Name a command in specs/gates/tests.yaml, such as `run: ./run-tests.sh`.")
    else:
        not_run = [gate.name for gate in verdict.gates if gate.passed is None]
        passed = marked("passed", f"{count(len(verdict.gates) - len(not_run), 'gate')} passed")
        yield Line(joined([passed, f"not run: {short_list(not_run)}" if not_run else ""]))
