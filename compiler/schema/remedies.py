"""Suggests what to write in place of a key or a value that a schema rejects."""

import shlex
from functools import cache
from typing import Any

from ..plan import Json
from ..text.suggestions import closest, did_you_mean
from ..values import as_list, kind_of, short_json
from . import spec_format

_YAML_1_1_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def intended_key(key: str, schema: Json) -> str | None:
    """Returns the key that the author probably meant. `x-instead` maps other tools' keys to ours."""
    return schema.get("x-instead", {}).get(key) or closest(key, schema.get("properties", ()))


def for_key(key: str, schema: Json) -> str:
    """Returns the end of the message about an unknown key."""
    if near := intended_key(key, schema):
        return f"; did you mean `{near}`?"
    if "x-others" in schema:
        return f"; {schema['x-others']}"
    if "x-instead" in schema:  # Only our own schemas have this keyword, so the key is in a spec.
        if key == "name" and "title" in schema:
            return f"; a {schema['title']} has the name of its file"
        places = [place for place, keys in _keys_by_place().items() if key in keys]
        if places:
            return f"; it belongs {' or '.join(places)}"
    return did_you_mean(key, schema.get("properties", ()))


@cache
def _keys_by_place() -> dict[str, Json]:
    blueprint = spec_format.schema("blueprint")["properties"]
    team = spec_format.schema("team")["properties"]
    return {
        "in a blueprint": blueprint,
        "in a stage": blueprint["stages"]["items"]["properties"],
        "in a role": spec_format.schema("role")["properties"],
        "in a gate": spec_format.schema("gate")["properties"],
        "in a team": team,
        "under a team's `limits`": team["limits"]["properties"],
        "under a team's `workspace`": team["workspace"]["properties"],
        "under a team's `members`": {"persona": None},
    }


def for_value(value: Any, schema: Json) -> str:
    """Returns the end of the message about a value of the wrong type. It may be empty."""
    wanted, kind = as_list(schema.get("type")), kind_of(value)
    if value is None and schema.get("x-path"):
        return '; YAML reads a bare ~ as null, so put it in quotes: "~"'
    if value is None:
        return "; give it a value, or remove the key"
    if wanted == ["string"] and (kind == "number" or (kind == "boolean" and "x-form" not in schema)):
        return "; put it in quotes"
    if wanted == ["boolean"] and kind == "string":
        return f"; write {_YAML_1_1_BOOLEANS.get(value.lower(), 'true or false')}"
    if wanted == ["array"] and kind == "string":
        return f"; write {short_json(_split_into_items(value, schema), 200)}"
    if wanted == ["array"] and kind == "object":
        return "; start each of its items with `- `"
    return ""


def _split_into_items(text: str, schema: Json) -> list[str]:
    if "arguments" not in schema.get("x-form", ""):
        return text.split(", ")
    try:
        return shlex.split(text)
    except ValueError:
        return [text]
