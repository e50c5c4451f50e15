"""What this machine has, and whether a team could run on it. No model is asked."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..compiler import extras
from ..compiler.abilities import CLIS
from ..compiler.build import compile_plan, find_root
from ..compiler.plan import DEFAULT_TOOLS, Plan, RunGate
from ..compiler.refusal import Refusal
from ..compiler.wording import command_line
from . import confinement, preflight
from .checkouts.setup import setup_of
from .choices import Choices, settle
from .executors import health
from .git.repository import Repository
from .jobs import Runner
from .problem import Problem
from .processes.probe import answer
from .settings import Settings
from .work.environment import first_on_path
from .work.readiness import to_probe

EXTRAS = {
    "litellm": ("litellm", "mcp"),
    "office": ("docx", "pptx"),
    "analytics": ("duckdb", "matplotlib"),
    "web-search": ("httpx", "markdownify"),
    "ui": ("starlette", "uvicorn"),
    "temporal": ("temporalio",),
}


class Agent(Struct, frozen=True, kw_only=True):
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


class Part(Struct, frozen=True):
    role: str
    executor: str | None
    access: str
    tools: tuple[str, ...]


class GateCommands(Struct, frozen=True):
    name: str
    commands: tuple[str, ...]
    """Empty where the repository has no such command."""


class Extra(Struct, frozen=True):
    name: str
    installed: bool
    remedy: str | None


class Diagnosis(Struct, frozen=True, kw_only=True):
    ok: bool = True
    repository: str | None = None
    team: str | None = None
    blueprint: str | None = None
    sandbox: str | None
    agents: tuple[Agent, ...]
    extras: tuple[Extra, ...]
    roles: tuple[Part, ...] = ()
    setup: str | None = None
    """Where there is one, only a live run can try the gates' commands."""
    gates: tuple[GateCommands, ...] = ()
    problems: tuple[Problem, ...] = ()
    """What would stop the team."""


def diagnose(cwd: Path, specs: Path | None, team: str | None, provider: str | None) -> Diagnosis:
    with ThreadPoolExecutor() as pool:
        agents = tuple(pool.map(_agent, CLIS))
    found = Diagnosis(sandbox=confinement.available(), agents=agents, extras=tuple(map(_extra, EXTRAS)))
    refusals: list[Refusal] = []
    try:
        plan = compile_plan(find_root(cwd), specs, team=team)
        settings = settle(plan, Choices(task="any", provider=provider), os.environ)
        found = replace(found, team=plan.team.name, blueprint=plan.blueprint, roles=_parts(plan, settings))
        repository = _repository(cwd, refusals)
        refusals += preflight.live_problems(plan, settings, repository or Repository(cwd))
        found = _with_gates(found, plan, repository, refusals) if repository else found
    except Refusal as refusal:
        refusals.append(refusal)
    return replace(found, ok=not refusals, problems=tuple(map(Problem.of, refusals)))


def _agent(kind: str) -> Agent:
    cli, path = CLIS[kind], shutil.which(kind)
    agent = Agent(name=kind, installed=bool(path), path=path, tested=cli.tested, install=cli.install)
    if not path:
        return agent
    return replace(
        agent,
        version=health.version(kind),
        abilities_known=health.is_known(kind),
        logged_in=health.logged_in(kind),
        key=health.key_of(kind),
        sandbox_fault=health.sandbox_fault(kind),
    )


def _extra(name: str) -> Extra:
    refusal = next(filter(None, (extras.missing(name, module) for module in EXTRAS[name])), None)
    return Extra(name, not refusal, refusal.remedy if refusal else None)


def _parts(plan: Plan, settings: Settings) -> tuple[Part, ...]:
    return tuple(
        Part(
            it.name,
            it.executor or settings.provider,
            it.access,
            DEFAULT_TOOLS if it.tools is None else it.tools,
        )
        for it in preflight.cast_of(plan)
    )


def _repository(cwd: Path, refusals: list[Refusal]) -> Repository | None:
    """To be outside a repository is no problem of the machine's. To lack git is."""
    try:
        return Repository.find(cwd)
    except Refusal as refusal:
        refusals += [] if "not in a git repository" in refusal.cause else [refusal]
        return None


def _with_gates(found: Diagnosis, plan: Plan, repository: Repository, refusals: list[Refusal]) -> Diagnosis:
    runners = repository.survey(None).found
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


def _cannot_start(runners: list[Runner], root: Path) -> Iterator[Refusal]:
    for runner in runners:
        path = first_on_path(*(root / folder for folder in runner.programs))
        status, text = answer(["/bin/sh", "-c", runner.probe or ":"], path)
        if status:
            yield Refusal(
                f"A gate runs `{command_line(runner.command)}`, which cannot start: {text.strip()}",
                "Install it, activate the environment that has it, or name the command that installs it as "
                "`workspace.setup` in the team's spec.",
            )
