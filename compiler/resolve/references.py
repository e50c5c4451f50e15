"""Which specs a spec names."""

from collections.abc import Iterable, Iterator

from ..plan import DEFAULT_TOOLS
from .catalog import Catalog
from .spec import Spec, SpecValue

Reference = tuple[str, SpecValue]
"""A kind, and the entry that holds the name."""

_KEYS = {
    "stage": {"role": "role", "plan_first": "role", "handoff": "handoff", "uses": "blueprint"},
    "role": {"extends": "role", "handoff": "handoff", "executor": "executor", "tools": "tool"},
    "handoff": {"extends": "handoff"},
    "gate": {"critic": "role"},
    "team": {"blueprint": "blueprint", "executor": "executor"},
    "scenario": {"team": "team", "blueprint": "blueprint"},
}
_DEFAULT_HANDOFFS = {"planner": "worklist", "critic": "verdict", "write": "change", "read": "report"}


def default_handoff(function: str, access: str) -> str:
    return _DEFAULT_HANDOFFS[access if function == "worker" else function]


def references(spec: Spec) -> Iterator[Reference]:
    for form, part in spec.parts:
        kinds = _KEYS.get(form, {})
        for entry in part.entries_for(kinds):
            yield from ((kinds[entry.key], name) for name in (entry if entry.key == "tools" else [entry]))
    yield from (("gate", gate) for gate in spec.listed_gates if not gate.is_mapping)
    yield from (("role", SpecValue(spec, member.at, member.key)) for member in spec["members"])


def roles_of_items(stage: SpecValue) -> list[SpecValue]:
    """Where the listed items of an agent's stage name a role. To a command, `role` is a field like any."""
    return [item["role"] for item in stage["for_each"] if stage["role"] and type(item["role"].value) is str]


def reachable_specs(catalog: Catalog, start: Iterable[Spec]) -> tuple[list[Spec], set[tuple[str, str]]]:
    """The specs that these rest on, themselves included, and every kind and name asked for on the way.

    A team's blueprint is not followed, since a run may choose another.
    """
    found = dict.fromkeys(start)
    asked = {(spec.kind, spec.name) for spec in found}
    todo = list(found)
    while todo:
        spec = todo.pop()
        names = {(kind, entry.value) for kind, entry in references(spec) if entry.at != ("blueprint",)}
        names |= {("role", role.value) for stage in spec["stages"] for role in roles_of_items(stage)}
        names |= {("handoff", name) for name in _implied_handoffs(spec)}
        names |= {("tool", name) for name in DEFAULT_TOOLS if spec.kind == "role"}
        asked |= names
        others = [catalog.find(*each) for each in sorted(names)] + [catalog.parent(spec)]
        fresh = [other for other in others if other and other not in found]
        todo += fresh
        found |= dict.fromkeys(fresh)
    return list(found), asked


def _implied_handoffs(spec: Spec) -> Iterator[str]:
    for _, part in spec.parts:
        if part["plan_first"]:
            yield "report"
        if (part["function"] or part["access"]) and not part["handoff"]:
            yield default_handoff(part["function"].value or "worker", part["access"].value or "write")
