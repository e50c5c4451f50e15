"""Reports what this machine has, and whether a team could run on it. No model is called."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.api import compile_plan, find_root
from ...compiler.capabilities import CLIS
from ...compiler.errors import UserError
from ...compiler.installation import extras
from ...compiler.plan import DEFAULT_TOOLS, Plan, RunGate
from ...compiler.text.wording import command_line
from .. import sandbox
from ..checkouts.setup import setup_of
from ..checks.readiness import to_probe
from ..executors import health
from ..git.repository import NotARepository, Repository
from ..model.jobs import CheckCommand
from ..model.settings import Settings
from ..processes.probe import answer
from ..sandbox.environment import first_on_path
from . import preflight
from .preflight import Problem
from .run_options import RunOptions, resolve_settings

EXTRAS = {
    "litellm": ("litellm", "mcp"),
    "office": ("docx", "pptx"),
    "analytics": ("duckdb", "matplotlib"),
    "web-search": ("httpx", "markdownify"),
    "ui": ("starlette", "uvicorn"),
    "temporal": ("temporalio",),
    "acp": ("acp",),
}
"""The package's optional extras, each with the modules that it installs."""


class AgentStatus(Struct, frozen=True, kw_only=True):
    name: str
    installed: bool
    path: str | None = None
    version: str | None = None
    tested: str
    oldest: str
    abilities_known: bool = False
    logged_in: bool | None = None
    """None if the CLI cannot tell, or if it uses an API key in place of a login."""
    key: str | None = None
    """The name of the variable that holds the API key."""
    sandbox_fault: str | None = None
    install: str


class RoleStatus(Struct, frozen=True):
    role: str
    executor: str | None
    access: str
    tools: tuple[str, ...]


class GateCommands(Struct, frozen=True):
    name: str
    commands: tuple[str, ...]
    """Empty if the repository has no such command."""


class ExtraStatus(Struct, frozen=True):
    name: str
    installed: bool
    remedy: str | None


class Diagnosis(Struct, frozen=True, kw_only=True):
    ok: bool = True
    repository: str | None = None
    team: str | None = None
    blueprint: str | None = None
    sandbox: str | None
    agents: tuple[AgentStatus, ...]
    extras: tuple[ExtraStatus, ...]
    roles: tuple[RoleStatus, ...] = ()
    setup: str | None = None
    """The setup command. If there is one, the gates' commands are not tried, because they may need it."""
    gates: tuple[GateCommands, ...] = ()
    problems: tuple[Problem, ...] = ()
    """The problems that would stop a run."""


def diagnose(cwd: Path, specs: Path | None, team: str | None, provider: str | None) -> Diagnosis:
    with ThreadPoolExecutor() as pool:
        agents = tuple(pool.map(_agent_status, CLIS))
    diagnosis = Diagnosis(
        sandbox=sandbox.available(), agents=agents, extras=tuple(map(_extra_status, EXTRAS))
    )
    errors: list[UserError] = []
    try:
        plan = compile_plan(find_root(cwd), specs, team=team)
        settings = resolve_settings(plan, RunOptions(task="any", provider=provider), os.environ)
        diagnosis = replace(
            diagnosis, team=plan.team.name, blueprint=plan.blueprint, roles=_role_statuses(plan, settings)
        )
        repository = _find_repository(cwd, errors)
        errors += preflight.live_problems(plan, settings, repository or Repository(cwd))
        if repository:
            diagnosis = _with_gates(diagnosis, plan, repository, errors)
    except UserError as error:
        errors.append(error)
    return replace(diagnosis, ok=not errors, problems=tuple(map(Problem.of, errors)))


def _agent_status(kind: str) -> AgentStatus:
    cli = CLIS[kind]
    path = shutil.which(kind)
    agent = AgentStatus(
        name=kind, installed=bool(path), path=path, tested=cli.tested, oldest=cli.oldest, install=cli.install
    )
    if not path:
        return agent
    return replace(
        agent,
        version=health.version(kind),
        abilities_known=health.is_tested_version(kind),
        logged_in=health.logged_in(kind),
        key=health.key_variable(kind),
        sandbox_fault=health.sandbox_failure(kind),
    )


def _extra_status(name: str) -> ExtraStatus:
    for module in EXTRAS[name]:
        if error := extras.missing(name, module):
            return ExtraStatus(name, installed=False, remedy=error.remedy)
    return ExtraStatus(name, installed=True, remedy=None)


def _role_statuses(plan: Plan, settings: Settings) -> tuple[RoleStatus, ...]:
    statuses: list[RoleStatus] = []
    for role in preflight.roles_used(plan):
        tools = DEFAULT_TOOLS if role.tools is None else role.tools
        statuses.append(RoleStatus(role.name, role.executor or settings.provider, role.access, tools))
    return tuple(statuses)


def _find_repository(cwd: Path, errors: list[UserError]) -> Repository | None:
    try:
        return Repository.find(cwd)
    except NotARepository:
        pass  # The machine can be checked from any folder.
    except UserError as error:
        errors.append(error)
    return None


def _with_gates(
    diagnosis: Diagnosis, plan: Plan, repository: Repository, errors: list[UserError]
) -> Diagnosis:
    """Adds the setup and the gates' commands. A command that cannot start is added to `errors`."""
    found_commands = repository.info(None).found
    setup = setup_of(plan.team.workspace, [path.name for path in repository.root.iterdir()])
    gates: list[GateCommands] = []
    for gate in plan.all_gates():
        if not isinstance(gate, RunGate):
            continue
        if gate.command:
            commands = [gate.command]
        else:
            commands = [check.command for check in found_commands.get(gate.find or "", ())]
        gates.append(GateCommands(gate.name, tuple(map(command_line, commands))))
    if not setup:
        errors += _probe_errors(to_probe(plan.all_gates(), found_commands), repository.root)
    return replace(
        diagnosis,
        repository=str(repository.root),
        setup=command_line(setup) if setup else None,
        gates=tuple(dict.fromkeys(gates)),
    )


def _probe_errors(checks: list[CheckCommand], root: Path) -> Iterator[UserError]:
    for check in checks:
        program_folders = [root / folder for folder in check.programs]
        status, output = answer(["/bin/sh", "-c", check.probe or ":"], first_on_path(*program_folders))
        if status:
            yield UserError(
                f"A gate runs `{command_line(check.command)}`, which cannot start: {output.strip()}",
                "Install it, activate the environment that has it, or name the command that installs it as "
                "`workspace.setup` in the team's spec.",
            )
