"""`orchestrate doctor`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..completers import specs
from ..options import existing_specs, formats
from ..terminal.output import show, show_json
from ..views.formatting import mark
from ..views.messages import problem_page
from ..views.page import Heading, Line, Page, Shell, Span, Table, Text, facts, joined, section

if TYPE_CHECKING:
    from ...runtime.control.doctor import AgentStatus, Diagnosis


@click.command()
@click.option("--team", metavar="NAME", shell_complete=specs("teams"), help="The team to check.")
@click.option(
    "--provider",
    metavar="NAME",
    shell_complete=specs("executors"),
    help="The executor for roles that name none.",
)
@existing_specs
@formats()
def doctor(team: str | None, provider: str | None, specs: Path | None, format: str) -> None:
    """Check that this machine can run a team.

    It asks each agent CLI for its version and login, and spends no tokens. The exit status is 1 if
    something would stop the team.
    """
    from ...runtime.control.doctor import diagnose

    found = diagnose(Path.cwd(), specs, team, provider)
    if format == "json":
        show_json(found)
    else:
        show(_page(found))
    sys.exit(0 if found.ok else 1)


def _page(found: "Diagnosis") -> Page:
    yield Heading("This machine")
    yield facts(
        ("repository", found.repository or ("none here, so no gate is checked" if found.team else "")),
        ("sandbox", found.sandbox or Span("none: install bubblewrap, or set `sandbox: false`", "warning")),
        ("extras", ", ".join(extra.name for extra in found.extras if extra.installed) or "none"),
    )
    yield from section("Agent CLIs", [Table([_agent(agent) for agent in found.agents])])
    roles = [(it.role, it.executor or "-", it.access, ", ".join(it.tools) or "none") for it in found.roles]
    title = f"Team {found.team} · blueprint {found.blueprint}"
    yield from section(title, [Table(roles, ["role", "executor", "access", "tools"])])
    yield from section("Gates", _gates(found))
    lacking = (extra for extra in found.extras if extra.remedy)
    yield from section("Extras not installed", (Shell(str(it.remedy).partition(": ")[2]) for it in lacking))
    yield Heading("What would stop the team" if found.problems else [mark("passed"), " Ready to run"])
    for problem in found.problems:
        yield from problem_page(problem.cause, problem.remedy)


def _agent(agent: "AgentStatus") -> list[Text]:
    if not agent.installed:
        return [mark("skipped"), agent.name, "", Span(f"not installed: {agent.install}", "faint")]
    logins = {True: "logged in", False: Span("not logged in", "warning"), None: "login not known"}
    notes = [
        f"key in {agent.key}" if agent.key else logins[agent.logged_in],
        "" if agent.abilities_known else Span(f"abilities unknown: {agent.tested} was tested", "warning"),
        Span(f"no sandbox: {agent.sandbox_fault}", "warning") if agent.sandbox_fault else "",
    ]
    is_well = agent.abilities_known and agent.logged_in is not False and not agent.sandbox_fault
    return [mark("passed" if is_well else "failed"), agent.name, agent.version or "?", joined(notes)]


def _gates(found: "Diagnosis") -> Page:
    nothing = Span("no command found, so a run cannot be verified by it", "warning")
    yield Table([(gate.name, joined(gate.commands) or nothing) for gate in found.gates])
    if found.setup and found.gates:
        yield Line(Span(f"A live run tries them first, after `{found.setup}`.", "faint"), 2)
