"""Checking a value against a JSON Schema, with the violations put in plain words."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, validators
from referencing import Registry

from ..diagnostics import Violation
from ..plan import Json
from ..suggestions import closest
from ..values import ValuePath, as_list, children, describe_kind, format_path, kind_of, short_json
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


def validator_of_many(schema: Json) -> Any:
    """For a schema with no `$ref`. jsonschema would make a validator anew for each part of each value."""
    tests: dict[int, Callable[[Any], bool]] = {}

    def errors(checker: Any, parts: Iterable[tuple[Any, Any, Json]]) -> Iterator[Any]:
        for key, part, form in parts:
            if id(form) not in tests:
                tests[id(form)] = _is_text if _takes_any_text(form) else checker.evolve(schema=form).is_valid
            if not tests[id(form)](part):
                yield from checker.descend(part, form, path=key, schema_path=key)

    def properties(checker: Any, forms: Json, value: Any, _: Json) -> Iterator[Any]:
        return errors(checker, [(key, part, forms[key]) for key, part in children(value) if key in forms])

    def items(checker: Any, form: Json, value: Any, _: Json) -> Iterator[Any]:
        return errors(checker, [(n, part, form) for n, part in children(value) if isinstance(n, int)])

    library: Any = validators
    extended = library.extend(Draft202012Validator, {"properties": properties, "items": items})
    return extended(schema)


def _takes_any_text(form: Json) -> bool:
    return form.get("type") == "string" and form.keys() & Draft202012Validator.VALIDATORS == {"type"}


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def violations(checker: Any, value: Any, whole: str) -> list[Violation]:
    """Each mistake once. `whole` is what a message calls the value itself."""
    found: dict[object, Violation] = {}
    for error in checker.iter_errors(value):
        for each in _explained(error, whole):
            found.setdefault(each if each.rule == "missing-key" else (each.at, each.on_key), each)
    # Until it is clear what a stage or a gate is, nobody can say which keys it takes.
    unclear = {each.at for each in found.values() if each.rule == "one-of"}
    return [each for each in found.values() if each.rule != "misplaced-key" or each.at[:-1] not in unclear]


def _explained(error: Any, whole: str) -> Iterator[Violation]:
    at: ValuePath = tuple(error.absolute_path)
    subject = f"`{format_path(at)}`" if at else whole
    if error.validator == "additionalProperties":
        for key in _strangers(error):
            message = f"unknown key `{key}`{remedies.for_key(key, error.schema)}"
            yield Violation((*at, key), message, "unknown-key", on_key=True)
    elif error.validator == "required":
        for key in _absent(error, error.validator_value):
            yield Violation(at, f"{subject} lacks the key `{key}`", "missing-key")
    elif error.validator == "dependentRequired":
        for key in (key for key in error.validator_value if key in error.instance):
            for other in _absent(error, error.validator_value[key]):
                yield Violation(
                    (*at, key), f"`{key}` applies only with `{other}`", "misplaced-key", on_key=True
                )
    elif error.validator in ("anyOf", "oneOf"):
        yield from _alternatives(error, at, subject, whole)
    elif "propertyNames" in error.relative_schema_path:
        yield _bad_key(error, at, subject)
    else:
        yield Violation(at, f"{subject} {_demand(error)}")


def _strangers(error: Any) -> list[str]:
    if error.schema.get("additionalProperties") is not False:
        return []
    known = error.schema.get("properties", ())
    patterns: list[str] = list(error.schema.get("patternProperties", ()))
    return [
        key for key in error.instance if key not in known and not any(re.search(p, key) for p in patterns)
    ]


def _absent(error: Any, keys: list[str]) -> list[str]:
    """Without those that are only misspelt, which is reported as an unknown key."""
    meant = {remedies.intended_key(key, error.schema) for key in _strangers(error)}
    return [key for key in keys if key not in error.instance and key not in meant]


def _bad_key(error: Any, at: ValuePath, subject: str) -> Violation:
    key = error.instance
    if error.validator == "enum" and "x-form" in error.schema:
        return Violation(
            (*at, key), f"`{key}` does not apply to {error.schema['x-form']}", "misplaced-key", True
        )
    return Violation((*at, key), f"a key of {subject} {_demand(error)}", on_key=True)


def _alternatives(error: Any, at: ValuePath, subject: str, whole: str) -> Iterator[Violation]:
    """Speaks of the alternative that has the value's type or `kind`, since that is the one that was meant."""
    forms = error.validator_value
    if all(kind_of(form) == "object" and list(form) == ["required"] and form["required"] for form in forms):
        yield from _choice_of_keys(error, at, subject)
        return
    unfit = {each.relative_schema_path[0]: each for each in error.context if _rules_out(each)}
    near = [each for each in error.context if each.relative_schema_path[0] not in unfit]
    if near:
        first = near[0].relative_schema_path[0]
        yield from (
            it for each in near if each.relative_schema_path[0] == first for it in _explained(each, whole)
        )
    elif unfit:
        sample = next(iter(unfit.values()))
        place: ValuePath = tuple(sample.absolute_path)
        words = [
            word for each in unfit.values() for word in each.schema.get("enum", [each.schema.get("const")])
        ]
        wanted = " or ".join(_form(each.schema) for each in unfit.values())
        subject = f"`{format_path(place)}`" if place else whole
        yield Violation(
            place, f"{subject} must be {wanted}, not {short_json(sample.instance)}{_near(sample, words)}"
        )
    else:
        yield Violation(at, f"{subject} fits more than one of its forms, and must fit exactly one")


def _rules_out(error: Any) -> bool:
    if list(error.path) == ["kind"]:
        return error.validator == "const"
    return (
        not error.path
        and len(error.relative_schema_path) == 2
        and error.validator in ("type", "enum", "const")
    )


def _choice_of_keys(error: Any, at: ValuePath, subject: str) -> Iterator[Violation]:
    if kind_of(error.instance) != "object":
        return
    keys = [key for form in error.validator_value for key in form["required"]]
    given = [f"`{key}`" for key in error.instance if key in keys]
    if len(given) > 1:
        yield Violation(at, f"{subject} has {' and '.join(given)}; keep only one", "one-of")
    elif given or _absent(error, keys) == keys:
        yield Violation(at, f"{subject} needs one of {', '.join(f'`{key}`' for key in keys)}", "one-of")


def _form(schema: Json) -> str:
    if "const" in schema or "enum" in schema:
        choices = [short_json(each) for each in schema.get("enum", [schema.get("const")])]
        return choices[0] if len(choices) == 1 else f"one of {', '.join(choices)}"
    return schema.get("x-form") or " or ".join(map(describe_kind, as_list(schema.get("type", "value"))))


def _near(error: Any, choices: list[Any]) -> str:
    near = closest(str(error.instance), (choice for choice in choices if isinstance(choice, str)))
    return f"; did you mean `{near}`?" if near else ""


def _demand(error: Any) -> str:
    keyword, bound, found = error.validator, error.validator_value, short_json(error.instance)
    if keyword is None:
        return "is not allowed"
    if keyword == "enum":
        return f"must be {_form(error.schema)}, not {found}{_near(error, bound)}"
    if keyword == "type" or (keyword == "pattern" and "x-form" in error.schema):
        return f"must be {_form(error.schema)}, not {found}{remedies.for_value(error.instance, error.schema)}"
    if keyword in ("minLength", "minItems", "minProperties") and bound == 1:
        return "must not be empty"
    if keyword in _BOUNDS:
        return f"{_BOUNDS[keyword].format(short_json(bound))}, and is {found}"
    if keyword == "uniqueItems":
        return "lists an item twice"
    return f"is {found}, which does not meet `{keyword}: {short_json(bound)}`"
