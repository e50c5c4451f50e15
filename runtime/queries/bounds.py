"""The least and the most agent calls that a plan can make."""

from collections.abc import Iterable

from msgspec import Struct

from ...compiler.plan import CriticGate, Gate, Plan, RunGate, Stage
from ..engine import stage_order
from ..model.settings import Settings
from ..model.worklists import first_planner

FINAL_CRITIC_TRIES = 3


class Bounds(Struct, frozen=True):
    """The least is for a run in which all goes well. The most leaves out what rejections and crashes add."""

    min_agent_calls: int
    max_agent_calls: int
    open_ended: tuple[str, ...]
    """Stages whose items are not known yet, nor limited: the most counts `max_plan_tasks` of them."""
    max_per_item: dict[str, int]
    """For each of those stages."""
    max_besides_items: int


def bounds(plan: Plan, settings: Settings) -> Bounds:
    limits, stages = settings.limits, plan.stages.values()
    returns = [*plan.back_to, *(target for stage in stages for target in stage.back_to)]
    repeated = set(stage_order.with_dependents(plan, returns))
    least = sum(_least(plan, settings, stage) for stage in stages) + _lenses(_sure(plan.gates))
    rounds = {it.id: limits.max_cycles if it.id in repeated and not it.once else 1 for it in stages}
    most = sum(_most(stage, limits.max_plan_tasks) * rounds[stage.id] for stage in stages)
    most += _lenses(plan.gates) * FINAL_CRITIC_TRIES * (limits.max_cycles if plan.back_to else 1)
    open_ended = (stage for stage in stages if _is_open_ended(plan, stage))
    per_item = {it.id: (_most(it, 1) - _most(it, 0)) * rounds[it.id] for it in open_ended}
    besides = most - limits.max_plan_tasks * sum(per_item.values())
    if limits.max_agent_calls is not None:
        most = min(most, limits.max_agent_calls)
    return Bounds(min(least, most), most, tuple(per_item), per_item, besides)


def _least(plan: Plan, settings: Settings, stage: Stage) -> int:
    if stage.when or _in_optional_part(plan, stage.within):
        return 0
    answered = settings.worklist is not None and stage is first_planner(plan)
    each = (bool(stage.role) and not answered) + 2 * bool(stage.plan_first) + _lenses(_sure(stage.gates))
    if isinstance(stage.for_each, str):
        given = (
            settings.worklist
            and _planner_of(plan, stage) is first_planner(plan)
            and settings.worklist["tasks"]
        )
        return each * (len(given) if given else 1)
    return each * (1 if stage.for_each is None else len(stage.for_each))


def _most(stage: Stage, planned: int) -> int:
    tries = 1 + stage.retries
    critic_calls = _lenses(stage.gates) + bool(stage.plan_first)
    each = tries * (bool(stage.role) + bool(stage.plan_first) + critic_calls * tries)
    if stage.for_each is None:
        return each
    repair = bool(stage.role) and any(isinstance(gate, RunGate) and not gate.per_item for gate in stage.gates)
    return each * (repair + (planned if isinstance(stage.for_each, str) else len(stage.for_each)))


def _sure(gates: Iterable[Gate]) -> list[Gate]:
    return [gate for gate in gates if not gate.when]


def _lenses(gates: Iterable[Gate]) -> int:
    return sum(len(gate.lenses) or 1 for gate in gates if isinstance(gate, CriticGate))


def _in_optional_part(plan: Plan, within: str) -> bool:
    inclusion = plan.inclusions.get(within)
    return bool(inclusion and (inclusion.when or _in_optional_part(plan, inclusion.within)))


def _planner_of(plan: Plan, stage: Stage) -> Stage | None:
    """The planner over whose tasks the stage fans out."""
    name, _, field = str(stage.for_each).strip().partition(".")
    source = plan.stages.get(f"{stage.within}.{name}" if stage.within else name)
    planned = source and source.role and field == "tasks" and plan.roles[source.role].function == "planner"
    return source if planned else None


def _is_open_ended(plan: Plan, stage: Stage) -> bool:
    return isinstance(stage.for_each, str) and _most(stage, 1) > 0 and not _planner_of(plan, stage)
