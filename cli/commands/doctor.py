"""`orchestrate doctor`: shows whether this machine can run a team."""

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

    diagnosis = diagnose(Path.cwd(), specs, team, provider)
    if format == "json":
        show_json(diagnosis)
    else:
        show(_page(diagnosis))
    sys.exit(0 if diagnosis.ok else 1)


def _page(diagnosis: "Diagnosis") -> Page:
    repository = diagnosis.repository or ""
    if not repository and diagnosis.team:
        repository = "none here, so no gate is checked"
    no_sandbox = Span("none: install bubblewrap, or set `sandbox: false`", "warning")
    installed = [extra.name for extra in diagnosis.extras if extra.installed]
    yield Heading("This machine")
    yield facts(
        ("repository", repository),
        ("sandbox", diagnosis.sandbox or no_sandbox),
        ("extras", ", ".join(installed) or "none"),
    )
    yield from section("Agent CLIs", [Table([_agent_row(agent) for agent in diagnosis.agents])])
    roles = [
        (role.role, role.executor or "-", role.access, ", ".join(role.tools) or "none")
        for role in diagnosis.roles
    ]
    title = f"Team {diagnosis.team} · blueprint {diagnosis.blueprint}"
    yield from section(title, [Table(roles, ["role", "executor", "access", "tools"])])
    yield from section("Gates", _gates_page(diagnosis))
    # An extra's remedy is a sentence, a colon, and the command that installs it.
    installs = [Shell(extra.remedy.partition(": ")[2]) for extra in diagnosis.extras if extra.remedy]
    yield from section("Extras not installed", installs)
    yield Heading("What would stop the team" if diagnosis.problems else [mark("passed"), " Ready to run"])
    for problem in diagnosis.problems:
        yield from problem_page(problem.cause, problem.remedy)


def _agent_row(agent: "AgentStatus") -> list[Text]:
    if not agent.installed:
        return [mark("skipped"), agent.name, "", Span(f"not installed: {agent.install}", "faint")]
    logins = {True: "logged in", False: Span("not logged in", "warning"), None: "login not known"}
    notes: list[Text] = [f"key in {agent.key}" if agent.key else logins[agent.logged_in]]
    if not agent.abilities_known:
        notes.append(Span(f"abilities unknown: the oldest tested version is {agent.oldest}", "warning"))
    if agent.sandbox_fault:
        notes.append(Span(f"no sandbox: {agent.sandbox_fault}", "warning"))
    is_ready = agent.abilities_known and agent.logged_in is not False and not agent.sandbox_fault
    return [mark("passed" if is_ready else "failed"), agent.name, agent.version or "?", joined(notes)]


def _gates_page(diagnosis: "Diagnosis") -> Page:
    nothing = Span("no command found, so a run cannot be verified by it", "warning")
    yield Table([(gate.name, joined(gate.commands) or nothing) for gate in diagnosis.gates])
    if diagnosis.setup and diagnosis.gates:
        yield Line(Span(f"A live run tries them first, after `{diagnosis.setup}`.", "faint"), 2)
