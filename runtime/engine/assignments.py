"""Turns a stage into tasks: a single one, one for each item, or one that repairs a red gate."""

from collections.abc import Iterable
from typing import Any, cast

from ...compiler import expressions, worklist
from ...compiler.dependency_order import longest_chains
from ...compiler.errors import EvaluationError
from ...compiler.plan import EVERYTHING, Json, Role, Stage
from ...compiler.values import short_json
from ..model.events import Assignment, Globs, Ownership
from ..model.jobs import Failure
from ..model.state import Run, StageRun
from .ownership import expand_globs
from .scope import RunScope


def expand_stage(stage: Stage, scope: RunScope) -> tuple[Assignment, ...]:
    if stage.for_each is None:
        owns = _ownership(stage, stage.role, scope, None)
        only = Assignment(id=stage.id, role=stage.role, chain=stage.chain, owns=owns, retires=stage.retires)
        return (only,)
    items = {worklist.item_id(item, index): item for index, item in enumerate(_items(stage, scope))}
    chains = longest_chains({name: _strings(item, "needs") for name, item in items.items()})
    return tuple(_for_item(stage, scope, name, item, chains[name]) for name, item in items.items())


def repair(run: Run, instance: StageRun, cause: Failure) -> Assignment:
    """Returns the task that is to turn a red gate green. It owns all that the stage's tasks owned."""
    stage = instance.stage
    stage_limit: list[str] = []
    reserved: list[str] = []
    for task in instance.tasks:
        if owns := task.assignment.owns:
            stage_limit += owns.stage
            reserved += owns.stage if owns.reserved is None else owns.reserved
    for task in instance.tasks:
        reserved += task.granted

    id = f"{stage.id}/repair"
    taken = {task.id for task in instance.tasks}
    while id in taken:
        id += "-gates"
    role = _repair_role(run, instance)
    return Assignment(
        id=id,
        role=role.name,
        item={"title": f"Mend what `{stage.id}` left red", "brief": cause.detail},
        chain=stage.chain,
        owns=Ownership(
            role=_role_limit(run, instance, role), stage=_unique(stage_limit), reserved=_unique(reserved)
        ),
        retires=stage.retires,
        repair=True,
        cause=cause,
    )


def _repair_role(run: Run, instance: StageRun) -> Role:
    """Returns the stage's own role if that may write, or else the first of its tasks' roles that may."""
    names = [instance.stage.role] + [task.role for task in instance.tasks]
    roles = [run.plan.roles[name] for name in names if name]
    return next(role for role in roles if role.access == "write")


def _role_limit(run: Run, instance: StageRun, role: Role) -> Globs:
    scope = RunScope(run, instance.stage.within)
    patterns = [pattern for pattern in role.owns if scope.can_render(pattern)]
    limit = list(expand_globs(run, scope.render_all(patterns)))
    # A pattern that reads `item` was left out above, but the role's own tasks have its values.
    for task in instance.tasks:
        if task.role == role.name and task.assignment.owns:
            limit += task.assignment.owns.role
    return _unique(limit)


def _items(stage: Stage, scope: RunScope) -> list[Any]:
    source = stage.for_each
    value = expressions.evaluate(source, scope) if isinstance(source, str) else source
    if not isinstance(value, list | tuple):
        raise EvaluationError(f"`for_each` gives {short_json(value)}, which is not a list")
    items = list(cast(Iterable[Any], value))
    # No role applies to a command, so there an item's `role` is data like any other.
    to_validate = items if stage.role else [_without_role(item) for item in items]
    # Any role is accepted here. The audit has already restricted a planner's items to workers.
    if problems := worklist.problems(to_validate, roles=scope.run.plan.roles, most=None):
        raise EvaluationError("; ".join(problem.message for problem in problems[:5]))
    return items


def _without_role(item: Any) -> Any:
    return item | {"role": None} if _fields(item) else item


def _for_item(stage: Stage, scope: RunScope, name: str, item: Any, chain: int) -> Assignment:
    role = stage.role
    if role:
        role = _fields(item).get("role") or role
    reserved = None
    if _fields(item).get("owns") is not None:
        reserved = expand_globs(scope.run, _strings(item, "owns"))
    return Assignment(
        id=f"{stage.id}/{name}",
        role=role,
        item=item,
        needs=tuple(f"{stage.id}/{need}" for need in _strings(item, "needs")),
        chain=stage.chain + chain - 1,
        owns=_ownership(stage, role, scope.with_names(item=item), reserved),
        retires=stage.retires + _strings(item, "retires"),
    )


def _ownership(stage: Stage, role: str | None, scope: RunScope, reserved: Globs | None) -> Ownership | None:
    run = scope.run
    if not run.plan.writes(stage, role):
        return None
    role_limit = stage_limit = EVERYTHING
    if role:
        role_limit = expand_globs(run, scope.render_all(run.plan.roles[role].owns))
    if stage.owns is not None:
        stage_limit = expand_globs(run, scope.render_all(stage.owns))
    return Ownership(role=role_limit, stage=stage_limit, reserved=reserved)


def _fields(item: Any) -> Json:
    return cast(Json, item) if isinstance(item, dict) else {}


def _strings(item: Any, key: str) -> tuple[str, ...]:
    value = _fields(item).get(key)
    return tuple(map(str, cast(list[Any], value))) if isinstance(value, list) else ()


def _unique(globs: Iterable[str]) -> Globs:
    return tuple(dict.fromkeys(globs))
