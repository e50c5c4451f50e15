"""Rules about the names by which specs refer to each other."""

from collections.abc import Iterator
from pathlib import PurePath

from ...dependency_order import format_cycle
from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.references import references
from ...resolve.spec import Spec
from ...resolve.team import COMMON_FIELDS
from ...sources import KINDS, is_yaml
from ...text.suggestions import closest, did_you_mean


def unknown_references(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for kind, entry in references(spec):
        if not catalog.find(kind, entry.value):
            message = f"unknown {kind} `{entry.value}`{_remedy(kind, entry.value, catalog)}"
            yield entry.error(f"unknown-{kind}", message, on_key=entry.at[:-1] == ("members",))


def _remedy(kind: str, name: str, catalog: Catalog) -> str:
    names = catalog.names(kind)
    if is_yaml(name) and PurePath(name).stem in names:
        return f"; did you mean `{PurePath(name).stem}`?"
    if closest(name, names):
        return did_you_mean(name, names)
    if kind == "gate" and catalog.find("role", name):
        return f"; that is a role, so write {{critic: {name}}}"
    if kind == "gate" and " " in name:
        return "; write a command as {run: ...}, and a criterion in prose as {critic: reviewer, ask: ...}"
    for other in KINDS:
        if other != "scenario" and catalog.find(other, name):
            article = "an" if other == "executor" else "a"
            return f"; that is the name of {article} {other}"
    return did_you_mean(name, names)


def circular_references(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for link in catalog.links(spec):
        place = link if link.spec is spec else spec["extends"]
        cycles, _ = catalog.cycles(spec.kind)
        for cycle in cycles:
            if cycle[:2] == [spec.name, link.value]:
                message = f"`{link.key}` goes round in a cycle: {format_cycle(cycle)}; drop one of these"
                yield place.error("cycle", message)


def reserved_fields(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    """Repeating `status` or `summary` draws a warning, and changing their meaning is an error."""
    for field in spec["properties"]:
        if field.key not in COMMON_FIELDS:
            continue
        schema = COMMON_FIELDS[field.key]
        only_repeats = all(field[key].value in (None, schema.get(key)) for key in ("type", "enum", "const"))
        report = field.warning if only_repeats else field.error
        yield report("reserved-name", f"every handoff has `{field.key}` already; remove it", on_key=True)


def undeclared_required_fields(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    chain = catalog.inheritance_chain("handoff", spec.name)
    if not chain:
        return
    declared = list(COMMON_FIELDS)
    for handoff in chain:
        if handoff.root.entries_for(("allOf", "anyOf", "oneOf", "patternProperties")):
            return  # These can declare fields too.
        declared += [field.key for field in handoff["properties"]]
    for name in spec["required"]:
        if name.value not in declared:
            suggestion = did_you_mean(name.value, declared)
            message = f"`{name.value}` is required, but is not among the `properties`{suggestion}"
            yield name.error("bad-schema", message)
