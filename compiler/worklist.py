"""Checks a list of tasks for what its schema cannot see: bad ids, needs, paths and roles."""

from collections.abc import Collection, Iterator
from typing import Any

from . import globs
from .dependency_order import find_cycles, format_cycle
from .diagnostics import Violation
from .text.suggestions import did_you_mean
from .values import ValuePath, as_json, kind_of, short_json


def item_id(item: Any, position: int) -> str:
    """Names an item's task by its `id`, by the value itself for a scalar, or else by its position from 0."""
    name = item.get("id", position) if kind_of(item) == "object" else item
    if kind_of(name) in ("object", "array"):
        return str(position)
    return name if isinstance(name, str) else as_json(name)


def problems(tasks: list[Any], *, roles: Collection[str], most: int | None) -> list[Violation]:
    """`roles` are those that a task may name, and `most` is the limit on the number of tasks."""
    if most is not None and len(tasks) > most:
        message = (
            f"there are {len(tasks)} tasks, and the limit is {most} (max_plan_tasks); merge related ones"
        )
        return [_violation((), message)]
    ids = [item_id(task, position) for position, task in enumerate(tasks)]
    first_positions: dict[str, int] = {}
    for position, name in enumerate(ids):
        first_positions.setdefault(name, position)
    found: list[Violation] = []
    for position, task in enumerate(tasks):
        name = ids[position]
        reasons = list(_id_problems(task, name, repeated=first_positions[name] != position))
        if kind_of(task) == "object":
            reasons += [
                *_needs_problems(task, first_positions),
                *_owns_problems(task),
                *_role_problems(task, roles),
            ]
        found += [_violation((position, *at), f"task `{name}`: {reason}") for at, reason in reasons]
    return found + _cycle_problems(tasks, first_positions)


def _violation(at: ValuePath, message: str) -> Violation:
    return Violation(("tasks", *at), message, "bad-item")


def _id_problems(task: Any, name: str, *, repeated: bool) -> Iterator[tuple[ValuePath, str]]:
    at = ("id",) if kind_of(task) == "object" and "id" in task else ()
    if at and kind_of(task["id"]) not in ("string", "number"):
        yield at, f"`id` must be a string, not {short_json(task['id'])}"
    elif at and not name.strip():
        yield at, "`id` is empty; give it a short name"
    elif repeated:
        yield at, "duplicate id; give each task its own"


def _list_items(task: Any, key: str) -> list[Any]:
    return task[key] if kind_of(task) == "object" and kind_of(task.get(key)) == "array" else []


def _require_list(task: Any, key: str) -> Iterator[tuple[ValuePath, str]]:
    if kind_of(task.get(key)) not in ("array", "null"):
        yield (key,), f"`{key}` must be a list, not {short_json(task[key])}"


def _needs_problems(task: Any, ids: Collection[str]) -> Iterator[tuple[ValuePath, str]]:
    yield from _require_list(task, "needs")
    for index, need in enumerate(_list_items(task, "needs")):
        if kind_of(need) not in ("string", "number"):
            yield ("needs", index), f"`needs` lists ids, and {short_json(need)} is none"
        elif str(need) not in ids:
            yield ("needs", index), f"it needs the unknown id `{need}`{did_you_mean(str(need), ids)}"


def _owns_problems(task: Any) -> Iterator[tuple[ValuePath, str]]:
    yield from _require_list(task, "owns")
    for index, pattern in enumerate(_list_items(task, "owns")):
        if not isinstance(pattern, str):
            yield ("owns", index), f"`owns` lists paths, and {short_json(pattern)} is none"
        elif reason := globs.problem(pattern):
            yield ("owns", index), reason


def _role_problems(task: Any, roles: Collection[str]) -> Iterator[tuple[ValuePath, str]]:
    role = task.get("role")
    if role is not None and (not isinstance(role, str) or role not in roles):
        yield ("role",), f"unknown role `{role}`{did_you_mean(str(role), sorted(roles))}"


def _cycle_problems(tasks: list[Any], positions: dict[str, int]) -> list[Violation]:
    graph: dict[str, list[str]] = {}
    for name, position in positions.items():
        graph[name] = [str(need) for need in _list_items(tasks[position], "needs")]
    found: list[Violation] = []
    for cycle in find_cycles(graph):
        name, needed = cycle[:2]
        message = f"the tasks need each other in a cycle: {format_cycle(cycle)}; drop one of these needs"
        found.append(_violation((positions[name], "needs", graph[name].index(needed)), message))
    return found
