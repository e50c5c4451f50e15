"""A preview as data: the JSON that it prints, and what the text and the diagrams are drawn from."""

from typing import TYPE_CHECKING

from msgspec import Struct, json

from ...compiler.plan import EVERYTHING, Autonomy, Gate, GateKind, Json, Limits, Plan, RunGate, Runtime, Stage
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
    """The gate's commands, or its `subject`. Empty where the repository has no such command."""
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
    """The gates for the final tree."""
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
        gates=_final_gates(plan, repo_info),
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
    executor_name = model = None
    role_owns = EVERYTHING
    if stage.role:
        role = plan.roles[stage.role]
        role_owns = role.owns if role.access == "write" else ()
        model = role.model or None
        if executor := settings.executor_of(plan, role):
            executor_name = executor.name
            model = model or executor.model
    owns = role_owns if stage.owns is None else stage.owns
    handoff = plan.handoff_of(stage)
    return StageOutline(
        id=stage.id,
        description=stage.description,
        role=stage.role,
        executor=executor_name,
        model=model,
        run=shell(stage.run) if stage.run else None,
        needs=stage.needs,
        for_each=_for_each(stage),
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


def _for_each(stage: Stage) -> str | None:
    if stage.for_each is None or isinstance(stage.for_each, str):
        return stage.for_each
    names = [_item_name(item) for item in stage.for_each]
    return f"[{short_list(names)}]"


def _item_name(item: object) -> str:
    match item:
        case str(name) | {"id": str(name)}:
            return name
        case _:
            return json.encode(item).decode()


def _gate(gate: Gate, repo_info: RepoInfo) -> GateOutline:
    checks = _commands(gate, repo_info) if isinstance(gate, RunGate) else (gate.subject(),)
    notes: list[str] = []
    if when := first_line(gate.when or "", 70):
        notes.append(f"only when {when}")
    for label, value in gate.preview_notes().items():
        text = value if isinstance(value, str) else short_list(value)
        if text:
            notes.append(f"{label} {text}")
    return GateOutline(name=gate.name, kind=gate.kind, checks=checks, notes=tuple(notes))


def _commands(gate: RunGate, repo_info: RepoInfo) -> tuple[str, ...]:
    if gate.command:
        return (shell(gate.command),)
    return tuple(shell(found.command) for found in repo_info.found.get(gate.find or "", ()))


def _final_gates(plan: Plan, repo_info: RepoInfo) -> tuple[GateOutline, ...]:
    """The `run` gates of every stage are checked again on the final tree, before the plan's own gates."""
    gates: list[Gate] = []
    for stage in plan.stages.values():
        gates += [gate for gate in stage.gates if gate.kind == "run"]
    gates += plan.gates
    return tuple(dict.fromkeys(_gate(gate, repo_info) for gate in gates))


def _briefs(plan: Plan, settings: Settings, repo_info: RepoInfo) -> list["BriefPreview"]:
    from ...runtime.queries.brief_preview import briefs  # It loads the engine, so only on request.

    return briefs(plan, settings, repo_info)
