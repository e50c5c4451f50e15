"""What expressions and templates share: reading names and fields, and saying what is wrong with that."""

from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..diagnostics import Severity
from ..suggestions import closest, did_you_mean, one_of
from ..values import short_json
from .shapes import ANY, Shape

Facts = frozenset[str]
"""What is known to hold at a point: paths that are not null, and conditions that are true."""

_ELSEWHERE = {
    "item": "only the tasks of a `for_each` stage see `item`",
    "handoff": "only a stage's gates see `handoff`",
    "diff": "only a stage's gates see `diff`",
}


class TypeProblem(Struct, frozen=True):
    rule: str
    message: str
    offset: int
    severity: Severity = "error"


class TypeScope(Struct, frozen=True, kw_only=True):
    given: dict[str, Shape]
    stages: Collection[str] = ()
    stage: Callable[[str], Shape | None] = lambda _: ANY
    """The handoff of one of `stages`, or None if it does not come before."""
    reader: str = ""
    """The stage that the text belongs to."""
    facts: Facts = frozenset()
    complete: bool = True
    """False if a name may be missing only because of a mistake that is reported elsewhere."""


class NameChecker:
    def __init__(self, scope: TypeScope, guard: str) -> None:
        """`guard` is how the language checks that the value `{}` is there."""
        self.scope = scope
        self.mistakes: list[TypeProblem] = []
        self._guard = guard

    def fail(self, rule: str, message: str, offset: int) -> Shape:
        self.mistakes.append(TypeProblem(rule, message, offset))
        return ANY

    def name(self, word: str, offset: int, *, asked: bool = False) -> Shape:
        """`asked`: the text has checked that it is defined."""
        scope = self.scope
        shape = scope.given.get(word) or (scope.stage(word) if word in scope.stages else None)
        if shape is not None:
            return replace(shape, path=word)
        if asked or not (scope.complete or word in scope.stages or word in _ELSEWHERE):
            return replace(ANY, path=word)
        if word == scope.reader:
            return self.fail("not-needed", f"`{word}` cannot read itself; its gates see `handoff`", offset)
        if word in scope.stages:
            message = f"`{scope.reader}` reads `{word}` without needing it; add `{word}` to its `needs`"
            return self.fail("not-needed", message, offset)
        return self.fail("unknown-name", self._unknown(word), offset)

    def _unknown(self, word: str) -> str:
        scope = self.scope
        if word in _ELSEWHERE:
            return (f"`{scope.reader}` has no `{word}` here: " if scope.reader else "") + _ELSEWHERE[word]
        if word in (scope.given.get("inputs", ANY).fields or ()):
            return f"unknown name `{word}`; did you mean `inputs.{word}`?"
        if dashed := next((stage for stage in scope.stages if stage.startswith(f"{word}-")), None):
            return f"`{dashed}` reads as a subtraction; name the stage `{dashed.replace('-', '_')}`"
        if word.lower() in ("true", "false", "none", "null"):
            return f"unknown name `{word}`; expressions have true, false and null, and templates have none"
        return f"unknown name `{word}`{did_you_mean(word, [*scope.given, *scope.stages])}"

    def field(self, owner: Shape, word: str, offset: int, *, asked: bool = False) -> Shape:
        path = owner.path and f"{owner.path}.{word}"
        if not owner.may_be("object"):
            remedy = "; index it, or go through its items" if owner.may_be("array") else ""
            return self.fail(
                "unknown-field", f"{owner.described()}, which has no field `{word}`{remedy}", offset
            )
        if owner.fields is None or word in owner.fields or asked:
            return replace((owner.fields or {}).get(word, ANY), path=path)
        message = f"`{owner.path or 'this'}` has no field `{word}`{did_you_mean(word, owner.fields)}"
        return self.fail("unknown-field", message, offset)

    def item(self, owner: Shape, path: str) -> Shape:
        return replace(owner.item or ANY, path=path)

    def present(self, shape: Shape, offset: int, facts: Facts) -> None:
        """The value is about to be used in a way that null does not allow."""
        if shape.runs_when is None and not (shape.optional or shape.nullable):
            return
        facts = self._implied(facts)
        if shape.path in facts:
            return
        guard = self._guard.replace("{}", shape.path)
        if shape.runs_when is None:
            state = "is optional" if shape.optional else "may be null"
            message = f"`{shape.path}` {state}, and this fails without it; guard it with {guard}"
            self.mistakes.append(TypeProblem("optional-field", message, offset, "warning"))
        elif not shape.runs_when <= facts:
            self.fail(
                "may-be-skipped", f"`{shape.path}` is null if it is skipped; guard it with {guard}", offset
            )

    def _implied(self, facts: Facts) -> Facts:
        """A stage that is not null has run, so its own condition held."""
        stages = (
            self.scope.stage(fact) for fact in facts if fact.isidentifier() and fact in self.scope.stages
        )
        return facts.union(*(stage.runs_when for stage in stages if stage and stage.runs_when))

    def choice(self, shape: Shape, value: Any, offset: int) -> None:
        """The shape is compared with this constant."""
        if shape.choices and value is not None and value not in shape.choices:
            near = closest(str(value), (each for each in shape.choices if isinstance(each, str)))
            hint = f"; did you mean {short_json(near)}?" if near else ""
            choices = one_of([short_json(each) for each in shape.choices])
            message = f"`{shape.path}` is never {short_json(value)}: it is one of {choices}{hint}"
            self.fail("not-a-choice", message, offset)
