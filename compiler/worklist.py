"""What makes a list of tasks unusable, beyond its schema."""

from collections.abc import Collection, Iterator
from typing import Any

from . import globs
from .dependency_order import find_cycles, format_cycle
from .diagnostics import Violation
from .suggestions import did_you_mean
from .values import ValuePath, as_json, kind_of, short_json


def item_id(item: Any, position: int) -> str:
    """What names an item's task: its `id`, the value itself for a scalar, else its position from 0."""
    name = item.get("id", position) if kind_of(item) == "object" else item
    if kind_of(name) in ("object", "array"):
        return str(position)
    return name if isinstance(name, str) else as_json(name)


def problems(tasks: list[Any], *, roles: Collection[str], most: int | None) -> list[Violation]:
    if most is not None and len(tasks) > most:
        message = (
            f"there are {len(tasks)} tasks, and the limit is {most} (max_plan_tasks); merge related ones"
        )
        return [_problem((), message)]
    ids = [item_id(task, position) for position, task in enumerate(tasks)]
    first: dict[str, int] = {}
    for position, name in enumerate(ids):
        first.setdefault(name, position)
    found: list[Violation] = []
    for position, task in enumerate(tasks):
        faults = [*_naming(task, ids[position], repeated=first[ids[position]] != position)]
        if kind_of(task) == "object":
            faults += [*_needs(task, first), *_owns(task), *_role(task, roles)]
        found += [_problem((position, *at), f"task `{ids[position]}`: {why}") for at, why in faults]
    return found + _cycles(tasks, first)


def _problem(at: ValuePath, message: str) -> Violation:
    return Violation(("tasks", *at), message, "bad-item")


def _naming(task: Any, name: str, *, repeated: bool) -> Iterator[tuple[ValuePath, str]]:
    at = ("id",) if kind_of(task) == "object" and "id" in task else ()
    if at and kind_of(task["id"]) not in ("string", "number"):
        yield at, f"`id` must be a string, not {short_json(task['id'])}"
    elif at and not name.strip():
        yield at, "`id` is empty; give it a short name"
    elif repeated:
        yield at, "duplicate id; give each task its own"


def _entries(task: Any, key: str) -> list[Any]:
    return task[key] if kind_of(task) == "object" and kind_of(task.get(key)) == "array" else []


def _list_fault(task: Any, key: str) -> Iterator[tuple[ValuePath, str]]:
    if kind_of(task.get(key)) not in ("array", "null"):
        yield (key,), f"`{key}` must be a list, not {short_json(task[key])}"


def _needs(task: Any, ids: Collection[str]) -> Iterator[tuple[ValuePath, str]]:
    yield from _list_fault(task, "needs")
    for n, need in enumerate(_entries(task, "needs")):
        if kind_of(need) not in ("string", "number"):
            yield ("needs", n), f"`needs` lists ids, and {short_json(need)} is none"
        elif str(need) not in ids:
            yield ("needs", n), f"it needs the unknown id `{need}`{did_you_mean(str(need), ids)}"


def _owns(task: Any) -> Iterator[tuple[ValuePath, str]]:
    yield from _list_fault(task, "owns")
    for n, pattern in enumerate(_entries(task, "owns")):
        if not isinstance(pattern, str):
            yield ("owns", n), f"`owns` lists paths, and {short_json(pattern)} is none"
        elif fault := globs.problem(pattern):
            yield ("owns", n), fault


def _role(task: Any, roles: Collection[str]) -> Iterator[tuple[ValuePath, str]]:
    role = task.get("role")
    if role is not None and (not isinstance(role, str) or role not in roles):
        yield ("role",), f"unknown role `{role}`{did_you_mean(str(role), sorted(roles))}"


def _cycles(tasks: list[Any], first: dict[str, int]) -> list[Violation]:
    graph = {name: [str(need) for need in _entries(tasks[first[name]], "needs")] for name in first}
    return [
        _problem(
            (first[cycle[0]], "needs", graph[cycle[0]].index(cycle[1])),
            f"the tasks need each other in a cycle: {format_cycle(cycle)}; drop one of these needs",
        )
        for cycle in find_cycles(graph)
    ]
