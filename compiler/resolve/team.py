"""Builds roles, handoffs, executors and tool sets as one team sees them, with inheritance applied."""

from typing import Any

from msgspec import convert

from ..plan import Executor, Handoff, Json, Role, ToolSet
from ..values import as_list
from .catalog import Catalog
from .references import default_handoff
from .spec import Spec, SpecValue

Card = dict[str, SpecValue]
"""A role's keys, each from the spec that sets it last."""

# Every handoff has these fields.
COMMON_FIELDS: Json = {
    "status": {
        "description": "done: it is finished. unchanged: nothing needed doing. blocked: it cannot be done.",
        "type": "string",
        "enum": ["done", "unchanged", "blocked"],
    },
    "summary": {"description": "What happened, in a few sentences.", "type": "string"},
}
_NOT_INHERITED = ("extends", "version", "$schema", "$id", "additionalProperties", "unevaluatedProperties")

_MERGED_BY_KEY = (
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentRequired",
    "dependentSchemas",
)


class TeamResolver:
    """The methods return None for a spec that is missing or broken, which lint reports elsewhere."""

    def __init__(self, catalog: Catalog, team: Spec | None = None) -> None:
        self.catalog, self.team = catalog, team
        self._roles: dict[str | None, Role | None] = {}
        self._handoffs: dict[str | None, Handoff | None] = {}

    def card(self, name: str | None) -> Card:
        """Merges a role's ancestors, the role, and the team's `members` entry. Is empty for a broken role."""
        chain = self.catalog.inheritance_chain("role", name)
        if not chain:
            return {}
        layers = [spec.root for spec in reversed(chain)]
        if self.team and name:
            member = self.team["members"][name]
            if member and member.has_error:
                return {}
            layers.append(member)
        card: Card = {}
        for layer in layers:
            card.update((entry.key, entry) for entry in layer)
        return card

    def role(self, name: str | None) -> Role | None:
        if name not in self._roles:
            keys = {key: entry.value for key, entry in self.card(name).items()}
            self._roles[name] = _build_role(keys | {"name": name}) if "function" in keys else None
        return self._roles[name]

    def handoff(self, name: str | None) -> Handoff | None:
        if name not in self._handoffs:
            chain = self.catalog.inheritance_chain("handoff", name)
            self._handoffs[name] = _build_handoff(chain) if chain else None
        return self._handoffs[name]

    def executor(self, name: str | None) -> Executor | None:
        spec = self.catalog.find("executor", name)
        if not spec or spec.errors:
            return None
        script = {turns.key: as_list(turns.value) for turns in spec["script"]}
        return convert(spec.root.value | {"name": name, "script": script}, Executor)

    def tool(self, name: str | None) -> ToolSet | None:
        spec = self.catalog.find("tool", name)
        if not spec or spec.errors:
            return None
        return convert(spec.root.value | {"name": name}, ToolSet)


def _build_role(keys: Json) -> Role:
    access = keys.get("access") or ("write" if keys["function"] == "worker" else "read")
    return convert({"access": access, "handoff": default_handoff(keys["function"], access)} | keys, Role)


def _build_handoff(chain: list[Spec]) -> Handoff:
    schema: Json = {"type": "object", "properties": COMMON_FIELDS, "required": list(COMMON_FIELDS)}
    for spec in reversed(chain):
        for entry in spec.root:
            if entry.key not in _NOT_INHERITED:
                schema[entry.key] = _merge_keyword(entry.key, schema.get(entry.key), entry.value)
    schema["properties"] = schema["properties"] | COMMON_FIELDS
    return Handoff(
        name=chain[0].name, schema=schema, family=tuple(dict.fromkeys(spec.name for spec in chain))
    )


def _merge_keyword(keyword: str, inherited: Any, own: Any) -> Any:
    if inherited is not None and keyword in _MERGED_BY_KEY:
        return inherited | own
    if inherited is not None and keyword in ("required", "allOf"):
        return inherited + [item for item in own if item not in inherited]
    return own
