"""Finds the problems that would stop a run, before any agent is paid.

Imports inside functions keep the preview quick to start.
"""

from collections.abc import Iterable, Iterator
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
    """A UserError as data, for JSON."""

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
    """The problems that the preview can show too, because finding them starts no agent and no command."""
    from ..ecosystems.discovery import project_problem

    found: list[UserError | None] = [
        *_request_problems(plan, settings),
        *_capability_problems(plan, settings),
        *_budget_problems(plan, settings),
    ]
    if not settings.runtime:
        found.append(project_problem(repository.root, has_setup=bool(plan.team.workspace.setup)))
    found += _dispatch_problems(settings, repository)
    return _distinct(found)


def live_problems(plan: Plan, settings: Settings, repository: Repository) -> list[UserError]:
    """All the problems that would stop a live run."""
    return _distinct(
        [
            *problems(plan, settings, repository),
            *_agent_cli_problems(plan, settings),
            _sandbox_problem(plan, settings),
        ]
    )


def essential_problems(plan: Plan, settings: Settings, repository: Repository) -> list[UserError]:
    """The problems that stop a run even with `--preflight none`."""
    return _distinct(
        [
            *_request_problems(plan, settings),
            _sandbox_problem(plan, settings),
            *_dispatch_problems(settings, repository),
        ]
    )


def combine_errors(errors: list[UserError]) -> UserError:
    """Returns one error that prints as all of them, each with its remedy."""
    *earlier, last = errors
    paragraphs = [str(error) for error in earlier] + [last.cause]
    return UserError("\n\n".join(paragraphs), last.remedy)


def roles_used(plan: Plan) -> list[Role]:
    """The roles that the run is known to call."""
    names: list[str | None] = []
    for stage in plan.stages.values():
        names += [stage.role, stage.plan_first]
    names += [gate.role for gate in plan.all_gates() if isinstance(gate, CriticGate)]
    if any(stage.for_each for stage in plan.stages.values()):
        names += plan.team.members
    return [plan.roles[name] for name in dict.fromkeys(names) if name]


def executor_roles(plan: Plan, settings: Settings) -> Iterator[tuple[Executor, Role]]:
    """Yields each role that the run calls and that has an executor, with that executor."""
    for role in roles_used(plan):
        if executor := settings.executor_of(plan, role):
            yield executor, role


def _request_problems(plan: Plan, settings: Settings) -> Iterator[UserError]:
    if not (settings.task.strip() or settings.worklist) and _needs_a_task(plan):
        yield UserError(
            "There is no task.", 'Say what to do with --task "...", --task-file FILE or the team\'s `goal`.'
        )
    if any(not settings.executor_of(plan, role) for role in roles_used(plan)):
        yield NONE_NAMED if settings.runtime else NO_AGENT


def _needs_a_task(plan: Plan) -> bool:
    """A blueprint needs no task if its inputs or its first stages say what to do."""
    if plan.inputs:
        return False
    first_stages = [plan.stages[stage_id] for stage_id in plan.waves[0]]
    return any(stage.role and not stage.prompt and not stage.for_each for stage in first_stages)


def _capability_problems(plan: Plan, settings: Settings) -> Iterator[UserError | None]:
    for executor, role in executor_roles(plan, settings):
        if settings.runtime:
            # The agents of a dispatched run are on its workers, so nothing needs to be installed here.
            yield executors.capability_problem(executor, role)
            continue
        yield executors.problem(executor, role)
        if KINDS[executor.kind].trusted:
            continue
        for name in role.tools or ():
            if name in plan.tools:
                yield requirements.problem(plan.tools[name])


def _agent_cli_problems(plan: Plan, settings: Settings) -> list[UserError | None]:
    """Starts each agent CLI to ask about its health, in parallel. No model is called."""
    roles_by_cli: dict[str, list[Role]] = {}
    for executor, role in executor_roles(plan, settings):
        if executor.kind in CLIS:
            roles_by_cli.setdefault(executor.kind, []).append(role)
    if settings.runtime or not roles_by_cli:
        return []
    from concurrent.futures import ThreadPoolExecutor

    stage_variables: set[str] = set()
    for stage in plan.stages.values():
        stage_variables.update(stage.env)

    def check_cli(kind: str) -> list[UserError | None]:
        return cli_problems(kind, roles_by_cli[kind], stage_variables, plan.team.workspace)

    found: list[UserError | None] = []
    with ThreadPoolExecutor() as pool:
        for errors in pool.map(check_cli, roles_by_cli):
            found += errors
    return found


def _sandbox_problem(plan: Plan, settings: Settings) -> UserError | None:
    from .. import sandbox

    # A dispatched run needs a sandbox on this machine only for its `derived` commands.
    if settings.runtime and not plan.team.workspace.derived:
        return None
    return sandbox.problem(plan.team.workspace)


def _dispatch_problems(settings: Settings, repository: Repository) -> Iterator[UserError | None]:
    if settings.runtime:
        from ..dispatch import payloads

        yield from payloads.problems(repository)


def _budget_problems(plan: Plan, settings: Settings) -> list[UserError]:
    """A budget cannot be enforced if one of the executors does not report what it spends."""
    remedy = "Use max_agent_calls or max_duration in its place."
    found: list[UserError] = []
    for role in roles_used(plan):
        found += [UserError(f"{cause}.", remedy) for cause in _unenforceable_budgets(plan, settings, role)]
    if found:
        return found

    example_roles: dict[str, Role] = {}
    for role in _roles_that_items_may_name(plan):
        for cause in _unenforceable_budgets(plan, settings, role):
            example_roles[cause] = role
    return [
        UserError(
            f"{cause}, and a task's item may name a role that runs on it, such as {role.name}.",
            f"{remedy} Or choose another `executor`: for the team, or for that role under its `members`.",
        )
        for cause, role in example_roles.items()
    ]


def _roles_that_items_may_name(plan: Plan) -> list[Role]:
    names: list[object] = []
    for stage in plan.stages.values():
        if not (stage.role and stage.for_each):
            continue
        if isinstance(stage.for_each, str):
            # An expression gives the items only at run time, so they could name any role.
            names += assignable_roles(plan)
        else:
            names += [item.get("role") for item in stage.for_each if hasattr(item, "get")]
    return [role for name, role in plan.roles.items() if name in names]


def _unenforceable_budgets(plan: Plan, settings: Settings, role: Role) -> Iterator[str]:
    executor = settings.executor_of(plan, role)
    if not executor:
        return
    cause = "The budget {} cannot be kept, because the executor {} reports no {}"
    if settings.limits.max_cost_usd is not None and not executors.reports_cost(executor, role):
        yield cause.format("max_cost_usd", executor.name, "cost")
    if settings.limits.max_tokens is not None and not executors.reports_tokens(executor):
        yield cause.format("max_tokens", executor.name, "tokens")


def _distinct(errors: Iterable[UserError | None]) -> list[UserError]:
    """Drops the Nones, and the errors whose text repeats."""
    by_text = {str(error): error for error in errors if error}
    return list(by_text.values())
