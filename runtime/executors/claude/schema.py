"""Converts a handoff's schema for Claude Code, which accepts only draft 7 and rejects unknown keywords.

Dropping a keyword only makes the schema looser. The answer is still validated against the original.
"""

from typing import Any, cast

from ....compiler.plan import Json
from ....compiler.schema.refs import resolve_ref

_KEPT_KEYWORDS = {
    "type",
    "enum",
    "const",
    "required",
    "description",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
}
_MAX_DEPTH = 10


def plain(schema: Json) -> Json:
    """Only `status` and `summary` are required, because a `blocked` answer needs no more."""
    shape = _convert(schema, schema, 0)
    # Anthropic's API refuses alternatives at the top of a tool's schema.
    return {"type": "object", "properties": shape.get("properties", {}), "required": ["status", "summary"]}


def _convert(part: Any, root: Json, depth: int) -> Json:
    if not isinstance(part, dict) or depth > _MAX_DEPTH:
        return {}
    schema = cast("Json", part)
    shape = {key: value for key, value in schema.items() if key in _KEPT_KEYWORDS}
    if "$ref" in schema:
        # A reference counts as three levels, so that a recursive schema is unrolled only a few times.
        target = resolve_ref(root, schema["$ref"])
        shape = _convert(target, root, depth + 3) | shape
    if fields := schema.get("properties"):
        shape["properties"] = {name: _convert(field, root, depth + 1) for name, field in fields.items()}
    if "items" in schema and "prefixItems" not in schema:
        shape["items"] = _convert(schema["items"], root, depth + 1)
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        shape["anyOf"] = [_convert(branch, root, depth + 1) for branch in branches]
    return shape
