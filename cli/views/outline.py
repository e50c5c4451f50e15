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
from ...runtime.base import Survey
from ...runtime.bounds import Bounds, bounds
from ...runtime.checkouts.setup import setup_of
from ...runtime.git.repository import Repository
from ...runtime.preflight import problems
from ...runtime.problem import Problem
from ...runtime.settings import Settings, Workers
from .words import first_line, shell, some

if TYPE_CHECKING:
    from ...runtime.rehearsal import Briefing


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
    base: Survey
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
    briefs: list["Briefing"]


def outline(
    repository: Repository,
    plan: Plan,
    settings: Settings,
    *,
    base: str | None,
    command: str,
    with_briefs: bool,
) -> Preview:
    survey = repository.seeing(untracked=settings.sees_untracked).survey(base)
    uncopied = plan.team.workspace.copy if settings.runtime and "copy" not in settings.runtime.send else ()
    setup = setup_of(plan.team.workspace, _top_files(repository, survey, base))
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
        base=survey,
        runtime=settings.runtime,
        stays_here=(*survey.kept_back, *uncopied),
        setup=shell(setup) if setup else None,
        sandbox=plan.team.workspace.sandbox,
        readable=plan.team.workspace.readable,
        writable=plan.team.workspace.writable,
        stages=tuple(_stage(stage, plan, settings, survey) for stage in plan.stages.values()),
        waves=plan.waves,
        gates=tuple(dict.fromkeys(_gate(gate, survey) for gate in (*of_stages, *plan.gates))),
        back_to=plan.back_to,
        bounds=bounds(plan, settings),
        problems=tuple(map(Problem.of, problems(plan, settings, repository))),
        command=command,
        briefs=_briefs(plan, settings, survey) if with_briefs else [],
    )


def _top_files(repository: Repository, survey: Survey, base: str | None) -> list[str]:
    if base and survey.head:
        return repository.git.fields("ls-tree", "--name-only", survey.head)
    return [*repository.git.fields("ls-files", "--", ":(glob)*"), *survey.untracked]


def _stage(stage: Stage, plan: Plan, settings: Settings, survey: Survey) -> StageOutline:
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
        for_each=items if items is None or isinstance(items, str) else f"[{some([*map(_item, items)])}]",
        when=stage.when,
        owns=owns if plan.writes(stage) else (),
        role_owns=role_owns,
        gates=tuple(gate.name for gate in stage.gates),
        gate_details=tuple(_gate(gate, survey) for gate in stage.gates),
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


def _gate(gate: Gate, survey: Survey) -> GateOutline:
    notes = {"only when": first_line(gate.when or "", 70)}
    match gate:
        case RequireGate():
            checks = [gate.expression]
        case ApprovalGate():
            checks = [gate.question]
        case CriticGate():
            checks = [gate.role]
            notes |= {"asked": gate.ask, "through the lenses": some(gate.lenses)}
        case RunGate():
            found = [runner.command for runner in survey.found.get(gate.find or "", ())]
            checks = [shell(command) for command in ([gate.command] if gate.command else found)]
            red = "what is red at the base" if gate.known_failures == "base" else some(gate.known_failures)
            notes |= {"protects": some(gate.protect), "tolerates": red}
            notes |= {"must first fail with only": some(gate.must_fail_before)}
    told = tuple(f"{label} {value}" for label, value in notes.items() if value)
    return GateOutline(name=gate.name, kind=gate.kind, checks=tuple(checks), notes=told)


def _briefs(plan: Plan, settings: Settings, survey: Survey) -> list["Briefing"]:
    from ...runtime.rehearsal import briefs

    return briefs(plan, settings, survey)
