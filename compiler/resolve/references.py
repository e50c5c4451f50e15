"""Finds the references from one spec to others."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from ..plan import DEFAULT_TOOLS, GATE_CLASSES
from .catalog import Catalog
from .spec import Spec, SpecValue

Reference = tuple[str, SpecValue]
"""The kind of spec that is referred to, and the value that holds its name."""

GATE_ROLE_KEYS = list(chain.from_iterable(gate.ROLES for gate in GATE_CLASSES.values()))
"""The keys of a gate that name a role."""

# For each part of a spec: the keys that hold a name, and the kind of spec that each names.
_REFERRING_KEYS = {
    "stage": {"role": "role", "plan_first": "role", "handoff": "handoff", "uses": "blueprint"},
    "role": {"extends": "role", "handoff": "handoff", "executor": "executor", "tools": "tool"},
    "handoff": {"extends": "handoff"},
    "gate": dict.fromkeys(GATE_ROLE_KEYS, "role"),
    "team": {"blueprint": "blueprint", "executor": "executor"},
    "scenario": {"team": "team", "blueprint": "blueprint"},
}
_DEFAULT_HANDOFFS = {"planner": "worklist", "critic": "verdict", "write": "change", "read": "report"}


def default_handoff(function: str, access: str) -> str:
    return _DEFAULT_HANDOFFS[access if function == "worker" else function]


def references(spec: Spec) -> Iterator[Reference]:
    for form, part in spec.parts:
        kinds = _REFERRING_KEYS.get(form, {})
        for entry in part.entries_for(kinds):
            names = entry if entry.key == "tools" else [entry]
            for name in names:
                yield kinds[entry.key], name
    for gate in spec.listed_gates:
        if not gate.is_mapping:
            yield "gate", gate
    for member in spec["members"]:
        yield "role", SpecValue(spec, member.at, member.key)


def roles_of_items(stage: SpecValue) -> list[SpecValue]:
    """Returns the roles that a stage's listed items name. In a `run` stage, an item's `role` is only data."""
    if not stage["role"]:
        return []
    return [item["role"] for item in stage["for_each"] if isinstance(item["role"].value, str)]


def reachable_specs(catalog: Catalog, start: Iterable[Spec]) -> list[Spec]:
    """Returns these specs and all that they depend on."""
    found = dict.fromkeys(start)
    pending = list(found)
    while pending:
        spec = pending.pop()
        others = [catalog.find(kind, name) for kind, name in sorted(_dependencies(spec))]
        others.append(catalog.parent(spec))
        new = [other for other in others if other and other not in found]
        pending += new
        found |= dict.fromkeys(new)
    return list(found)


def reachable_names(catalog: Catalog, start: Collection[Spec]) -> set[tuple[str, str]]:
    """Returns the kinds and names of `reachable_specs`, and of the missing specs that those refer to."""
    names = {(spec.kind, spec.name) for spec in start}
    for spec in reachable_specs(catalog, start):
        names |= _dependencies(spec)
    return names


def _dependencies(spec: Spec) -> set[tuple[str, str]]:
    # A team does not depend on its blueprint, since a run may choose another.
    names = {(kind, entry.value) for kind, entry in references(spec) if entry.at != ("blueprint",)}
    for stage in spec["stages"]:
        names.update(("role", role.value) for role in roles_of_items(stage))
    names.update(("handoff", name) for name in _implied_handoffs(spec))
    if spec.kind == "role":
        names.update(("tool", name) for name in DEFAULT_TOOLS)
    return names


def _implied_handoffs(spec: Spec) -> Iterator[str]:
    for _, part in spec.parts:
        if part["plan_first"]:
            yield "report"
        if (part["function"] or part["access"]) and not part["handoff"]:
            yield default_handoff(part["function"].value or "worker", part["access"].value or "write")
