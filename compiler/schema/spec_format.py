"""Loads the spec format from the files in schemas/, and converts values as those files direct."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from ..plan import Json
from ..sources import PACKAGE
from ..values import ValuePath, kind_of
from .refs import resolve_ref

SCHEMAS = PACKAGE / "schemas"
_SECONDS_PER_UNIT = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@cache
def schema(kind: str) -> Json:
    """Returns the schema of a kind of spec with every `$ref` inlined, so that its readers meet none."""
    return _inline_refs(_read_schema(f"{kind}.json"), f"{kind}.json")


@cache
def _read_schema(file: str) -> Json:
    return json.loads((SCHEMAS / file).read_bytes())


def _inline_refs(value: Any, file: str) -> Any:
    if kind_of(value) == "array":
        return [_inline_refs(item, file) for item in value]
    if kind_of(value) != "object":
        return value
    own = {key: _inline_refs(part, file) for key, part in value.items() if key != "$ref"}
    if isinstance(own.get("$schema"), str):
        del own["$schema"]
    if "$ref" not in value:
        return own
    target_file, _, pointer = value["$ref"].partition("#")
    target_file = target_file or file
    target = resolve_ref(_read_schema(target_file), f"#{pointer}")
    return _inline_refs(target, target_file) | own


def executor_kinds() -> dict[str, Json]:
    """Returns the schema of each kind of executor, by kind."""
    forms = schema("executor")["dependentSchemas"]["kind"]["oneOf"]
    return {form["properties"]["kind"]["const"]: form for form in forms}


def seconds(duration: float | str) -> float:
    """Converts a duration such as `90`, `1.5m` or `2h` to seconds."""
    if not isinstance(duration, str):
        return float(duration)
    amount = duration.rstrip().rstrip("smhd")
    unit = duration.removeprefix(amount).strip()
    return float(amount) * _SECONDS_PER_UNIT[unit]


def interpreted(
    value: Any, form: Json, written: Callable[[ValuePath], str | None], at: ValuePath = ()
) -> Any:
    """Converts a valid value as the `x-read` keys of its schema, `form`, direct.

    Durations become seconds, and `3.10` in a command stays that text instead of the number 3.1.
    `written` returns the source text of the scalar at a path.
    """
    if isinstance(value, str):
        return seconds(value) if form.get("x-read") == "seconds" else value
    kind = kind_of(value)
    form = _matching_alternative(value, form)
    if kind == "object" and ("properties" in form or kind_of(form.get("additionalProperties")) == "object"):
        fields: Json = {}
        for key, part in value.items():
            field_form: Json = form.get("properties", {}).get(key) or form.get("additionalProperties") or {}
            fields[key] = interpreted(part, field_form, written, (*at, key))
        return fields
    if kind == "array" and "items" in form:
        return [interpreted(item, form["items"], written, (*at, index)) for index, item in enumerate(value)]
    if form.get("x-read") == "seconds":
        return seconds(value)
    if form.get("x-read") == "as-written" and kind in ("number", "boolean"):
        if kind == "boolean" and "minLength" in form:
            return str(value).lower()  # As a command, YAML's `True` means the program `true`.
        return written(at)
    if form.get("type") == "integer":
        return int(value)
    return value


def _matching_alternative(value: Any, form: Json) -> Json:
    if form.get("title") == "executor":
        return executor_kinds().get(value.get("kind"), {})
    wanted = "integer" if kind_of(value) == "number" else kind_of(value)
    for alternative in form.get("anyOf", ()):
        if alternative.get("type") == wanted:
            return alternative
    return form
