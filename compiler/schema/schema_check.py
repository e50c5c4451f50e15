"""Validates a spec against the schema of its kind.

An invalid value is reported and then removed, so that the lint rules can trust what is left
and still find their own mistakes in the same pass.
"""

from collections.abc import Iterator
from functools import cache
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
    """The spec without its invalid values."""
    violations: tuple[Violation, ...] = ()
    damaged: frozenset[ValuePath] = frozenset()
    """The paths of the values that have a mistake somewhere inside them."""
    incomplete: frozenset[ValuePath] = frozenset()
    """The paths of the mappings that may lack a key because of a mistake, such as a misspelling."""


def check_schema(kind: str, document: Document) -> CheckedSpec:
    if not document.readable:
        return CheckedSpec({}, incomplete=frozenset([()]))
    garbled = document.garbled
    found = [violation for violation in _violations(kind, document) if violation.at not in garbled]
    if not found and not garbled:
        return CheckedSpec(document.data)
    removed = {_path_to_remove(kind, at) for at in garbled}
    incomplete: set[ValuePath] = set()
    mistakes = set(garbled)
    for violation in found:
        mistakes.add(violation.at)
        if violation.rule not in ("missing-key", "one-of"):
            removed.add(_path_to_remove(kind, violation.at))
        if violation.rule == "unknown-key":
            incomplete.add(violation.at[:-1])
    damaged: set[ValuePath] = set()
    for at in mistakes:
        damaged.update(at[:length] for length in range(len(at) + 1))
    return CheckedSpec(
        _without(document.data, removed, ()),
        tuple(found),
        damaged=frozenset(damaged),
        incomplete=frozenset(incomplete | removed),
    )


def _violations(kind: str, document: Document) -> list[Violation]:
    from .validation import violations  # jsonschema is slow to import, and built-in specs never need it.

    if not document.text.strip():
        return [Violation((), f"the file is empty; write the {kind}, or delete the file", "missing-key")]
    found = violations(_validator(kind), document.data, f"the {kind}")
    for at, schema in _embedded_schemas(kind, document.data):
        from .metaschema import schema_violations

        # A keyword that the spec's own schema has rejected is not reported a second time.
        inside = [violation.at[len(at) :] for violation in found if violation.at[: len(at)] == at]
        rejected = {path[0] for path in inside if path}
        rest = {key: value for key, value in schema.items() if key not in rejected}
        for violation in schema_violations(rest, "the schema"):
            found.append(replace(violation, at=(*at, *violation.at)))
    return found


@cache
def _validator(kind: str) -> Any:
    from .validation import validator

    return validator(spec_format.schema(kind))


def _embedded_schemas(kind: str, data: Any) -> Iterator[tuple[ValuePath, Any]]:
    """Yields the JSON Schemas that the author wrote inside a spec, each with its path."""
    if kind_of(data) != "object":
        return
    if kind == "handoff":
        yield (), {key: value for key, value in data.items() if key not in ("extends", "version", "$id")}
    elif kind == "blueprint":
        for name, schema in _mappings_in(data.get("inputs")):
            yield ("inputs", name), schema
    elif kind == "tool":
        for tool, command in _mappings_in(data.get("commands")):
            for name, schema in _mappings_in(command.get("arguments")):
                yield ("commands", tool, "arguments", name), schema


def _mappings_in(value: Any) -> list[tuple[Any, Any]]:
    return [(key, child) for key, child in children(value) if kind_of(child) == "object"]


def _path_to_remove(kind: str, at: ValuePath) -> ValuePath:
    """Returns what to remove for a mistake at this path.

    Removing one item would shift the positions of the others, so a list is removed whole.
    In a list of stages or gates, `_without` empties the item instead.
    """
    if kind == "handoff":
        return at[:1]
    if at[:1] == ("inputs",):
        return at[:2]
    while at and isinstance(at[-1], int):
        if len(at) >= 2 and at[-2] in _LISTS_OF_MAPPINGS:
            break
        at = at[:-1]
    return at


def _without(value: Any, removed: set[ValuePath], at: ValuePath) -> Any:
    if at in removed:
        return {}
    if kind_of(value) == "array":
        return [_without(item, removed, (*at, index)) for index, item in enumerate(value)]
    if kind_of(value) != "object":
        return value
    kept: dict[str, Any] = {}
    for key, child in value.items():
        # An invalid input keeps its name, so that the templates that read it draw no second error.
        if (*at, key) not in removed or at == ("inputs",):
            kept[key] = _without(child, removed, (*at, key))
    return kept
