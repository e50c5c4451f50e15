"""The checks that expressions and templates share: names, fields, null and the choices of an enum."""

from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..diagnostics import Severity
from ..text.suggestions import closest, did_you_mean, list_choices
from ..values import short_json
from .shapes import ANY, Shape

Facts = frozenset[str]
"""What is known to be true at a point in a text.

`plan.risk` says that this path is not null, and `?plan.risk` that a template has checked that it is defined.
Any other fact is a condition in a normal form, which is only ever compared with other facts.
"""

_RESTRICTED_NAMES = {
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
    """Returns the handoff of one of `stages`, or None if that stage does not come before the reader."""
    reader: str = ""
    """The stage that the text belongs to."""
    facts: Facts = frozenset()
    complete: bool = True
    """False if a name may be missing only because of a mistake that is reported elsewhere."""


class NameChecker:
    def __init__(self, scope: TypeScope, guard: str) -> None:
        """`guard` shows in messages how the language checks that a value, written `{}`, is there."""
        self.scope = scope
        self.problems: list[TypeProblem] = []
        self._guard = guard

    def fail(self, rule: str, message: str, offset: int) -> Shape:
        """Records an error. Returns ANY, which fits every use, so that one mistake is reported once."""
        self.problems.append(TypeProblem(rule, message, offset))
        return ANY

    def name(self, word: str, offset: int, *, is_guarded: bool = False) -> Shape:
        """Returns the shape of a name. `is_guarded` says that the text has checked that it is defined."""
        scope = self.scope
        shape = scope.given.get(word)
        if shape is None and word in scope.stages:
            shape = scope.stage(word)
        if shape is not None:
            return replace(shape, path=word)
        is_surely_wrong = scope.complete or word in scope.stages or word in _RESTRICTED_NAMES
        if is_guarded or not is_surely_wrong:
            return replace(ANY, path=word)
        if word == scope.reader:
            return self.fail("not-needed", f"`{word}` cannot read itself; its gates see `handoff`", offset)
        if word in scope.stages:
            message = f"`{scope.reader}` reads `{word}` without needing it; add `{word}` to its `needs`"
            return self.fail("not-needed", message, offset)
        return self.fail("unknown-name", self._unknown_name_message(word), offset)

    def _unknown_name_message(self, word: str) -> str:
        scope = self.scope
        if word in _RESTRICTED_NAMES:
            prefix = f"`{scope.reader}` has no `{word}` here: " if scope.reader else ""
            return prefix + _RESTRICTED_NAMES[word]
        if word in (scope.given.get("inputs", ANY).fields or ()):
            return f"unknown name `{word}`; did you mean `inputs.{word}`?"
        for stage in scope.stages:
            if stage.startswith(f"{word}-"):
                return f"`{stage}` reads as a subtraction; name the stage `{stage.replace('-', '_')}`"
        if word.lower() in ("true", "false", "none", "null"):
            return f"unknown name `{word}`; expressions have true, false and null, and templates have none"
        return f"unknown name `{word}`{did_you_mean(word, [*scope.given, *scope.stages])}"

    def field(self, owner: Shape, word: str, offset: int, *, is_guarded: bool = False) -> Shape:
        path = f"{owner.path}.{word}" if owner.path else ""
        if not owner.may_be("object"):
            remedy = "; index it, or go through its items" if owner.may_be("array") else ""
            message = f"{owner.described()}, which has no field `{word}`{remedy}"
            return self.fail("unknown-field", message, offset)
        if owner.fields is None or word in owner.fields or is_guarded:
            return replace((owner.fields or {}).get(word, ANY), path=path)
        message = f"`{owner.path or 'this'}` has no field `{word}`{did_you_mean(word, owner.fields)}"
        return self.fail("unknown-field", message, offset)

    def item(self, owner: Shape, path: str) -> Shape:
        return replace(owner.item or ANY, path=path)

    def require_present(self, shape: Shape, offset: int, facts: Facts) -> None:
        """Reports a value that may be null or absent, unless the facts rule that out."""
        if shape.runs_when is None and not (shape.optional or shape.nullable):
            return
        facts = self._with_implied_facts(facts)
        if shape.path in facts:
            return
        guard = self._guard.replace("{}", shape.path)
        if shape.runs_when is None:
            state = "is optional" if shape.optional else "may be null"
            message = f"`{shape.path}` {state}, and this fails without it; guard it with {guard}"
            self.problems.append(TypeProblem("optional-field", message, offset, "warning"))
        elif not shape.runs_when <= facts:
            message = f"`{shape.path}` is null if it is skipped; guard it with {guard}"
            self.fail("may-be-skipped", message, offset)

    def _with_implied_facts(self, facts: Facts) -> Facts:
        """A stage that is not null has run, so its own condition held."""
        implied = set(facts)
        for fact in facts:
            if fact.isidentifier() and fact in self.scope.stages:
                stage = self.scope.stage(fact)
                if stage and stage.runs_when:
                    implied |= stage.runs_when
        return frozenset(implied)

    def check_choice(self, shape: Shape, value: Any, offset: int) -> None:
        """Reports a comparison with a constant that is not among the shape's choices."""
        if shape.choices and value is not None and value not in shape.choices:
            near = closest(str(value), (choice for choice in shape.choices if isinstance(choice, str)))
            hint = f"; did you mean {short_json(near)}?" if near else ""
            choices = list_choices([short_json(choice) for choice in shape.choices])
            message = f"`{shape.path}` is never {short_json(value)}: it is one of {choices}{hint}"
            self.fail("not-a-choice", message, offset)
