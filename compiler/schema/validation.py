"""Validates a value with jsonschema, and rewords its errors as violations that a user can act on."""

import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator
from referencing import Registry

from ..diagnostics import Violation
from ..plan import Json
from ..text.suggestions import closest
from ..values import ValuePath, as_list, describe_kind, format_path, kind_of, short_json
from . import remedies

_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} keys",
    "maxProperties": "must have at most {} keys",
    "const": "must be {}",
}


def validator(schema: Json) -> Any:
    # With a registry of its own, a `$ref` to a URL is never fetched.
    return Draft202012Validator(schema, registry=Registry())


def violations(checker: Any, value: Any, whole: str) -> list[Violation]:
    """Returns each mistake once. `checker` is a `validator`, and `whole` is what messages call the value."""
    found: dict[object, Violation] = {}
    for error in checker.iter_errors(value):
        for violation in _explain(error, whole):
            # One mapping can lack several keys. Any other place gets only its first violation.
            identity = violation if violation.rule == "missing-key" else (violation.at, violation.on_key)
            found.setdefault(identity, violation)
    # While the kind of a stage or a gate is unclear, none of its keys can be called misplaced.
    unclear = {violation.at for violation in found.values() if violation.rule == "one-of"}
    return [
        violation
        for violation in found.values()
        if not (violation.rule == "misplaced-key" and violation.at[:-1] in unclear)
    ]


def _explain(error: Any, whole: str) -> Iterator[Violation]:
    at: ValuePath = tuple(error.absolute_path)
    subject = _subject(at, whole)
    if error.validator == "additionalProperties":
        for key in _unknown_keys(error):
            message = f"unknown key `{key}`{remedies.for_key(key, error.schema)}"
            yield Violation((*at, key), message, "unknown-key", on_key=True)
    elif error.validator == "required":
        for key in _missing_keys(error, error.validator_value):
            yield Violation(at, f"{subject} lacks the key `{key}`", "missing-key")
    elif error.validator == "dependentRequired":
        for key, required in error.validator_value.items():
            if key in error.instance:
                for other in _missing_keys(error, required):
                    message = f"`{key}` applies only with `{other}`"
                    yield Violation((*at, key), message, "misplaced-key", on_key=True)
    elif error.validator in ("anyOf", "oneOf"):
        yield from _explain_alternatives(error, at, whole)
    elif "propertyNames" in error.relative_schema_path:
        yield _explain_bad_key(error, at, subject)
    else:
        yield Violation(at, f"{subject} {_requirement(error)}")


def _subject(at: ValuePath, whole: str) -> str:
    return f"`{format_path(at)}`" if at else whole


def _unknown_keys(error: Any) -> list[str]:
    if error.schema.get("additionalProperties") is not False:
        return []
    known = error.schema.get("properties", ())
    patterns: list[str] = list(error.schema.get("patternProperties", ()))
    unknown: list[str] = []
    for key in error.instance:
        if key not in known and not any(re.search(pattern, key) for pattern in patterns):
            unknown.append(key)
    return unknown


def _missing_keys(error: Any, keys: list[str]) -> list[str]:
    """A key that is only misspelt is not missing, since the misspelling is reported as an unknown key."""
    misspelt = {remedies.intended_key(key, error.schema) for key in _unknown_keys(error)}
    return [key for key in keys if key not in error.instance and key not in misspelt]


def _explain_bad_key(error: Any, at: ValuePath, subject: str) -> Violation:
    key = error.instance
    if error.validator == "enum" and "x-form" in error.schema:
        message = f"`{key}` does not apply to {error.schema['x-form']}"
        return Violation((*at, key), message, "misplaced-key", on_key=True)
    return Violation((*at, key), f"a key of {subject} {_requirement(error)}", on_key=True)


def _explain_alternatives(error: Any, at: ValuePath, whole: str) -> Iterator[Violation]:
    """Explains the alternative that has the value's type or `kind`, since the author meant that one."""
    subject = _subject(at, whole)
    if all(map(_only_requires_keys, error.validator_value)):
        yield from _explain_choice_of_keys(error, at, subject)
        return
    ruled_out = {_alternative(inner): inner for inner in error.context if _rules_out(inner)}
    plausible = [inner for inner in error.context if _alternative(inner) not in ruled_out]
    if plausible:
        for inner in plausible:
            if _alternative(inner) == _alternative(plausible[0]):
                yield from _explain(inner, whole)
    elif ruled_out:
        yield _explain_no_alternative(list(ruled_out.values()), whole)
    else:
        yield Violation(at, f"{subject} fits more than one of its forms, and must fit exactly one")


def _only_requires_keys(schema: Any) -> bool:
    return kind_of(schema) == "object" and list(schema) == ["required"] and bool(schema["required"])


def _alternative(error: Any) -> int:
    """Returns the position, in its `anyOf` or `oneOf`, of the alternative that raised the error."""
    return error.relative_schema_path[0]


def _rules_out(error: Any) -> bool:
    """Whether the error shows that its alternative is for another type or `kind` of value."""
    if list(error.path) == ["kind"]:
        return error.validator == "const"
    is_top_level = not error.path and len(error.relative_schema_path) == 2
    return is_top_level and error.validator in ("type", "enum", "const")


def _explain_no_alternative(errors: list[Any], whole: str) -> Violation:
    choices: list[Any] = []
    for error in errors:
        choices += _choices(error.schema)
    wanted = " or ".join(_describe(error.schema) for error in errors)
    at, value = tuple(errors[0].absolute_path), errors[0].instance
    message = f"{_subject(at, whole)} must be {wanted}, not {short_json(value)}{_suggestion(value, choices)}"
    return Violation(at, message)


def _explain_choice_of_keys(error: Any, at: ValuePath, subject: str) -> Iterator[Violation]:
    if kind_of(error.instance) != "object":
        return
    keys: list[str] = []
    for alternative in error.validator_value:
        keys += alternative["required"]
    given = [f"`{key}`" for key in error.instance if key in keys]
    if len(given) > 1:
        yield Violation(at, f"{subject} has {' and '.join(given)}; keep only one", "one-of")
    elif given or _missing_keys(error, keys) == keys:
        listed = ", ".join(f"`{key}`" for key in keys)
        yield Violation(at, f"{subject} needs one of {listed}", "one-of")


def _choices(schema: Json) -> list[Any]:
    return schema.get("enum", [schema.get("const")])


def _describe(schema: Json) -> str:
    """Says what a schema accepts. Our own schemas can give the words in `x-form`."""
    if "const" in schema or "enum" in schema:
        choices = [short_json(choice) for choice in _choices(schema)]
        return choices[0] if len(choices) == 1 else f"one of {', '.join(choices)}"
    kinds = as_list(schema.get("type", "value"))
    return schema.get("x-form") or " or ".join(map(describe_kind, kinds))


def _suggestion(value: Any, choices: list[Any]) -> str:
    near = closest(str(value), [choice for choice in choices if isinstance(choice, str)])
    return f"; did you mean `{near}`?" if near else ""


def _requirement(error: Any) -> str:
    """Returns the rest of a sentence about the value, such as "must not be empty"."""
    keyword, bound, found = error.validator, error.validator_value, short_json(error.instance)
    if keyword is None:
        return "is not allowed"
    if keyword == "enum":
        return f"must be {_describe(error.schema)}, not {found}{_suggestion(error.instance, bound)}"
    if keyword == "type" or (keyword == "pattern" and "x-form" in error.schema):
        remedy = remedies.for_value(error.instance, error.schema)
        return f"must be {_describe(error.schema)}, not {found}{remedy}"
    if keyword in ("minLength", "minItems", "minProperties") and bound == 1:
        return "must not be empty"
    if keyword in _BOUNDS:
        return f"{_BOUNDS[keyword].format(short_json(bound))}, and is {found}"
    if keyword == "uniqueItems":
        return "lists an item twice"
    return f"is {found}, which does not meet `{keyword}: {short_json(bound)}`"
