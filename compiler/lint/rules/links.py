"""Rules about the names by which specs refer to each other."""

from collections.abc import Iterator
from pathlib import PurePath

from ...dependency_order import format_cycle
from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.references import references
from ...resolve.spec import Spec
from ...resolve.team import ALWAYS
from ...sources import KINDS, is_yaml
from ...suggestions import closest, did_you_mean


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
    if others := [other for other in KINDS if other != "scenario" and catalog.find(other, name)]:
        return f"; that is the name of {'an' if others[0] == 'executor' else 'a'} {others[0]}"
    return did_you_mean(name, names)


def circular_references(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for link in catalog.links(spec):
        place = link if link.spec is spec else spec["extends"]
        for cycle in catalog.cycles(spec.kind)[0]:
            if cycle[:2] == [spec.name, link.value]:
                message = f"`{link.key}` goes round in a cycle: {format_cycle(cycle)}; drop one of these"
                yield place.error("cycle", message)


def handoff_fields(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    for field in (field for field in spec["properties"] if field.key in ALWAYS):
        form = ALWAYS[field.key]
        repeats = all(field[key].value in (None, form.get(key)) for key in ("type", "enum", "const"))
        report = field.warning if repeats else field.error
        yield report("reserved-name", f"every handoff has `{field.key}` already; remove it", on_key=True)
    if line := catalog.inheritance_chain("handoff", spec.name):
        if any(each[key] for each in line for key in ("allOf", "anyOf", "oneOf", "patternProperties")):
            return  # These can declare fields too.
        declared = [*ALWAYS, *(field.key for each in line for field in each["properties"])]
        for name in (name for name in spec["required"] if name.value not in declared):
            message = (
                f"`{name.value}` is required, but is not among the "
                f"`properties`{did_you_mean(name.value, declared)}"
            )
            yield name.error("bad-schema", message)
