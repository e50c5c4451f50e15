"""Checks a JSON Schema that a user wrote, for a handoff, an input or a tool's argument."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator
from msgspec.structs import replace

from ..dependency_order import names_on_cycles
from ..diagnostics import Violation
from ..text.suggestions import closest
from ..values import ValuePath, children, kind_of
from .refs import SUBSCHEMA_KEYWORDS, in_place_subschemas, resolve_ref, subschemas
from .validation import validator, violations

_ANNOTATIONS = {"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly"}
_OTHER_KEYWORDS = {"minContains", "maxContains", "contentEncoding", "contentMediaType", "$schema", "$comment"}
_KEYWORDS = {*Draft202012Validator.VALIDATORS, *SUBSCHEMA_KEYWORDS, *_ANNOTATIONS, *_OTHER_KEYWORDS}
_UNSUPPORTED = {"$id", "$anchor", "$dynamicRef", "$dynamicAnchor"}

_Subschemas = dict[ValuePath, Any]


def schema_violations(schema: Any, whole: str) -> list[Violation]:
    """Returns the mistakes in a schema. `whole` is what a message calls the schema itself."""
    parts = dict(subschemas(schema))
    # Each check relies on those before it, so it runs only if they found nothing.
    found = [_with_remedy(violation, schema) for violation in violations(_meta_validator(), schema, whole)]
    if not found:
        found += _unusable_keywords(schema, parts)
    if not found:
        found += _endless_ref(schema, parts)
    if not found:
        found += _invalid_default(schema)
    found += _misspelt_keywords(parts)
    return [replace(violation, rule="bad-schema") for violation in found]


@cache
def _meta_validator() -> Any:
    return Draft202012Validator(Draft202012Validator.META_SCHEMA)


def _with_remedy(violation: Violation, schema: Any) -> Violation:
    value = schema
    for step in violation.at:
        value = value[step]
    if violation.at[-1:] == ("required",) and isinstance(value, bool):
        remedy = "list a field's name in the `required` beside `properties`; an input needs none"
    elif violation.at[-2:-1] == ("properties",) and isinstance(value, str):
        remedy = "write its schema, such as {type: string}"
    else:
        return violation
    return replace(violation, message=f"{violation.message}; {remedy}")


def _misspelt_keywords(parts: _Subschemas) -> Iterator[Violation]:
    for at, part in parts.items():
        if kind_of(part) != "object":
            continue
        for key in part:
            if key in _KEYWORDS or key.startswith(("x-", "$")):
                continue
            if near := closest(key, _KEYWORDS):
                message = f"`{key}` is no JSON Schema keyword; did you mean `{near}`?"
                yield Violation((*at, key), message, on_key=True)


def _unusable_keywords(root: Any, parts: _Subschemas) -> Iterator[Violation]:
    """Finds what the metaschema allows although it cannot work, such as a `$ref` that leads nowhere."""
    schema_ids = {id(part) for part in parts.values()}
    for at, part in parts.items():
        for key, value in children(part):
            place = (*at, key)
            if key in _UNSUPPORTED:
                yield Violation(place, f"`{key}` is not supported; refer to `#/$defs/NAME`", on_key=True)
            elif key == "$ref" and id(resolve_ref(root, value)) not in schema_ids:
                yield Violation(place, f"`{value}` leads to no schema in this file; refer to `#/$defs/NAME`")
            elif key == "pattern":
                yield from _bad_regex(place, value)
            elif key == "patternProperties":
                for pattern in value:
                    yield from _bad_regex((*place, pattern), pattern)


def _bad_regex(at: ValuePath, pattern: str) -> Iterator[Violation]:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        yield Violation(at, f"'{pattern}' is no regular expression: {error}")


def _endless_ref(root: Any, parts: _Subschemas) -> list[Violation]:
    """Finds the first `$ref` that returns to itself without stepping into a field or an item."""
    graph: dict[str, list[str]] = {}
    for part in parts.values():
        graph[str(id(part))] = [str(id(other)) for _, other in in_place_subschemas(part, root)]
    on_cycle = names_on_cycles(graph)
    for at, part in parts.items():
        if str(id(part)) in on_cycle and "$ref" in part:
            message = "this `$ref` leads back to itself without end; refer to it from a field or an item only"
            return [Violation((*at, "$ref"), message)]
    return []


def _invalid_default(schema: Any) -> Iterator[Violation]:
    if kind_of(schema) == "object" and "default" in schema:
        for violation in violations(validator(schema), schema["default"], "the default"):
            yield Violation(("default", *violation.at), violation.message)
