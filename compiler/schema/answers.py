"""From what an agent answered to a handoff."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from msgspec import json

from ..diagnostics import Violation
from ..plan import Json
from ..wording import at_most
from .nulls import has_null, without_nulls
from .spec_format import follow_pointer

_ALWAYS = ("status", "summary")
_MOST_FAULTS = 10


class InvalidAnswer(ValueError):
    """The answer breaks its schema. The message says how, for the agent that gave it."""


def conform(answer: Json, schema: Json) -> Json:
    """The answer without fields that the schema does not declare. A null optional field counts as absent."""
    handoff = known_fields(answer, schema)
    if handoff.get("status") == "blocked":
        return _blocked(handoff, schema)
    return _checked(handoff, schema)


def known_fields(answer: Json, schema: Json) -> Json:
    patterns = schema.get("patternProperties", ())
    declared = declared_fields(schema) | {key for key in answer if any(re.search(it, key) for it in patterns)}
    fields = {key: value for key, value in answer.items() if key in declared}
    if not has_null(fields):
        return fields
    return without_nulls(fields, schema, _validator(json.encode(schema)))


def declared_fields(schema: Any, root: Any = None, seen: frozenset[str] = frozenset()) -> set[str]:
    """The fields that a schema names, itself or in the schemas that it is combined from."""
    if isinstance(schema, bool):
        return set()
    root = root or schema
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    parts += [schema[key] for key in ("if", "then", "else") if key in schema]
    parts += schema.get("dependentSchemas", {}).values()
    if (reference := schema.get("$ref")) and reference not in seen:
        parts.append(follow_pointer(root, unquote(reference[1:])) or True)
        seen |= {reference}
    own = {*schema.get("properties", ()), *schema.get("required", ())}
    return own.union(*(declared_fields(part, root, seen) for part in parts))


def _blocked(handoff: Json, schema: Json) -> Json:
    """Keeps the further fields that are sound, so that nothing hides why the agent is blocked."""
    lenient = {key: schema.get(key, {}) for key in ("properties", "$defs", "definitions")}
    lenient["required"] = _ALWAYS
    unsound = {fault.at[0] for fault in _faults(handoff, lenient) if fault.at} - {*_ALWAYS}
    return _checked({key: value for key, value in handoff.items() if key not in unsound}, lenient)


def _checked(handoff: Json, schema: Json) -> Json:
    if faults := _faults(handoff, schema):
        said = "; ".join(at_most(_MOST_FAULTS, [fault.message for fault in faults]))
        raise InvalidAnswer(f"the handoff does not fit its schema: {said}")
    return handoff


def _faults(handoff: Json, schema: Json) -> list[Violation]:
    from .validation import violations

    return violations(_validator(json.encode(schema)), handoff, "it")


@lru_cache(maxsize=256)
def _validator(schema: bytes) -> Any:
    from .validation import validator

    return validator(json.decode(schema))
