"""A worklist that a person wrote, in place of a planner's."""

from pathlib import Path

from ...compiler.errors import UserError
from ...compiler.plan import Json, Plan, Stage


def assignable_roles(plan: Plan) -> list[str]:
    return [role.name for role in plan.roles.values() if role.function == "worker"]


def first_planner(plan: Plan) -> Stage | None:
    stages = (plan.stages[id] for wave in plan.waves for id in wave)
    return next((stage for stage in stages if stage.for_each is None and _plans(plan, stage)), None)


def given_worklist(plan: Plan, path: Path) -> Json:
    if not (stage := first_planner(plan)):
        raise UserError(
            f"--worklist stands in for a planner, and the blueprint {plan.blueprint} has none.",
            "Choose a blueprint that has one, such as pipeline.",
        )
    return read_for(plan, stage, path)


def read_for(plan: Plan, stage: Stage, path: Path) -> Json:
    from ...compiler.arguments import read_worklist

    handoff = plan.handoff_of(stage)
    assert handoff
    return read_worklist(path, handoff.schema, roles=assignable_roles(plan))


def _plans(plan: Plan, stage: Stage) -> bool:
    handoff = plan.handoff_of(stage)
    return bool(stage.role and handoff and "worklist" in handoff.family)
