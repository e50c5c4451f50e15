"""A worklist that a person wrote, which stands in for a planner's answer."""

from pathlib import Path

from ...compiler.errors import UserError
from ...compiler.plan import Json, Plan, Stage
from .settings import Settings
from .stage_order import in_order
from .state import Run, Task


def assignable_roles(plan: Plan) -> list[str]:
    """Returns the roles that an item of a worklist may name."""
    return [role.name for role in plan.roles.values() if role.function == "worker"]


def first_planner(plan: Plan) -> Stage | None:
    """Returns the first stage in which a single agent answers with a worklist."""
    for stage in in_order(plan):
        handoff = plan.handoff_of(stage)
        if stage.role and stage.for_each is None and handoff and "worklist" in handoff.family:
            return stage
    return None


def given_for_stage(plan: Plan, settings: Settings, stage: Stage | None) -> Json | None:
    """Returns the user's `--worklist` if it stands in for this stage, which must be the first planner."""
    if settings.worklist and stage and stage is first_planner(plan):
        return settings.worklist
    return None


def given_for_task(run: Run, task: Task) -> Json | None:
    """Returns the user's `--worklist` if it is this task's answer. A retry or a new cycle asks the agent."""
    if task.cycle == 1 and task.attempts == 1:
        return given_for_stage(run.plan, run.settings, task.stage)
    return None


def given_worklist(plan: Plan, path: Path) -> Json:
    """Reads and validates the file that `--worklist` names."""
    stage = first_planner(plan)
    if not stage:
        raise UserError(
            f"--worklist stands in for a planner, and the blueprint {plan.blueprint} has none.",
            "Choose a blueprint that has one, such as pipeline.",
        )
    return read_for(plan, stage, path)


def read_for(plan: Plan, stage: Stage, path: Path) -> Json:
    """Reads a worklist from a file, and validates it as that stage's answer."""
    from ...compiler.api.arguments import read_worklist  # The validator is slow to import.

    handoff = plan.handoff_of(stage)
    assert handoff
    return read_worklist(path, handoff.schema, roles=assignable_roles(plan))
