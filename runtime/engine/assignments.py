"""A stage becomes tasks: one, or one for each item."""

from collections.abc import Iterable
from typing import Any, cast

from ...compiler import expressions, worklist
from ...compiler.dependency_order import longest_chains
from ...compiler.errors import EvaluationError
from ...compiler.plan import EVERYTHING, Json, Stage
from ...compiler.values import short_json
from ..model.events import Assignment, Globs, Ownership
from ..model.jobs import Failure
from ..model.state import Run, StageRun
from .ownership import expand_globs
from .scope import RunScope


def expand_stage(stage: Stage, scope: RunScope) -> tuple[Assignment, ...]:
    if stage.for_each is None:
        owns = _ownership(stage, stage.role, scope, None)
        return (
            Assignment(id=stage.id, role=stage.role, chain=stage.chain, owns=owns, retires=stage.retires),
        )
    items = {worklist.item_id(item, at): item for at, item in enumerate(_items(stage, scope))}
    chains = longest_chains({name: _strings(item, "needs") for name, item in items.items()})
    return tuple(_for_item(stage, scope, name, item, chains[name]) for name, item in items.items())


def repair(run: Run, instance: StageRun, cause: Failure) -> Assignment:
    """The task that turns a red gate green, with all that the stage's tasks owned."""
    stage = instance.stage
    owned = [owns for task in instance.tasks if (owns := task.assignment.owns)]
    granted = tuple(path for task in instance.tasks for path in task.granted)
    reserved = _union([*(it.stage if it.reserved is None else it.reserved for it in owned), granted])
    role, limit = _mender(run, instance)
    id, taken = f"{stage.id}/repair", {task.id for task in instance.tasks}
    while id in taken:
        id += "-gates"
    return Assignment(
        id=id,
        role=role,
        item={"title": f"Mend what `{stage.id}` left red", "brief": cause.detail},
        chain=stage.chain,
        owns=Ownership(role=limit, stage=_union(it.stage for it in owned), reserved=reserved),
        retires=stage.retires,
        repair=True,
        cause=cause,
    )


def _mender(run: Run, instance: StageRun) -> tuple[str, Globs]:
    """The role that makes a repair, which is the stage's own if that writes, and the most it may change."""
    roles = (
        run.plan.roles[name] for name in (instance.stage.role, *(it.role for it in instance.tasks)) if name
    )
    role = next(it for it in roles if it.access == "write")
    scope = RunScope(run, instance.stage.within)
    # A pattern that reads `item` has its values in the role's own tasks.
    of_items = (owns.role for it in instance.tasks if it.role == role.name and (owns := it.assignment.owns))
    return role.name, _union(
        [expand_globs(run, scope.render_all(filter(scope.can_render, role.owns))), *of_items]
    )


def _items(stage: Stage, scope: RunScope) -> list[Any]:
    source = stage.for_each
    value = expressions.evaluate(source, scope) if isinstance(source, str) else source
    if not isinstance(value, list | tuple):
        raise EvaluationError(f"`for_each` gives {short_json(value)}, which is not a list")
    items = list(cast(Iterable[Any], value))
    # A planner may assign only workers, but its answer has been held to that already.
    roles = scope.run.plan.roles
    # No role applies to a command, so there an item's `role` is data like any other.
    tasks = items if stage.role else [item | {"role": None} if _fields(item) else item for item in items]
    if problems := worklist.problems(tasks, roles=roles, most=None):
        raise EvaluationError("; ".join(problem.message for problem in problems[:5]))
    return items


def _for_item(stage: Stage, scope: RunScope, name: str, item: Any, chain: int) -> Assignment:
    role = stage.role and (_fields(item).get("role") or stage.role)
    reserved = None if _fields(item).get("owns") is None else expand_globs(scope.run, _strings(item, "owns"))
    return Assignment(
        id=f"{stage.id}/{name}",
        role=role,
        item=item,
        needs=tuple(f"{stage.id}/{need}" for need in _strings(item, "needs")),
        chain=stage.chain + chain - 1,
        owns=_ownership(stage, role, scope.with_names(item=item), reserved),
        retires=(*stage.retires, *_strings(item, "retires")),
    )


def _ownership(stage: Stage, role: str | None, scope: RunScope, reserved: Globs | None) -> Ownership | None:
    if not scope.run.plan.writes(stage, role):
        return None
    card = scope.run.plan.roles[role] if role else None
    return Ownership(
        role=expand_globs(scope.run, scope.render_all(card.owns)) if card else EVERYTHING,
        stage=EVERYTHING if stage.owns is None else expand_globs(scope.run, scope.render_all(stage.owns)),
        reserved=reserved,
    )


def _fields(item: Any) -> Json:
    return cast(Json, item) if isinstance(item, dict) else {}


def _strings(item: Any, key: str) -> tuple[str, ...]:
    value = _fields(item).get(key)
    return tuple(map(str, cast(list[Any], value))) if isinstance(value, list) else ()


def _union(layers: Iterable[Globs]) -> Globs:
    return tuple(dict.fromkeys(glob for layer in layers for glob in layer))
