"""A preview as data: the JSON that it prints, and what the text and the diagrams are drawn from."""

from typing import TYPE_CHECKING

from msgspec import Struct, json

from ...compiler.plan import (
    EVERYTHING,
    ApprovalGate,
    Autonomy,
    CriticGate,
    Gate,
    GateKind,
    Json,
    Limits,
    Plan,
    RequireGate,
    RunGate,
    Runtime,
    Stage,
)
from ...runtime.checkouts.setup import setup_of
from ...runtime.control.preflight import Problem, problems
from ...runtime.git.repository import Repository
from ...runtime.model.base import RepoInfo
from ...runtime.model.settings import Settings, Workers
from ...runtime.queries.bounds import Bounds, bounds
from .formatting import first_line, shell, short_list

if TYPE_CHECKING:
    from ...runtime.queries.brief_preview import BriefPreview


class GateOutline(Struct, frozen=True, kw_only=True):
    name: str
    kind: GateKind
    checks: tuple[str, ...]
    """Its commands, expression or question. Empty where the repository has no such command."""
    notes: tuple[str, ...] = ()


class StageOutline(Struct, frozen=True, kw_only=True):
    id: str
    description: str
    role: str | None
    executor: str | None
    model: str | None
    run: str | None
    needs: tuple[str, ...]
    for_each: str | None
    when: str | None
    owns: tuple[str, ...]
    """Empty for a stage that may change nothing."""
    role_owns: tuple[str, ...]
    gates: tuple[str, ...]
    gate_details: tuple[GateOutline, ...]
    retries: int
    gives_verdict: bool
    back_to: tuple[str, ...]
    plan_first: str | None
    artifacts: tuple[str, ...]
    retires: tuple[str, ...]
    max_stuck: int
    once: bool


class Preview(Struct, frozen=True, kw_only=True):
    mode: str = "dry-run"
    blueprint: str
    description: str
    team: str
    members: tuple[str, ...]
    task: str
    inputs: Json
    worklist: Json | None
    provider: str | None
    workers: Workers
    autonomy: Autonomy
    limits: Limits
    base: RepoInfo
    runtime: Runtime | None
    stays_here: tuple[str, ...]
    """What checkouts would have in a local run, and the workers do not get."""
    setup: str | None
    sandbox: bool
    readable: tuple[str, ...]
    writable: tuple[str, ...]
    stages: tuple[StageOutline, ...]
    waves: tuple[tuple[str, ...], ...]
    gates: tuple[GateOutline, ...]
    """For the final tree."""
    back_to: tuple[str, ...]
    bounds: Bounds
    problems: tuple[Problem, ...]
    command: str
    briefs: list["BriefPreview"]


def build_preview(
    repository: Repository,
    plan: Plan,
    settings: Settings,
    *,
    base: str | None,
    command: str,
    with_briefs: bool,
) -> Preview:
    repo_info = repository.with_visibility(untracked=settings.sees_untracked).info(base)
    uncopied = plan.team.workspace.copy if settings.runtime and "copy" not in settings.runtime.send else ()
    setup = setup_of(plan.team.workspace, _top_files(repository, repo_info, base))
    of_stages = (gate for stage in plan.stages.values() for gate in stage.gates if gate.kind == "run")
    return Preview(
        blueprint=plan.blueprint,
        description=plan.description,
        team=plan.team.name,
        members=plan.team.members,
        task=settings.task,
        inputs=settings.inputs,
        worklist=settings.worklist,
        provider=settings.provider,
        workers=settings.workers,
        autonomy=settings.autonomy,
        limits=settings.limits,
        base=repo_info,
        runtime=settings.runtime,
        stays_here=(*repo_info.kept_back, *uncopied),
        setup=shell(setup) if setup else None,
        sandbox=plan.team.workspace.sandbox,
        readable=plan.team.workspace.readable,
        writable=plan.team.workspace.writable,
        stages=tuple(_stage(stage, plan, settings, repo_info) for stage in plan.stages.values()),
        waves=plan.waves,
        gates=tuple(dict.fromkeys(_gate(gate, repo_info) for gate in (*of_stages, *plan.gates))),
        back_to=plan.back_to,
        bounds=bounds(plan, settings),
        problems=tuple(map(Problem.of, problems(plan, settings, repository))),
        command=command,
        briefs=_briefs(plan, settings, repo_info) if with_briefs else [],
    )


def _top_files(repository: Repository, repo_info: RepoInfo, base: str | None) -> list[str]:
    if base and repo_info.head:
        return repository.git.fields("ls-tree", "--name-only", repo_info.head)
    return [*repository.git.fields("ls-files", "--", ":(glob)*"), *repo_info.untracked]


def _stage(stage: Stage, plan: Plan, settings: Settings, repo_info: RepoInfo) -> StageOutline:
    role = plan.roles[stage.role] if stage.role else None
    executor = role and settings.executor_of(plan, role)
    role_owns = EVERYTHING if not role else role.owns if role.access == "write" else ()
    owns = role_owns if stage.owns is None else stage.owns
    items, handoff = stage.for_each, plan.handoff_of(stage)
    return StageOutline(
        id=stage.id,
        description=stage.description,
        role=stage.role,
        executor=executor.name if executor else None,
        model=(role.model if role else None) or (executor.model if executor else None),
        run=shell(stage.run) if stage.run else None,
        needs=stage.needs,
        for_each=items
        if items is None or isinstance(items, str)
        else f"[{short_list([*map(_item, items)])}]",
        when=stage.when,
        owns=owns if plan.writes(stage) else (),
        role_owns=role_owns,
        gates=tuple(gate.name for gate in stage.gates),
        gate_details=tuple(_gate(gate, repo_info) for gate in stage.gates),
        retries=stage.retries,
        gives_verdict=bool(handoff and "verdict" in handoff.family),
        back_to=stage.back_to,
        plan_first=stage.plan_first,
        artifacts=stage.artifacts,
        retires=stage.retires,
        max_stuck=stage.max_stuck,
        once=stage.once,
    )


def _item(item: object) -> str:
    match item:
        case str(name) | {"id": str(name)}:
            return name
        case _:
            return json.encode(item).decode()


def _gate(gate: Gate, repo_info: RepoInfo) -> GateOutline:
    notes = {"only when": first_line(gate.when or "", 70)}
    match gate:
        case RequireGate():
            checks = [gate.expression]
        case ApprovalGate():
            checks = [gate.question]
        case CriticGate():
            checks = [gate.role]
            notes |= {"asked": gate.ask, "through the lenses": short_list(gate.lenses)}
        case RunGate():
            found = [runner.command for runner in repo_info.found.get(gate.find or "", ())]
            checks = [shell(command) for command in ([gate.command] if gate.command else found)]
            red = (
                "what is red at the base"
                if gate.known_failures == "base"
                else short_list(gate.known_failures)
            )
            notes |= {"protects": short_list(gate.protect), "tolerates": red}
            notes |= {"must first fail with only": short_list(gate.must_fail_before)}
    told = tuple(f"{label} {value}" for label, value in notes.items() if value)
    return GateOutline(name=gate.name, kind=gate.kind, checks=tuple(checks), notes=told)


def _briefs(plan: Plan, settings: Settings, repo_info: RepoInfo) -> list["BriefPreview"]:
    from ...runtime.queries.brief_preview import briefs

    return briefs(plan, settings, repo_info)
