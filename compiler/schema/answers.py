"""Turns an agent's answer into a handoff that fits its schema, or says why it does not fit."""

import re
from functools import lru_cache
from typing import Any

from msgspec import json

from ..diagnostics import Violation
from ..plan import Json
from ..text.wording import at_most
from .nulls import has_null, without_nulls
from .refs import declared_fields

_ALWAYS_REQUIRED = ("status", "summary")
_MAX_REPORTED = 10


class InvalidAnswer(ValueError):
    """The answer does not fit its schema. The message tells the agent how."""


def conform(answer: Json, schema: Json) -> Json:
    """Returns the answer's `known_fields`. Raises InvalidAnswer if they do not fit the schema."""
    handoff = known_fields(answer, schema)
    if handoff.get("status") == "blocked":
        return _conform_blocked(handoff, schema)
    _require_valid(handoff, schema)
    return handoff


def known_fields(answer: Json, schema: Json) -> Json:
    """Returns the fields that the schema declares. An optional field that is null counts as absent."""
    declared = declared_fields(schema, schema)
    patterns = schema.get("patternProperties", ())
    fields: Json = {}
    for key, value in answer.items():
        if key in declared or any(re.search(pattern, key) for pattern in patterns):
            fields[key] = value
    if not has_null(fields):
        return fields
    return without_nulls(fields, schema, _validator(json.encode(schema)))


def _conform_blocked(handoff: Json, schema: Json) -> Json:
    """Drops the extra fields that are invalid, so that a schema error cannot hide why an agent is blocked."""
    lenient = {key: schema.get(key, {}) for key in ("properties", "$defs", "definitions")}
    lenient["required"] = _ALWAYS_REQUIRED
    invalid = {violation.at[0] for violation in _violations(handoff, lenient) if violation.at}
    kept = {key: value for key, value in handoff.items() if key in _ALWAYS_REQUIRED or key not in invalid}
    _require_valid(kept, lenient)
    return kept


def _require_valid(handoff: Json, schema: Json) -> None:
    messages = [violation.message for violation in _violations(handoff, schema)]
    if messages:
        details = "; ".join(at_most(_MAX_REPORTED, messages))
        raise InvalidAnswer(f"the handoff does not fit its schema: {details}")


def _violations(handoff: Json, schema: Json) -> list[Violation]:
    from .validation import violations  # jsonschema is slow to import, and a run of commands never needs it.

    return violations(_validator(json.encode(schema)), handoff, "it")


@lru_cache(maxsize=256)
def _validator(encoded_schema: bytes) -> Any:
    from .validation import validator

    return validator(json.decode(encoded_schema))
