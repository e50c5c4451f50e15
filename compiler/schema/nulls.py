"""Drops the nulls that models write in optional fields when they have nothing to say."""

import re
from typing import Any

from ..plan import Json
from ..values import children, kind_of
from .refs import resolve_ref


def has_null(value: Any) -> bool:
    """Whether a null is somewhere inside this object or list."""
    return any(child is None or has_null(child) for _, child in children(value))


def without_nulls(value: Any, schema: Any, validator: Any) -> Any:
    """Returns the value without the optional fields that are null where the schema does not allow null.

    `schema` may be a subschema. `validator` is built from the root schema, so that it can follow a `$ref`.
    """
    if isinstance(schema, bool) or not has_null(value):
        return value
    if kind_of(value) == "object":
        value = _clean_fields(value, schema, validator)
    else:
        value = _clean_items(value, schema, validator)
    if "$ref" in schema:
        value = without_nulls(value, resolve_ref(validator.schema, schema["$ref"]), validator)
    for part in schema.get("allOf", ()):
        value = without_nulls(value, part, validator)
    for keyword in ("anyOf", "oneOf"):
        if keyword in schema:
            value = _clean_alternatives(value, schema[keyword], validator)
    if "if" in schema:
        branch = "then" if _fits(value, schema["if"], validator) else "else"
        value = without_nulls(value, schema.get(branch, True), validator)
    for field, part in schema.get("dependentSchemas", {}).items():
        if field in value:
            value = without_nulls(value, part, validator)
    return value


def _clean_fields(fields: Json, schema: Json, validator: Any) -> Json:
    kept: Json = {}
    for name, value in fields.items():
        parts = _field_schemas(name, schema)
        is_absent = value is None and not all(_fits(None, part, validator) for part in parts)
        if is_absent and name not in schema.get("required", ()):
            continue
        kept[name] = value
        for part in parts:
            kept[name] = without_nulls(kept[name], part, validator)
    return kept


def _field_schemas(name: str, schema: Json) -> list[Any]:
    parts = [part for key, part in schema.get("patternProperties", {}).items() if re.search(key, name)]
    if name in schema.get("properties", ()):
        parts.append(schema["properties"][name])
    return parts or [schema.get("additionalProperties", True)]


def _clean_items(items: list[Any], schema: Json, validator: Any) -> list[Any]:
    first = schema.get("prefixItems", [])
    parts = first + [schema.get("items", True)] * (len(items) - len(first))
    return [without_nulls(item, part, validator) for item, part in zip(items, parts, strict=False)]


def _clean_alternatives(value: Any, choices: list[Any], validator: Any) -> Any:
    """Only one choice has to fit, so a null that it allows is kept, whatever the others say."""
    if any(_fits(value, choice, validator) for choice in choices):
        return value
    for choice in choices:
        cleaned = without_nulls(value, choice, validator)
        if _fits(cleaned, choice, validator):
            return cleaned
    return value


def _fits(value: Any, schema: Any, validator: Any) -> bool:
    return validator.evolve(schema=schema).is_valid(value)
