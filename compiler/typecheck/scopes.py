"""Works out which names stage_id part of a blueprint can read, and their shapes."""

from typing import get_args

from msgspec.structs import replace

from ..plan import Autonomy
from ..resolve.outline import Outline
from ..resolve.spec import SpecValue
from ..resolve.team import COMMON_FIELDS, TeamResolver
from . import expression
from .names import Facts, TypeScope
from .shapes import ANY, NUMBER, STRING, Shape, list_of, of_schema, of_values, record

DIFF = record({"files": list_of(STRING), "added": NUMBER, "removed": NUMBER})
_AUTONOMY = replace(STRING, choices=get_args(Autonomy))
BUILT_IN_NAMES = ("task", "inputs", "item", "cycle", "autonomy", "handoff", "diff")
_COMMAND_HANDOFF = record(
    {name: of_schema(schema) for name, schema in COMMON_FIELDS.items()}
    | {"stdout": STRING, "lines": list_of(STRING)}
)


def global_names(inputs: Shape) -> dict[str, Shape]:
    """Returns the names that every expression and template can read."""
    return {"task": STRING, "inputs": inputs, "cycle": NUMBER, "autonomy": _AUTONOMY}


def facts_of(condition: SpecValue) -> Facts:
    return expression.facts_of(condition.value) if condition else frozenset()


class BlueprintScopes:
    def __init__(self, outline: Outline, resolver: TeamResolver) -> None:
        self.outline, self._resolver = outline, resolver
        self._handoffs: dict[str | None, Shape] = {}
        self._stages: dict[str, Shape] = {}
        declared = outline.spec["inputs"]
        inputs = record({schema.key: of_schema(schema.value) for schema in declared})
        if declared.has_error and not declared:
            inputs = ANY
        self._given = global_names(inputs)

    def of_final_gates(self) -> TypeScope:
        """Returns the scope of the gates on the final tree."""
        outline = self.outline
        return TypeScope(
            given=self._given, stages=outline.stages, stage=self._stage_shape, complete=outline.complete
        )

    def of_when(self, name: str) -> TypeScope:
        """Returns the scope of a stage's `when`."""

        def earlier(other: str) -> Shape | None:
            return self._stage_shape(other) if self.outline.graph.may_follow(name, other) else None

        return replace(self.of_final_gates(), stage=earlier, reader=name)

    def of_stage(self, name: str) -> TypeScope:
        """Returns the scope of a stage's `for_each` and `with`, where its `when` is known to be true."""
        return replace(self.of_when(name), facts=facts_of(self.outline.stages[name]["when"]))

    def of_task(self, name: str) -> TypeScope:
        """Returns the scope of a stage's templates, which adds `item` if it has `for_each`."""
        scope, for_each = self.of_stage(name), self.outline.stages[name]["for_each"]
        if not for_each and not for_each.has_error:
            return scope
        return replace(scope, given=scope.given | {"item": self.item(name)})

    def of_gates(self, name: str) -> TypeScope:
        scope = self.of_task(name)
        return replace(scope, given=scope.given | {"handoff": self._handoff_shape(name), "diff": DIFF})

    def item(self, name: str) -> Shape:
        source = self.outline.stages[name]["for_each"].value
        if not isinstance(source, str):
            return of_values(source or [])
        shape, _ = expression.check(source, self.of_stage(name), "for_each", "array")
        return shape.item or ANY

    def _stage_shape(self, name: str) -> Shape:
        """Returns what the stages that need this one see under its id."""
        if name not in self._stages:
            stage = self.outline.stages[name]
            shape = self._handoff_shape(name)
            if stage["for_each"].has_error:
                shape = ANY
            elif stage["for_each"]:
                shape = list_of(shape)
            runs_when = facts_of(stage["when"]) if stage["when"] else None
            self._stages[name] = replace(shape, runs_when=runs_when)
        return self._stages[name]

    def _handoff_shape(self, name: str) -> Shape:
        stage = self.outline.stages[name]
        if name in self.outline.used:
            inner = BlueprintScopes(self.outline.used[name], self._resolver)
            return record(
                {
                    stage_id: _seen_from_outside(inner._stage_shape(stage_id))
                    for stage_id in inner.outline.stages
                }
            )
        if stage["handoff"].has_error:
            return ANY
        if stage["run"] and not stage["handoff"]:
            return _COMMAND_HANDOFF
        role = self._resolver.role(stage["role"].value)
        kind = stage["handoff"].value or (role.handoff if role else None)
        if kind not in self._handoffs:
            handoff = self._resolver.handoff(kind)
            self._handoffs[kind] = of_schema(handoff.schema) if handoff else ANY
        return self._handoffs[kind]


def _seen_from_outside(shape: Shape) -> Shape:
    """An inner `when` reads other names, so no outer condition can prove that the inner stage ran."""
    return shape if shape.runs_when is None else replace(shape, runs_when=frozenset(["inner"]))
