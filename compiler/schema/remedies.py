"""What to write instead, for a key or a value that a schema refuses."""

import shlex
from functools import cache
from typing import Any

from ..plan import Json
from ..suggestions import closest, did_you_mean
from ..values import as_list, kind_of, short_json
from . import spec_format

_YAML_1_1 = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def intended_key(key: str, schema: Json) -> str | None:
    """`x-instead` has what other tools call our keys, and marks a schema as one of ours."""
    return schema.get("x-instead", {}).get(key) or closest(key, schema.get("properties", ()))


def for_key(key: str, schema: Json) -> str:
    if near := intended_key(key, schema):
        return f"; did you mean `{near}`?"
    if "x-others" in schema:
        return f"; {schema['x-others']}"
    if key == "name" and "x-instead" in schema and "title" in schema:
        return f"; a {schema['title']} has the name of its file"
    if "x-instead" in schema and (homes := [home for home, keys in _homes().items() if key in keys]):
        return f"; it belongs {' or '.join(homes)}"
    return did_you_mean(key, schema.get("properties", ()))


@cache
def _homes() -> dict[str, Json]:
    blueprint, team = (spec_format.schema(kind)["properties"] for kind in ("blueprint", "team"))
    role = spec_format.schema("role")["properties"]
    return {
        "in a blueprint": blueprint,
        "in a stage": blueprint["stages"]["items"]["properties"],
        "in a role": role,
        "in a gate": spec_format.schema("gate")["properties"],
        "in a team": team,
        **{f"under a team's `{key}`": team[key]["properties"] for key in ("limits", "workspace")},
        "under a team's `members`": {"persona": None},
    }


def for_value(value: Any, schema: Json) -> str:
    """For one of the wrong type."""
    wanted, kind = as_list(schema.get("type")), kind_of(value)
    if value is None and schema.get("x-path"):
        return '; YAML reads a bare ~ as null, so put it in quotes: "~"'
    if value is None:
        return "; give it a value, or remove the key"
    if wanted == ["string"] and (kind == "number" or (kind == "boolean" and "x-form" not in schema)):
        return "; put it in quotes"
    if wanted == ["boolean"] and kind == "string":
        return f"; write {_YAML_1_1.get(value.lower(), 'true or false')}"
    if wanted == ["array"] and kind == "string":
        return f"; write {short_json(_items(value, schema), 200)}"
    return "; start each of its items with `- `" if wanted == ["array"] and kind == "object" else ""


def _items(text: str, schema: Json) -> list[str]:
    if "arguments" not in schema.get("x-form", ""):
        return text.split(", ")
    try:
        return shlex.split(text)
    except ValueError:
        return [text]
