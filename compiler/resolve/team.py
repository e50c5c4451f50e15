"""Roles, handoffs, executors and tool sets as one team sees them, with all that they inherit laid in."""

from typing import Any

from msgspec import convert

from ..plan import Executor, Handoff, Json, Role, ToolSet
from ..values import as_list
from .catalog import Catalog
from .references import default_handoff
from .spec import Spec, SpecValue

Card = dict[str, SpecValue]
"""A role's keys, each with the place that it comes from."""

ALWAYS: Json = {
    "status": {
        "description": "done: it is finished. unchanged: nothing needed doing. blocked: it cannot be done.",
        "type": "string",
        "enum": ["done", "unchanged", "blocked"],
    },
    "summary": {"description": "What happened, in a few sentences.", "type": "string"},
}
_NOT_INHERITED = ("extends", "version", "$schema", "$id", "additionalProperties", "unevaluatedProperties")

_MERGED = ("properties", "patternProperties", "$defs", "definitions", "dependentRequired", "dependentSchemas")


class TeamResolver:
    """Each method gives None for a spec that is missing or broken: that has a finding of its own."""

    def __init__(self, catalog: Catalog, team: Spec | None = None) -> None:
        self.catalog, self.team = catalog, team
        self._roles: dict[str | None, Role | None] = {}
        self._handoffs: dict[str | None, Handoff | None] = {}

    def card(self, name: str | None) -> Card:
        layers = [spec.root for spec in reversed(self.catalog.inheritance_chain("role", name) or [])]
        if layers and self.team and name:
            layers.append(member := self.team["members"][name])
            if member and member.has_error:
                return {}
        return {entry.key: entry for layer in layers for entry in layer}

    def role(self, name: str | None) -> Role | None:
        if name not in self._roles:
            keys = {key: entry.value for key, entry in self.card(name).items()}
            self._roles[name] = _role(keys | {"name": name}) if "function" in keys else None
        return self._roles[name]

    def handoff(self, name: str | None) -> Handoff | None:
        if name not in self._handoffs:
            line = self.catalog.inheritance_chain("handoff", name)
            self._handoffs[name] = _handoff(line) if line else None
        return self._handoffs[name]

    def executor(self, name: str | None) -> Executor | None:
        spec = self.catalog.find("executor", name)
        if not spec or spec.faults:
            return None
        script = {turns.key: as_list(turns.value) for turns in spec["script"]}
        return convert(spec.root.value | {"name": name, "script": script}, Executor)

    def tool(self, name: str | None) -> ToolSet | None:
        spec = self.catalog.find("tool", name)
        return convert(spec.root.value | {"name": name}, ToolSet) if spec and not spec.faults else None


def _role(keys: Json) -> Role:
    access = keys.get("access") or ("write" if keys["function"] == "worker" else "read")
    return convert({"access": access, "handoff": default_handoff(keys["function"], access)} | keys, Role)


def _handoff(line: list[Spec]) -> Handoff:
    schema: Json = {"type": "object", "properties": ALWAYS, "required": list(ALWAYS)}
    for entry in (entry for spec in reversed(line) for entry in spec.root if entry.key not in _NOT_INHERITED):
        schema[entry.key] = _joined(entry.key, schema.get(entry.key), entry.value)
    schema["properties"] = schema["properties"] | ALWAYS
    return Handoff(name=line[0].name, schema=schema, family=tuple(dict.fromkeys(spec.name for spec in line)))


def _joined(keyword: str, inherited: Any, own: Any) -> Any:
    if inherited is not None and keyword in _MERGED:
        return inherited | own
    if inherited is not None and keyword in ("required", "allOf"):
        return [*inherited, *(each for each in own if each not in inherited)]
    return own
