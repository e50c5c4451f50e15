"""What would make a run fail for reasons that are known before any agent is paid."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Self

from msgspec import Struct

from ...compiler.capabilities import CLIS, KINDS
from ...compiler.errors import UserError
from ...compiler.plan import CriticGate, Executor, Plan, Role
from .. import executors
from ..git.repository import Repository
from ..model.settings import Settings
from ..model.worklists import assignable_roles
from ..runner.agent_readiness import cli_problems
from ..tools import requirements


class Problem(Struct, frozen=True):
    cause: str
    remedy: str

    @classmethod
    def of(cls, error: UserError) -> Self:
        return cls(error.cause, error.remedy)


NO_AGENT = UserError(
    "No agent is installed, and no executor is named.",
    f"Install one of {', '.join(f'{cli.title} (`{cli.install}`)' for cli in CLIS.values())}. Or write "
    "specs/executors/NAME.yaml, of the kind `litellm` for any model or `command` for a program of your own, "
    "and pass --provider NAME. `orchestrate demo` needs none of them.",
)
NONE_NAMED = UserError("No executor is named.", "Name the one that the workers have, with --provider NAME.")


def problems(plan: Plan, settings: Settings, repository: Repository) -> list[UserError]:
    """Starts no agent and none of the specs' commands, so the preview can show them too."""
    from ..ecosystems.python_imports import problem as import_problem

    found = [*_of_request(plan, settings), *_abilities(plan, settings), *_budgets(plan, settings)]
    if not settings.runtime:
        found.append(import_problem(repository.root, has_setup=bool(plan.team.workspace.setup)))
    return _distinct([*found, *dispatch_problems(settings, repository)])


def live_problems(plan: Plan, settings: Settings, repository: Repository) -> list[UserError]:
    sandbox = _sandbox(plan, settings)
    return _distinct([*problems(plan, settings, repository), *health_problems(plan, settings), sandbox])


def health_problems(plan: Plan, settings: Settings) -> list[UserError]:
    """What the agent CLIs have to be started for. They are asked side by side, and no model is."""
    parts = [(executor, role) for executor, role in executor_roles(plan, settings) if executor.kind in CLIS]
    if settings.runtime or not parts:
        return []
    from concurrent.futures import ThreadPoolExecutor

    of_stages = {name for stage in plan.stages.values() for name in stage.env}

    def examine(kind: str) -> list[UserError | None]:
        roles = [role for executor, role in parts if executor.kind == kind]
        return cli_problems(kind, roles, of_stages, plan.team.workspace)

    with ThreadPoolExecutor() as pool:
        return _distinct(chain(*pool.map(examine, dict.fromkeys(executor.kind for executor, _ in parts))))


def essential_problems(plan: Plan, settings: Settings) -> Iterator[UserError]:
    """What not even `--preflight none` can do without."""
    yield from _of_request(plan, settings)
    if error := _sandbox(plan, settings):
        yield error


def _sandbox(plan: Plan, settings: Settings) -> UserError | None:
    """A dispatched run leaves this to its workers, but `derived` commands run here."""
    from .. import sandbox

    workspace = plan.team.workspace
    return sandbox.problem(workspace) if workspace.derived or not settings.runtime else None


def _of_request(plan: Plan, settings: Settings) -> Iterator[UserError]:
    roles = roles_used(plan)
    if not (settings.task.strip() or settings.worklist) and _needs_a_task(plan):
        yield UserError(
            "There is no task.", 'Say what to do with --task "...", --task-file FILE or the team\'s `goal`.'
        )
    if any(not settings.executor_of(plan, role) for role in roles):
        yield NONE_NAMED if settings.runtime else NO_AGENT


def dispatch_problems(settings: Settings, repository: Repository) -> Iterator[UserError]:
    """Nor can it do without these."""
    if settings.runtime:
        from ..dispatch.payloads import problems

        yield from filter(None, problems(repository))


def roles_used(plan: Plan) -> list[Role]:
    """The roles that the run is known to call on."""
    names = [
        *(name for stage in plan.stages.values() for name in (stage.role, stage.plan_first)),
        *(gate.role for gate in plan.all_gates() if isinstance(gate, CriticGate)),
        *(plan.team.members if any(stage.for_each for stage in plan.stages.values()) else ()),
    ]
    return [plan.roles[name] for name in dict.fromkeys(names) if name]


def executor_roles(plan: Plan, settings: Settings) -> list[tuple[Executor, Role]]:
    return [(executor, role) for role in roles_used(plan) if (executor := settings.executor_of(plan, role))]


def combine_errors(problems: list[UserError]) -> UserError:
    *earlier, last = problems
    return UserError("\n\n".join([*map(str, earlier), last.cause]), last.remedy)


def _distinct(found: Iterable[UserError | None]) -> list[UserError]:
    return list({str(problem): problem for problem in found if problem}.values())


def _needs_a_task(plan: Plan) -> bool:
    """A blueprint whose stages or inputs say what to do can go without."""
    first = (plan.stages[id] for id in plan.waves[0])
    return not plan.inputs and any(stage.role and not stage.prompt and not stage.for_each for stage in first)


def _abilities(plan: Plan, settings: Settings) -> Iterator[UserError | None]:
    for executor, role in executor_roles(plan, settings):
        yield (
            executors.capability_problem(executor, role)
            if settings.runtime
            else executors.problem(executor, role)
        )
        if not (KINDS[executor.kind].trusted or settings.runtime):
            yield from (
                requirements.problem(plan.tools[name]) for name in role.tools or () if name in plan.tools
            )


def _budgets(plan: Plan, settings: Settings) -> Iterator[UserError]:
    """The roles that an item may name count too, since the run could not tell what they spend."""
    remedy = "Use max_agent_calls or max_duration in its place."
    known = [why for role in roles_used(plan) for why in _unmeasured(plan, settings, role)]
    yield from (UserError(f"{why}.", remedy) for why in known)
    named = {why: role for role in _left_to_items(plan) for why in _unmeasured(plan, settings, role)}
    for why, role in () if known else named.items():
        yield UserError(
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
