"""The least and the most agent calls that a plan can make."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from ...compiler.plan import CriticGate, Gate, Plan, Role, RunGate, Stage
from ..model import stage_order
from ..model.settings import Settings
from ..model.worklists import assignable_roles, given_for_stage


class Bounds(Struct, frozen=True):
    """The least is for a run in which all goes well. The most leaves out what rejections and crashes add."""

    min_agent_calls: int
    max_agent_calls: int
    open_ended: tuple[str, ...]
    """Stages whose items are neither known nor limited. The most counts `max_plan_tasks` items for each."""
    max_per_item: dict[str, int]
    """The most calls for one item of each open-ended stage."""
    max_besides_items: int
    max_turns_per_call: int
    max_seconds_per_call: float
    """With the turns, the highest limits of any agent. Each is 0 for a plan that calls none."""


def bounds(plan: Plan, settings: Settings) -> Bounds:
    limits = settings.limits
    repeated = _repeatable_stages(plan)
    least = _least_gate_calls(plan.gates)
    final_rounds = limits.max_cycles if plan.back_to else 1
    most = _gate_calls(plan.gates) * (1 + CriticGate.FINAL_RETRIES) * final_rounds
    per_item: dict[str, int] = {}
    for stage in plan.stages.values():
        rounds = limits.max_cycles if stage.id in repeated and not stage.once else 1
        most_per_task = _most_calls_per_task(stage) * rounds
        least += _least_calls(plan, settings, stage)
        most += most_per_task * _most_tasks(stage, limits.max_plan_tasks)
        if isinstance(stage.for_each, str) and _most_calls_per_task(stage) and not _planner_of(plan, stage):
            per_item[stage.id] = most_per_task

    besides_items = most - limits.max_plan_tasks * sum(per_item.values())
    if limits.max_agent_calls is not None:
        most = min(most, limits.max_agent_calls)
    agents = list(_agents(plan))
    turns = max((role.max_iterations for role, _ in agents), default=0)
    seconds = max((settings.time_limit(role, stage) for role, stage in agents), default=0)
    return Bounds(min(least, most), most, tuple(per_item), per_item, besides_items, turns, seconds)


def _agents(plan: Plan) -> Iterator[tuple[Role, Stage | None]]:
    """Yields each role that may be called, with the stage whose own work it does."""
    for stage in plan.stages.values():
        if stage.role:
            yield plan.roles[stage.role], stage
        if stage.role and isinstance(stage.for_each, str):
            for name in assignable_roles(plan):
                yield plan.roles[name], stage
        if stage.plan_first:
            yield plan.roles[stage.plan_first], None
    for gate in plan.all_gates():
        if isinstance(gate, CriticGate):
            yield plan.roles[gate.role], None


def _repeatable_stages(plan: Plan) -> set[str]:
    targets = list(plan.back_to)
    for stage in plan.stages.values():
        targets += stage.back_to
    return set(stage_order.with_dependents(plan, targets))


def _least_calls(plan: Plan, settings: Settings, stage: Stage) -> int:
    if stage.when or _is_optional_part(plan, stage.within):
        return 0
    per_task = _least_gate_calls(stage.gates)
    if stage.role and not given_for_stage(plan, settings, stage):
        per_task += 1
    if stage.plan_first:
        per_task += 2  # The proposal, and its critic.
    return per_task * _least_tasks(plan, settings, stage)


def _least_tasks(plan: Plan, settings: Settings, stage: Stage) -> int:
    if stage.for_each is None:
        return 1
    if not isinstance(stage.for_each, str):
        return len(stage.for_each)
    given = given_for_stage(plan, settings, _planner_of(plan, stage))
    return max(len(given["tasks"]), 1) if given else 1


def _most_calls_per_task(stage: Stage) -> int:
    tries = 1 + stage.retries
    own_calls = 1 if stage.role else 0
    critic_calls = _gate_calls(stage.gates)
    if stage.plan_first:
        own_calls += 1
        critic_calls += 1
    # In each attempt, a critic that gives no verdict gets as many tries as the task.
    return tries * (own_calls + critic_calls * tries)


def _most_tasks(stage: Stage, max_plan_tasks: int) -> int:
    if stage.for_each is None:
        return 1
    items = max_plan_tasks if isinstance(stage.for_each, str) else len(stage.for_each)
    has_shared_gate = any(isinstance(gate, RunGate) and not gate.per_item for gate in stage.gates)
    may_need_repair = stage.role and has_shared_gate
    return items + 1 if may_need_repair else items


def _gate_calls(gates: Iterable[Gate]) -> int:
    return sum(gate.agent_calls() for gate in gates)


def _least_gate_calls(gates: Iterable[Gate]) -> int:
    return _gate_calls(gate for gate in gates if not gate.when)


def _is_optional_part(plan: Plan, within: str) -> bool:
    inclusion = plan.inclusions.get(within)
    if not inclusion:
        return False
    return bool(inclusion.when) or _is_optional_part(plan, inclusion.within)


def _planner_of(plan: Plan, stage: Stage) -> Stage | None:
    """Returns the planner over whose `tasks` the stage fans out, if it does."""
    name, _, field = str(stage.for_each).strip().partition(".")
    source = plan.stages.get(f"{stage.within}.{name}" if stage.within else name)
    if source and source.role and field == "tasks" and plan.roles[source.role].function == "planner":
        return source
    return None
