"""Converts a handoff's schema for OpenAI's strict mode, and converts the answer back.

Strict mode needs every object closed and every field required, and it rejects many keywords. So only the
shape is sent, and an optional field becomes one that may be null. The answer is still validated against the
original schema.
"""

from typing import Any, cast

from ....compiler.plan import Json
from ....compiler.schema.refs import resolve_ref

_MAX_DEPTH = 10
_UNSUPPORTED = ("allOf", "if", "patternProperties", "prefixItems", "dependentSchemas", "$dynamicRef")
_TYPE_NAMES: dict[type, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


class _NotExpressible(Exception):
    """Strict mode would forbid answers that the schema allows."""


def strict(schema: Json) -> Json | None:
    """Returns None if strict mode cannot express the schema. Then only the brief describes the handoff."""
    if _branches(schema):
        return None
    try:
        return _convert(schema, schema, 0)
    except _NotExpressible:
        return None


def without_filler(value: Any, schema: Json, root: Json) -> Any:
    """Drops the nulls that stand for absent optional fields. The schema must be one that `strict` accepts."""
    schema = _follow_ref(schema, root)
    for branch in _branches(schema):
        if _has_shape(value, _follow_ref(branch, root)):
            return without_filler(value, branch, root)
    if not _has_shape(value, schema):
        return value
    if "items" in schema:
        return [without_filler(item, schema["items"], root) for item in value]
    kept: Json = {}
    for key, item in value.items():
        if item is not None or key in schema.get("required", ()):
            kept[key] = without_filler(item, schema["properties"].get(key, {}), root)
    return kept


def _has_shape(value: object, schema: Json) -> bool:
    if isinstance(value, dict):
        return "properties" in schema and cast("Json", value).keys() <= schema["properties"].keys()
    return isinstance(value, list) and "items" in schema


def _convert(part: Any, root: Json, depth: int) -> Json:
    schema = _follow_ref(part, root)
    if depth > _MAX_DEPTH or any(keyword in schema for keyword in _UNSUPPORTED):
        raise _NotExpressible
    shape: Json = {}
    if "description" in schema:
        shape["description"] = schema["description"]
    if branches := _branches(schema):
        if "properties" in schema:
            raise _NotExpressible
        shape["anyOf"] = [_convert(branch, root, depth + 1) for branch in branches]
        return shape
    choices = [schema["const"]] if "const" in schema else schema.get("enum")
    types = _types(schema, choices)
    shape["type"] = types[0] if len(types) == 1 else types
    if choices:
        shape["enum"] = choices
    if "array" in types:
        shape["items"] = _convert(schema.get("items"), root, depth + 1)
    if "object" in types:
        shape |= _closed_object(schema, root, depth)
    return shape


def _closed_object(schema: Json, root: Json, depth: int) -> Json:
    fields: Json = schema.get("properties", {})
    required = schema.get("required", ())
    if not fields or schema.get("additionalProperties") or not set(required) <= set(fields):
        raise _NotExpressible
    properties: Json = {}
    for name, field in fields.items():
        shape = _convert(field, root, depth + 1)
        properties[name] = shape if name in required else {"anyOf": [shape, {"type": "null"}]}
    return {"properties": properties, "required": list(fields), "additionalProperties": False}


def _types(schema: Json, choices: list[object] | None) -> list[str]:
    """Returns the declared types, or else those that the fields or the choices imply."""
    if declared := schema.get("type"):
        return [declared] if isinstance(declared, str) else declared
    if "properties" in schema:
        return ["object"]
    if not choices or not all(type(choice) in _TYPE_NAMES for choice in choices):
        raise _NotExpressible
    return list(dict.fromkeys(_TYPE_NAMES[type(choice)] for choice in choices))


def _branches(schema: Json) -> list[Any]:
    return schema.get("anyOf") or schema.get("oneOf") or []


def _follow_ref(part: Any, root: Json) -> Json:
    """Returns the schema with its `$ref`, if it has one, replaced by the keywords of the target."""
    if not isinstance(part, dict):
        raise _NotExpressible
    schema = cast("Json", part)
    if "$ref" not in schema:
        return schema
    target = resolve_ref(root, schema["$ref"])
    if not isinstance(target, dict) or "$ref" in target or "properties" in schema:
        raise _NotExpressible
    merged = cast("Json", target) | schema
    del merged["$ref"]
    return merged
