"""Holds a spec to its schema.

What breaks the schema is reported and then cut out, so that the other rules can trust what is left
and still find their own mistakes in the same pass.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..diagnostics import Violation
from ..values import ValuePath, children, kind_of
from ..yaml.document import Document
from . import spec_format

_LISTS_OF_MAPPINGS = ("stages", "gates", "acceptance")


class CheckedSpec(Struct, frozen=True):
    data: Any
    """What is left."""
    violations: tuple[Violation, ...] = ()
    damaged: frozenset[ValuePath] = frozenset()
    """The places that have a mistake in them."""
    incomplete: frozenset[ValuePath] = frozenset()
    """Those that may lack a key because of one."""


def check_schema(kind: str, document: Document) -> CheckedSpec:
    if not document.readable:
        return CheckedSpec({}, incomplete=frozenset([()]))
    spoilt = document.spoilt
    found = [each for each in _violations(kind, document) if each.at not in spoilt]
    if not (found or spoilt):
        return CheckedSpec(document.data)
    present = (each.at for each in found if each.rule not in ("missing-key", "one-of"))
    cuts = {_cut(kind, at) for at in (*present, *spoilt)}
    places = [*(each.at for each in found), *spoilt]
    return CheckedSpec(
        _without(document.data, cuts, ()),
        tuple(found),
        damaged=frozenset(at[:n] for at in places for n in range(len(at) + 1)),
        incomplete=frozenset(cuts | {each.at[:-1] for each in found if each.rule == "unknown-key"}),
    )


def _violations(kind: str, document: Document) -> list[Violation]:
    if not document.text.strip():
        return [Violation((), f"the file is empty; write the {kind}, or delete the file", "missing-key")]
    found = _checker(kind)(document.data)
    for at, schema in _own_schemas(kind, document.data):
        from . import metaschema

        spoilt = {each.at[len(at) : len(at) + 1] for each in found if each.at[: len(at)] == at}
        rest = {key: value for key, value in schema.items() if (key,) not in spoilt}
        found += [
            replace(each, at=(*at, *each.at)) for each in metaschema.schema_violations(rest, "the schema")
        ]
    return found


@cache
def _checker(kind: str) -> Callable[[Any], list[Violation]]:
    from .validation import validator_of_many, violations

    return partial(violations, validator_of_many(spec_format.schema(kind)), whole=f"the {kind}")


def _own_schemas(kind: str, data: Any) -> list[tuple[ValuePath, Any]]:
    """The JSON Schemas that a spec holds."""
    if kind_of(data) != "object":
        return []
    if kind == "handoff":
        return [((), {key: value for key, value in data.items() if key not in ("extends", "version", "$id")})]
    if kind == "tool":
        commands = [each for each in children(data.get("commands")) if kind_of(each[1]) == "object"]
        return [
            (("commands", tool, "arguments", name), schema)
            for tool, command in commands
            for name, schema in children(command.get("arguments"))
            if kind_of(schema) == "object"
        ]
    inputs = children(data.get("inputs")) if kind == "blueprint" else []
    return [(("inputs", name), schema) for name, schema in inputs if kind_of(schema) == "object"]


def _cut(kind: str, at: ValuePath) -> ValuePath:
    """What to cut out for a mistake at this place. No item leaves its list, so positions stay true."""
    if kind == "handoff" or at[:1] == ("inputs",):
        return at[: 1 if kind == "handoff" else 2]
    while at and isinstance(at[-1], int) and (len(at) < 2 or at[-2] not in _LISTS_OF_MAPPINGS):
        at = at[:-1]
    return at


def _without(value: Any, cuts: set[ValuePath], at: ValuePath) -> Any:
    if at in cuts:
        return {}
    if kind_of(value) == "array":
        return [_without(each, cuts, (*at, n)) for n, each in enumerate(value)]
    if kind_of(value) != "object":
        return value
    kept = {key: each for key, each in value.items() if (*at, key) not in cuts or at == ("inputs",)}
    return {key: _without(each, cuts, (*at, key)) for key, each in kept.items()}
