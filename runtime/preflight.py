"""What would make a run fail for reasons that are known before any agent is paid."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ..compiler.abilities import CLIS, KINDS
from ..compiler.plan import CriticGate, Executor, Plan, Role, Workspace
from ..compiler.refusal import Refusal
from . import executors
from .git.repository import Repository
from .jobs import AgentJob
from .secrets import declare_names
from .settings import Settings
from .tools import needs as tool_needs
from .worklists import assignable_roles

NO_AGENT = Refusal(
    "No agent is installed, and no executor is named.",
    f"Install one of {', '.join(f'{cli.title} (`{cli.install}`)' for cli in CLIS.values())}. Or write "
    "specs/executors/NAME.yaml, of the kind `litellm` for any model or `command` for a program of your own, "
    "and pass --provider NAME. `orchestrate demo` needs none of them.",
)
NONE_NAMED = Refusal("No executor is named.", "Name the one that the workers have, with --provider NAME.")


def problems(plan: Plan, settings: Settings, repository: Repository) -> list[Refusal]:
    """Starts no agent and none of the specs' commands, so the preview can show them too."""
    from .work.imports import problem as import_problem

    found = [*_of_request(plan, settings), *_abilities(plan, settings), *_budgets(plan, settings)]
    if not settings.runtime:
        found.append(import_problem(repository.root, has_setup=bool(plan.team.workspace.setup)))
    return _distinct([*found, *of_dispatch(settings, repository)])


def live_problems(plan: Plan, settings: Settings, repository: Repository) -> list[Refusal]:
    sandbox = _sandbox(plan, settings)
    return _distinct([*problems(plan, settings, repository), *health_problems(plan, settings), sandbox])


def health_problems(plan: Plan, settings: Settings) -> list[Refusal]:
    """What the agent CLIs have to be started for. They are asked side by side, and no model is."""
    parts = [(executor, role) for executor, role in parts_of(plan, settings) if executor.kind in CLIS]
    if settings.runtime or not parts:
        return []
    from concurrent.futures import ThreadPoolExecutor

    of_stages = {name for stage in plan.stages.values() for name in stage.env}

    def examine(kind: str) -> list[Refusal | None]:
        roles = [role for executor, role in parts if executor.kind == kind]
        return _health(kind, roles, of_stages, plan.team.workspace)

    with ThreadPoolExecutor() as pool:
        return _distinct(chain(*pool.map(examine, dict.fromkeys(executor.kind for executor, _ in parts))))


def essentials(plan: Plan, settings: Settings) -> Iterator[Refusal]:
    """What not even `--preflight none` can do without."""
    yield from _of_request(plan, settings)
    if refusal := _sandbox(plan, settings):
        yield refusal


def _sandbox(plan: Plan, settings: Settings) -> Refusal | None:
    """A dispatched run leaves this to its workers, but `derived` commands run here."""
    from . import confinement

    workspace = plan.team.workspace
    return confinement.problem(workspace) if workspace.derived or not settings.runtime else None


def _of_request(plan: Plan, settings: Settings) -> Iterator[Refusal]:
    roles = cast_of(plan)
    if not (settings.task.strip() or settings.worklist) and _needs_a_task(plan):
        yield Refusal(
            "There is no task.", 'Say what to do with --task "...", --task-file FILE or the team\'s `goal`.'
        )
    if any(not settings.executor_of(plan, role) for role in roles):
        yield NONE_NAMED if settings.runtime else NO_AGENT


def of_dispatch(settings: Settings, repository: Repository) -> Iterator[Refusal]:
    """Nor can it do without these."""
    if settings.runtime:
        from .dispatch.terms import problems

        yield from filter(None, problems(repository))


def of_worker(job: AgentJob, workspace: Workspace) -> Iterator[Refusal | None]:
    """All that is about the machine, which a dispatched run leaves to the worker that gets the job."""
    from . import confinement

    declare_names(*workspace.key_variables)
    yield confinement.problem(workspace)
    kind, role = job.executor.kind, job.role
    yield executors.problem(job.executor, role)
    if not KINDS[kind].trusted:
        yield from (tool_needs.problem(it) for it in job.tools if it.name in (role.tools or ()))
    if kind in CLIS:
        yield from _health(kind, [role], set(job.env), workspace)


def cast_of(plan: Plan) -> list[Role]:
    """The roles that the run is known to call on."""
    names = [
        *(name for stage in plan.stages.values() for name in (stage.role, stage.plan_first)),
        *(gate.role for gate in plan.all_gates() if isinstance(gate, CriticGate)),
        *(plan.team.members if any(stage.for_each for stage in plan.stages.values()) else ()),
    ]
    return [plan.roles[name] for name in dict.fromkeys(names) if name]


def parts_of(plan: Plan, settings: Settings) -> list[tuple[Executor, Role]]:
    return [(executor, role) for role in cast_of(plan) if (executor := settings.executor_of(plan, role))]


def as_one(problems: list[Refusal]) -> Refusal:
    *earlier, last = problems
    return Refusal("\n\n".join([*map(str, earlier), last.cause]), last.remedy)


def _distinct(found: Iterable[Refusal | None]) -> list[Refusal]:
    return list({str(problem): problem for problem in found if problem}.values())


def _needs_a_task(plan: Plan) -> bool:
    """A blueprint whose stages or inputs say what to do can go without."""
    first = (plan.stages[id] for id in plan.waves[0])
    return not plan.inputs and any(stage.role and not stage.prompt and not stage.for_each for stage in first)


def _abilities(plan: Plan, settings: Settings) -> Iterator[Refusal | None]:
    for executor, role in parts_of(plan, settings):
        yield executors.unfit(executor, role) if settings.runtime else executors.problem(executor, role)
        if not (KINDS[executor.kind].trusted or settings.runtime):
            yield from (
                tool_needs.problem(plan.tools[name]) for name in role.tools or () if name in plan.tools
            )


def _health(kind: str, roles: list[Role], also_set: set[str], workspace: Workspace) -> list[Refusal | None]:
    from .executors import health

    return [
        *(health.version_problem(kind, role) for role in roles),
        health.login_problem(kind, also_set),
        *(health.sandbox_problem(kind, role, workspace) for role in roles),
    ]


def _budgets(plan: Plan, settings: Settings) -> Iterator[Refusal]:
    """The roles that an item may name count too, since the run could not tell what they spend."""
    remedy = "Use max_agent_calls or max_duration in its place."
    known = [why for role in cast_of(plan) for why in _unmeasured(plan, settings, role)]
    yield from (Refusal(f"{why}.", remedy) for why in known)
    named = {why: role for role in _left_to_items(plan) for why in _unmeasured(plan, settings, role)}
    for why, role in () if known else named.items():
        yield Refusal(
            f"{why}, and a task's item may name a role that runs on it, such as {role.name}.",
            f"{remedy} Or choose another `executor`: for the team, or for that role under its `members`.",
        )


def _left_to_items(plan: Plan) -> list[Role]:
    names: list[object] = []
    for items in (stage.for_each for stage in plan.stages.values() if stage.role and stage.for_each):
        is_listed = not isinstance(items, str)
        names += (
            [it.get("role") for it in items if hasattr(it, "get")] if is_listed else assignable_roles(plan)
        )
    return [role for name, role in plan.roles.items() if name in names]


def _unmeasured(plan: Plan, settings: Settings, role: Role) -> Iterator[str]:
    if not (executor := settings.executor_of(plan, role)):
        return
    cause = "The budget {} cannot be kept, because the executor {} reports no {}"
    if settings.limits.max_cost_usd is not None and not executors.reports_cost(executor, role):
        yield cause.format("max_cost_usd", executor.name, "cost")
    if settings.limits.max_tokens is not None and not executors.reports_tokens(executor):
        yield cause.format("max_tokens", executor.name, "tokens")
