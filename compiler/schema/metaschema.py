"""Whether a schema that a user wrote, for a handoff or an input, can be used."""

import re
from collections.abc import Iterator
from functools import cache, reduce
from operator import getitem
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from msgspec.structs import replace

from ..dependency_order import names_on_cycles
from ..diagnostics import Violation
from ..suggestions import closest
from ..values import ValuePath, children, kind_of
from .spec_format import follow_pointer
from .validation import validator, violations

_SAME_VALUE = {"allOf", "anyOf", "oneOf", "dependentSchemas", "not", "if", "then", "else"}
_ON_PARTS = {"items", "contains", "additionalProperties", "propertyNames"}
_HOLD_ONE = {*_ON_PARTS, "unevaluatedItems", "unevaluatedProperties", "not", "if", "then", "else"}
_HOLD_MANY = {
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "prefixItems",
    *_SAME_VALUE,
} - _HOLD_ONE
_NOTES = {"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
_OTHERS = {"minContains", "maxContains", "contentEncoding", "contentMediaType", "$schema"}
_KEYWORDS = {*Draft202012Validator.VALIDATORS, *_HOLD_ONE, *_HOLD_MANY, *_NOTES, *_OTHERS}
_NOT_LOCAL = {"$id", "$anchor", "$dynamicRef", "$dynamicAnchor"}


def schema_violations(schema: Any, whole: str) -> list[Violation]:
    found = [_with_remedy(each, schema) for each in violations(_checker(), schema, whole)]
    parts = dict(_subschemas(schema, ()))
    if not found:
        found = [fault for at, part in parts.items() for fault in _slips(at, part, schema, parts)]
        found = found or _endless(parts) or list(_unfit_default(schema))
    found += [fault for at, part in parts.items() for fault in _misspelt(at, part)]
    return [replace(each, rule="bad-schema") for each in found]


@cache
def _checker() -> Any:
    return Draft202012Validator(Draft202012Validator.META_SCHEMA)


def _with_remedy(fault: Violation, schema: Any) -> Violation:
    value = reduce(getitem, fault.at, schema)
    if fault.at[-1:] == ("required",) and isinstance(value, bool):
        remedy = "list a field's name in the `required` beside `properties`; an input needs none"
    elif fault.at[-2:-1] == ("properties",) and isinstance(value, str):
        remedy = "write its schema, such as {type: string}"
    else:
        return fault
    return replace(fault, message=f"{fault.message}; {remedy}")


def _subschemas(schema: Any, at: ValuePath) -> Iterator[tuple[ValuePath, Any]]:
    yield at, schema
    for keyword, value in children(schema):
        if keyword in _HOLD_ONE:
            yield from _subschemas(value, (*at, keyword))
        elif keyword in _HOLD_MANY:
            for key, each in children(value):
                yield from _subschemas(each, (*at, keyword, key))


def _misspelt(at: ValuePath, part: Any) -> Iterator[Violation]:
    for key in part if kind_of(part) == "object" else ():
        if key not in _KEYWORDS and not key.startswith(("x-", "$")) and (near := closest(key, _KEYWORDS)):
            yield Violation(
                (*at, key), f"`{key}` is no JSON Schema keyword; did you mean `{near}`?", on_key=True
            )


def _slips(at: ValuePath, part: Any, root: Any, parts: dict[ValuePath, Any]) -> Iterator[Violation]:
    """What the metaschema lets through, although it can only be a mistake."""
    for key, value in children(part):
        if key in _NOT_LOCAL:
            yield Violation((*at, key), f"`{key}` is not supported; refer to `#/$defs/NAME`", on_key=True)
        elif key == "$ref" and not any(_target(root, value) is each for each in parts.values()):
            yield Violation((*at, key), f"`{value}` leads to no schema in this file; refer to `#/$defs/NAME`")
        elif key == "pattern":
            yield from _bad_regex((*at, key), value)
        elif key == "patternProperties":
            yield from (fault for pattern in value for fault in _bad_regex((*at, key, pattern), pattern))


def _target(root: Any, reference: str) -> Any:
    return follow_pointer(root, unquote(reference[1:])) if re.match("#(/|$)", reference) else None


def _bad_regex(at: ValuePath, pattern: str) -> Iterator[Violation]:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        yield Violation(at, f"'{pattern}' is no regular expression: {error}")


def _endless(parts: dict[ValuePath, Any]) -> list[Violation]:
    """References that come back to themselves without going into the value."""
    graph: dict[str, list[str]] = {}
    for part in parts.values():
        onward = [_target(parts[()], value) for key, value in children(part) if key == "$ref"]
        for key, value in ((key, value) for key, value in children(part) if key in _SAME_VALUE):
            onward += [value] if key in _HOLD_ONE else [each for _, each in children(value)]
        graph[str(id(part))] = [str(id(each)) for each in onward]
    looped = names_on_cycles(graph)
    message = "this `$ref` leads back to itself without end; refer to it from a field or an item only"
    return [
        Violation((*at, "$ref"), message)
        for at, part in parts.items()
        if str(id(part)) in looped and "$ref" in part
    ][:1]


def _unfit_default(schema: Any) -> Iterator[Violation]:
    if kind_of(schema) == "object" and "default" in schema:
        for each in violations(validator(schema), schema["default"], "the default"):
            yield Violation(("default", *each.at), each.message)
