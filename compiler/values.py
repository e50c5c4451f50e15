"""JSON values: their types, and walking through them."""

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
    """Its type, as JSON Schema names it."""
    return _KINDS.get(type(value), "object")


def describe_kind(kind: str) -> str:
    return _WORDS.get(kind, f"a {kind}")


def as_list(value: Any) -> list[Any]:
    """The items of a list, or else the one value."""
    return list(value) if kind_of(value) == "array" else [value]


def children(value: Any) -> list[tuple[Any, Any]]:
    if (kind := kind_of(value)) == "object":
        return list(value.items())
    return list(enumerate(as_list(value))) if kind == "array" else []


def strings(value: Any, at: ValuePath = ()) -> Iterator[tuple[ValuePath, str]]:
    """Every string in a value, with the way to it."""
    if isinstance(value, str):
        yield at, value
        return
    for key, child in children(value):
        yield from strings(child, (*at, key))


def format_path(at: ValuePath) -> str:
    """A way to a value, as in `tasks[2].needs`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in at).removeprefix(".")


Lookup = Callable[[str], Any]
"""Gives the value of a name, or raises KeyError."""


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=list)


def short_json(value: object, most: int = 60) -> str:
    """A value, short enough for a message."""
    text = as_json(value)
    return text if len(text) <= most else f"{text[: most - 3]}..."
