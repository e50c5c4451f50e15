"""The spec format, as the files in schemas/ define it."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from ..plan import Json
from ..sources import PACKAGE
from ..values import ValuePath, children, kind_of

SCHEMAS = PACKAGE / "schemas"
_UNITS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@cache
def schema(kind: str) -> Json:
    """The schema of a kind of spec with every `$ref` inlined, which makes checking several times faster."""
    return _inlined(_file(f"{kind}.json"), f"{kind}.json")


@cache
def _file(name: str) -> Json:
    return json.loads((SCHEMAS / name).read_bytes())


def _inlined(value: Any, file: str) -> Any:
    if kind_of(value) == "array":
        return [_inlined(each, file) for each in value]
    if kind_of(value) != "object":
        return value
    own = {key: _inlined(each, file) for key, each in value.items() if key != "$ref"}
    if isinstance(own.get("$schema"), str):
        del own["$schema"]
    if "$ref" not in value:
        return own
    other, _, pointer = value["$ref"].partition("#")
    return _inlined(follow_pointer(_file(other or file), pointer), other or file) | own


def follow_pointer(value: Any, pointer: str) -> Any:
    """What a JSON pointer such as `/$defs/task` leads to, or None."""
    for step in pointer.split("/")[1:]:
        parts = {str(key): each for key, each in children(value)}
        value = parts.get(step.replace("~1", "/").replace("~0", "~"))
    return value


def executor_kinds() -> dict[str, Json]:
    forms = schema("executor")["dependentSchemas"]["kind"]["oneOf"]
    return {form["properties"]["kind"]["const"]: form for form in forms}


def seconds(duration: float | str) -> float:
    if not isinstance(duration, str):
        return float(duration)
    amount = duration.rstrip().rstrip("smhd")
    return float(amount) * _UNITS[duration.removeprefix(amount).strip()]


def interpreted(
    value: Any, form: Json, written: Callable[[ValuePath], str | None], at: ValuePath = ()
) -> Any:
    """A valid value as it is meant: durations in seconds, and `3.10` in a command as it is written."""
    if isinstance(value, str):
        return seconds(value) if form.get("x-read") == "seconds" else value
    kind = kind_of(value)
    form = _form_for(value, form)
    if kind == "object" and ("properties" in form or kind_of(form.get("additionalProperties")) == "object"):
        fields, others = form.get("properties", {}), form.get("additionalProperties")
        return {
            key: interpreted(each, fields.get(key) or others or {}, written, (*at, key))
            for key, each in value.items()
        }
    if kind == "array" and "items" in form:
        return [interpreted(each, form["items"], written, (*at, n)) for n, each in enumerate(value)]
    if form.get("x-read") == "seconds":
        return seconds(value)
    if form.get("x-read") == "as-written" and kind in ("number", "boolean"):
        return str(value).lower() if kind == "boolean" and "minLength" in form else written(at)
    return int(value) if form.get("type") == "integer" else value


def _form_for(value: Any, form: Json) -> Json:
    if form.get("title") == "executor":
        return executor_kinds().get(value.get("kind"), {})
    if "anyOf" not in form:
        return form
    wanted = "integer" if kind_of(value) == "number" else kind_of(value)
    return next((each for each in form["anyOf"] if each.get("type") == wanted), form)
