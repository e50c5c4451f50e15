"""What this machine has, and whether a team could run on it. No model is asked."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...compiler import extras
from ...compiler.api import compile_plan, find_root
from ...compiler.capabilities import CLIS
from ...compiler.errors import UserError
from ...compiler.plan import DEFAULT_TOOLS, Plan, RunGate
from ...compiler.wording import command_line
from .. import sandbox
from ..checkouts.setup import setup_of
from ..checks.readiness import to_probe
from ..executors import health
from ..git.repository import Repository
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
}


class AgentStatus(Struct, frozen=True, kw_only=True):
    name: str
    installed: bool
    path: str | None = None
    version: str | None = None
    tested: str
    abilities_known: bool = False
    logged_in: bool | None = None
    """None where the CLI cannot tell, and where a key stands in for a login."""
    key: str | None = None
    """The name of that key's variable."""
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
    """Empty where the repository has no such command."""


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
    """Where there is one, only a live run can try the gates' commands."""
    gates: tuple[GateCommands, ...] = ()
    problems: tuple[Problem, ...] = ()
    """What would stop the team."""


def diagnose(cwd: Path, specs: Path | None, team: str | None, provider: str | None) -> Diagnosis:
    with ThreadPoolExecutor() as pool:
        agents = tuple(pool.map(_agent, CLIS))
    found = Diagnosis(sandbox=sandbox.available(), agents=agents, extras=tuple(map(_extra, EXTRAS)))
    refusals: list[UserError] = []
    try:
        plan = compile_plan(find_root(cwd), specs, team=team)
        settings = resolve_settings(plan, RunOptions(task="any", provider=provider), os.environ)
        found = replace(found, team=plan.team.name, blueprint=plan.blueprint, roles=_parts(plan, settings))
        repository = _repository(cwd, refusals)
        refusals += preflight.live_problems(plan, settings, repository or Repository(cwd))
        found = _with_gates(found, plan, repository, refusals) if repository else found
    except UserError as error:
        refusals.append(error)
    return replace(found, ok=not refusals, problems=tuple(map(Problem.of, refusals)))


def _agent(kind: str) -> AgentStatus:
    cli, path = CLIS[kind], shutil.which(kind)
    agent = AgentStatus(name=kind, installed=bool(path), path=path, tested=cli.tested, install=cli.install)
    if not path:
        return agent
    return replace(
        agent,
        version=health.version(kind),
        abilities_known=health.is_known(kind),
        logged_in=health.logged_in(kind),
        key=health.key_of(kind),
        sandbox_fault=health.sandbox_failure(kind),
    )


def _extra(name: str) -> ExtraStatus:
    error = next(filter(None, (extras.missing(name, module) for module in EXTRAS[name])), None)
    return ExtraStatus(name, not error, error.remedy if error else None)


def _parts(plan: Plan, settings: Settings) -> tuple[RoleStatus, ...]:
    return tuple(
        RoleStatus(
            it.name,
            it.executor or settings.provider,
            it.access,
            DEFAULT_TOOLS if it.tools is None else it.tools,
        )
        for it in preflight.roles_used(plan)
    )


def _repository(cwd: Path, refusals: list[UserError]) -> Repository | None:
    """To be outside a repository is no problem of the machine's. To lack git is."""
    try:
        return Repository.find(cwd)
    except UserError as error:
        refusals += [] if "not in a git repository" in error.cause else [error]
        return None


def _with_gates(found: Diagnosis, plan: Plan, repository: Repository, refusals: list[UserError]) -> Diagnosis:
    runners = repository.info(None).found
    setup = setup_of(plan.team.workspace, [path.name for path in repository.root.iterdir()])
    gates: list[GateCommands] = []
    for gate in (gate for gate in plan.all_gates() if isinstance(gate, RunGate)):
        commands = [gate.command] if gate.command else [it.command for it in runners.get(gate.find or "", ())]
        gates.append(GateCommands(gate.name, tuple(map(command_line, commands))))
    refusals += () if setup else _cannot_start(to_probe(plan.all_gates(), runners), repository.root)
    return replace(
        found,
        repository=str(repository.root),
        setup=command_line(setup) if setup else None,
        gates=tuple(dict.fromkeys(gates)),
    )


def _cannot_start(runners: list[CheckCommand], root: Path) -> Iterator[UserError]:
    for runner in runners:
        path = first_on_path(*(root / folder for folder in runner.programs))
        status, text = answer(["/bin/sh", "-c", runner.probe or ":"], path)
        if status:
            yield UserError(
                f"A gate runs `{command_line(runner.command)}`, which cannot start: {text.strip()}",
                "Install it, activate the environment that has it, or name the command that installs it as "
                "`workspace.setup` in the team's spec.",
            )
