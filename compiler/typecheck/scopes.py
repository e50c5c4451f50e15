"""Which names each part of a blueprint can read."""

from typing import get_args

from msgspec.structs import replace

from ..plan import Autonomy
from ..resolve.outline import Outline
from ..resolve.spec import SpecValue
from ..resolve.team import ALWAYS, TeamResolver
from . import expression
from .names import Facts, TypeScope
from .shapes import ANY, NUMBER, STRING, Shape, list_of, of_schema, of_values, record

DIFF = record({"files": list_of(STRING), "added": NUMBER, "removed": NUMBER})
_AUTONOMY = replace(STRING, choices=get_args(Autonomy))
GIVEN = ("task", "inputs", "item", "cycle", "autonomy", "handoff", "diff")
_COMMAND = record(
    {name: of_schema(it) for name, it in ALWAYS.items()} | {"stdout": STRING, "lines": list_of(STRING)}
)


def everywhere(inputs: Shape) -> dict[str, Shape]:
    return {"task": STRING, "inputs": inputs, "cycle": NUMBER, "autonomy": _AUTONOMY}


def facts_of(condition: SpecValue) -> Facts:
    return expression.facts_of(condition.value) if condition else frozenset()


class BlueprintScopes:
    def __init__(self, outline: Outline, resolver: TeamResolver) -> None:
        self.outline, self._resolver = outline, resolver
        self._handoffs: dict[str | None, Shape] = {}
        self._stages: dict[str, Shape] = {}
        declared = outline.spec["inputs"]
        inputs = record({each.key: of_schema(each.value) for each in declared})
        self._given = everywhere(ANY if declared.has_error and not declared else inputs)

    def at_end(self) -> TypeScope:
        """For the gates on the final tree."""
        outline = self.outline
        return TypeScope(
            given=self._given, stages=outline.stages, stage=self._stage, complete=outline.complete
        )

    def before(self, name: str) -> TypeScope:
        """For a stage's `when`."""

        def earlier(other: str) -> Shape | None:
            return self._stage(other) if self.outline.graph.may_follow(name, other) else None

        return replace(self.at_end(), stage=earlier, reader=name)

    def of_stage(self, name: str) -> TypeScope:
        """For its `for_each` and `with`."""
        return replace(self.before(name), facts=facts_of(self.outline.stages[name]["when"]))

    def of_task(self, name: str) -> TypeScope:
        scope, each = self.of_stage(name), self.outline.stages[name]["for_each"]
        if not each and not each.has_error:
            return scope
        return replace(scope, given=scope.given | {"item": self.item(name)})

    def of_gates(self, name: str) -> TypeScope:
        scope = self.of_task(name)
        return replace(scope, given=scope.given | {"handoff": self._handoff(name), "diff": DIFF})

    def item(self, name: str) -> Shape:
        source = self.outline.stages[name]["for_each"].value
        if not isinstance(source, str):
            return of_values(source or [])
        return expression.check(source, self.of_stage(name), "for_each", "array")[0].item or ANY

    def _stage(self, name: str) -> Shape:
        """What the stages that need this one see under its id."""
        if name not in self._stages:
            stage = self.outline.stages[name]
            shape = list_of(self._handoff(name)) if stage["for_each"] else self._handoff(name)
            shape = ANY if stage["for_each"].has_error else shape
            self._stages[name] = replace(shape, runs_when=facts_of(stage["when"]) if stage["when"] else None)
        return self._stages[name]

    def _handoff(self, name: str) -> Shape:
        stage = self.outline.stages[name]
        if name in self.outline.used:
            inner = BlueprintScopes(self.outline.used[name], self._resolver)
            return record({each: _seen_from_outside(inner._stage(each)) for each in inner.outline.stages})
        if stage["handoff"].has_error:
            return ANY
        if stage["run"] and not stage["handoff"]:
            return _COMMAND
        role = self._resolver.role(stage["role"].value)
        kind = stage["handoff"].value or (role.handoff if role else None)
        if kind not in self._handoffs:
            handoff = self._resolver.handoff(kind)
            self._handoffs[kind] = of_schema(handoff.schema) if handoff else ANY
        return self._handoffs[kind]


def _seen_from_outside(shape: Shape) -> Shape:
    """An inner `when` speaks of other names, so no outer condition can vouch for it."""
    return shape if shape.runs_when is None else replace(shape, runs_when=frozenset(["inner"]))
