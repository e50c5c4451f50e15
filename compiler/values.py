"""Inspects, walks and prints JSON values."""

import json
from collections.abc import Callable, Iterator
from typing import Any

ValuePath = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    tuple: "array",
}
_WORDS = {"array": "a list", "object": "a mapping", "integer": "a whole number", "null": "null"}


def kind_of(value: object) -> str:
    """Returns the value's type, as JSON Schema names it."""
    return _KINDS.get(type(value), "object")


def describe_kind(kind: str) -> str:
    return _WORDS.get(kind, f"a {kind}")


def as_list(value: Any) -> list[Any]:
    """Returns the items of a list, or else a list of the one value."""
    return list(value) if kind_of(value) == "array" else [value]


def children(value: Any) -> list[tuple[Any, Any]]:
    """Returns the entries of a mapping, or the items of a list after their positions. A scalar has none."""
    kind = kind_of(value)
    if kind == "object":
        return list(value.items())
    if kind == "array":
        return list(enumerate(as_list(value)))
    return []


def strings(value: Any, at: ValuePath = ()) -> Iterator[tuple[ValuePath, str]]:
    """Yields every string in a value, after its path."""
    if isinstance(value, str):
        yield at, value
        return
    for key, child in children(value):
        yield from strings(child, (*at, key))


def format_path(at: ValuePath) -> str:
    """Writes a path as in `tasks[2].needs`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in at).removeprefix(".")


Lookup = Callable[[str], Any]
"""Returns the value of a name, or raises KeyError."""


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=list)


def short_json(value: object, most: int = 60) -> str:
    """Returns a value as JSON, cut short enough for a message."""
    text = as_json(value)
    return text if len(text) <= most else f"{text[: most - 3]}..."
