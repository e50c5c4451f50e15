"""Walks a JSON Schema: follows its `$ref`s, and lists its subschemas and fields."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from ..values import ValuePath, children

_ONE_SUBSCHEMA = {
    "items",
    "contains",
    "additionalProperties",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
    "not",
    "if",
    "then",
    "else",
}
_MANY_SUBSCHEMAS = {
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "prefixItems",
    "allOf",
    "anyOf",
    "oneOf",
    "dependentSchemas",
}
SUBSCHEMA_KEYWORDS = _ONE_SUBSCHEMA | _MANY_SUBSCHEMAS

# These keywords apply further schemas to the same value, and not to a field or an item of it.
_IN_PLACE = {"allOf", "anyOf", "oneOf", "dependentSchemas", "not", "if", "then", "else"}


def resolve_ref(root: Any, ref: str) -> Any:
    """Returns the part of `root` that a reference such as `#/$defs/task` points to.

    Returns None if there is no such part, or if the reference points outside `root`.
    """
    if ref != "#" and not ref.startswith("#/"):
        return None
    target = root
    for step in unquote(ref).split("/")[1:]:
        parts = {str(key): part for key, part in children(target)}
        target = parts.get(step.replace("~1", "/").replace("~0", "~"))
    return target


def subschemas(schema: Any, at: ValuePath = ()) -> Iterator[tuple[ValuePath, Any]]:
    """Yields a schema and every schema that is written inside it, each with its path."""
    yield at, schema
    for path, part in _direct_subschemas(schema):
        yield from subschemas(part, (*at, *path))


def in_place_subschemas(schema: Any, root: Any) -> Iterator[tuple[str, Any]]:
    """Yields the schemas that `schema` applies to the same value, each after its keyword, such as `$ref`."""
    if isinstance(schema, bool):
        return
    if "$ref" in schema:
        target = resolve_ref(root, schema["$ref"])
        if target is not None:
            yield "$ref", target
    for path, part in _direct_subschemas(schema):
        if path[0] in _IN_PLACE:
            yield str(path[0]), part


def declared_fields(schema: Any, root: Any) -> set[str]:
    """Returns the fields that a schema names, either itself or in the schemas that it combines."""
    fields: set[str] = set()
    seen: set[int] = set()
    pending = [schema]
    while pending:
        part = pending.pop()
        if isinstance(part, bool) or id(part) in seen:
            continue
        seen.add(id(part))
        fields.update(part.get("properties", ()), part.get("required", ()))
        pending += [other for keyword, other in in_place_subschemas(part, root) if keyword != "not"]
    return fields


def _direct_subschemas(schema: Any) -> Iterator[tuple[ValuePath, Any]]:
    for keyword, value in children(schema):
        if keyword in _ONE_SUBSCHEMA:
            yield (keyword,), value
        elif keyword in _MANY_SUBSCHEMAS:
            for key, part in children(value):
                yield (keyword, key), part
