"""The types in an expression."""

from contextlib import suppress

from msgspec.structs import replace

from ..errors import EvaluationError
from ..expressions import parse
from ..expressions.interpreter import ORDERINGS, operand_kinds, regex
from ..expressions.syntax import ExpressionNode
from ..suggestions import did_you_mean
from ..values import describe_kind
from .names import Facts, NameChecker, TypeProblem, TypeScope
from .shapes import ANY, BOOLEAN, NUMBER, Shape, list_of, of_values

_OPPOSITES = {"<=": ">", ">=": "<"}
_FUNCTIONS = {
    "len": ([("array", "string", "object")], NUMBER),
    "any": ([("array",)], BOOLEAN),
    "all": ([("array",)], BOOLEAN),
    "matches": ([("string",), ("string",)], BOOLEAN),
}


def check(text: str, scope: TypeScope, key: str, kind: str) -> tuple[Shape, list[TypeProblem]]:
    """The shape of the expression under `key`, which must be of this kind, and its mistakes."""
    try:
        tree = parse(text)
    except EvaluationError as error:
        return ANY, [TypeProblem("expression-syntax", error.message, error.offset)]
    checker = _Checker(scope)
    return checker.need(tree, scope.facts, f"`{key}`", kind), checker.mistakes


def facts_of(text: str) -> Facts:
    """What holds where this condition is true."""
    with suppress(EvaluationError):
        return _facts(parse(text), true=True)
    return frozenset(["?"])


def _facts(node: ExpressionNode, *, true: bool) -> Facts:
    if node.kind == "unary" and node.value == "not":
        return _facts(node.parts[0], true=not true)
    if node.kind == "binary" and node.value == ("and" if true else "or"):
        return _facts(node.parts[0], true=true) | _facts(node.parts[1], true=true)
    if node.kind == "binary" and node.value in ("==", "!="):
        constant, other = sorted(node.parts, key=lambda part: part.kind != "literal")
        if constant.kind == "literal":
            return _comparison_facts(other, constant.value, equal=(node.value == "==") == true)
    if node.kind == "binary" and node.value in _OPPOSITES:
        return _facts(replace(node, value=_OPPOSITES[node.value]), true=not true)
    if node.kind == "literal" and node.value is true:
        return frozenset()
    there = [_spelt(node)] if true and node.kind in ("name", "field", "index") else []
    return frozenset([f"{true} {_spelt(node)}", *there])


def _comparison_facts(node: ExpressionNode, constant: object, *, equal: bool) -> Facts:
    if constant is None:
        return frozenset([f"{_spelt(node)} == null" if equal else _spelt(node)])
    if isinstance(constant, bool) and equal:
        return _facts(node, true=constant)
    return frozenset([f"{equal} {_spelt(node)} == {constant!r}", *([_spelt(node)] if equal else [])])


def _spelt(node: ExpressionNode) -> str:
    """The same for two parts of expressions that differ only in spacing, quotes and brackets."""
    if node.kind == "name":
        return node.value
    if node.kind == "field":
        return f"{_spelt(node.parts[0])}.{node.value}"
    if node.kind == "index" and node.parts[1].kind == "literal":
        owner, key = _spelt(node.parts[0]), node.parts[1].value
        return f"{owner}.{key}" if isinstance(key, str) else f"{owner}[{key}]"
    return f"{node.kind}({node.value!r}, {', '.join(map(_spelt, node.parts))})"


class _Checker(NameChecker):
    def __init__(self, scope: TypeScope) -> None:
        super().__init__(scope, "`{} != null and ...`")
        self._variables: dict[str, Shape] = {}

    def need(self, node: ExpressionNode, facts: Facts, user: str, *kinds: str) -> Shape:
        shape = self._shape(node, facts)
        if not shape.may_be(*kinds):
            remedy = "; nothing is truthy, so compare it with something" if kinds == ("boolean",) else ""
            wanted = " or ".join(map(describe_kind, kinds))
            return self.fail(
                "wrong-type", f"{user} needs {wanted}, and {shape.described()}{remedy}", node.offset
            )
        self.present(shape, node.offset, facts)
        return shape

    def _shape(self, node: ExpressionNode, facts: Facts) -> Shape:
        match node.kind:
            case "literal":
                return of_values([node.value])
            case "name":
                return self._variables.get(node.value) or self.name(node.value, node.offset)
            case "field":
                return self._field(node.parts[0], node.value, node.offset, facts)
            case "index":
                return self._index(node, facts)
            case "list":
                kinds = [self._shape(part, facts).kinds for part in node.parts]
                return list_of(Shape(kinds=frozenset[str]().union(*kinds)) if all(kinds) else ANY)
            case "unary":
                result = BOOLEAN if node.value == "not" else NUMBER
                self.need(node.parts[0], facts, f"`{node.value}`", *result.kinds)
                return result
            case "binary":
                return self._binary(node, facts)
            case "each":
                return self._each(node, facts)
            case _:
                return self._call(node, facts)

    def _field(self, owner: ExpressionNode, word: str, offset: int, facts: Facts) -> Shape:
        shape = self._shape(owner, facts)
        self.present(shape, owner.offset, facts)
        return self.field(shape, word, offset)

    def _index(self, node: ExpressionNode, facts: Facts) -> Shape:
        owner, key = node.parts
        if key.kind == "literal" and isinstance(key.value, str):
            return self._field(owner, key.value, key.offset, facts)
        shape = self.need(owner, facts, "an index", "array", "object")
        keys = [by for kind, by in (("array", "number"), ("object", "string")) if shape.may_be(kind)]
        self.need(key, facts, "the index", *keys)
        return self.item(
            shape, shape.path and f"{shape.path}[{key.value if key.kind == 'literal' else '...'}]"
        )

    def _binary(self, node: ExpressionNode, facts: Facts) -> Shape:
        sign, (left, right) = node.value, node.parts
        if sign in ("and", "or"):
            self.need(left, facts, f"`{sign}`", "boolean")
            self.need(right, facts | _facts(left, true=sign == "and"), f"`{sign}`", "boolean")
        elif sign in ("==", "!="):
            shape = self._shape(left, facts)
            self._equal(node, (left, shape), (right, self._compared(right, shape, facts)))
        elif sign == "in":
            self._within(node, facts)
        else:
            kinds = self.need(left, facts, f"`{sign}`", *operand_kinds(sign)).kinds
            allowed = [kind for kind in operand_kinds(sign) if not kinds or kind in kinds]
            self.need(right, facts, f"this side of `{sign}`", *allowed)
            return BOOLEAN if sign in ORDERINGS else Shape(kinds=frozenset(allowed))
        return BOOLEAN

    def _compared(self, node: ExpressionNode, other: Shape, facts: Facts) -> Shape:
        if node.kind == "name" and node.value in other.choices:
            known = (self._variables, self.scope.given, self.scope.stages)
            if not any(node.value in names for names in known):
                message = f"unknown name `{node.value}`; put text in quotes"
                return self.fail("unknown-name", message, node.offset)
        return self._shape(node, facts)

    def _equal(self, node: ExpressionNode, *sides: tuple[ExpressionNode | None, Shape]) -> None:
        (_, one), (_, other) = sides
        if one.kinds and "null" not in one.kinds | other.kinds and not other.may_be(*one.kinds):
            self.fail(
                "wrong-type",
                f"these are never equal: {one.described()}, and {other.described()}",
                node.offset,
            )
            return
        for (constant, _), (_, shape) in (sides, sides[::-1]):
            if constant and constant.kind == "literal":
                self.choice(shape, constant.value, constant.offset)

    def _within(self, node: ExpressionNode, facts: Facts) -> None:
        left, right = node.parts
        holder = self.need(right, facts, "`in`", "array", "string", "object")
        if not holder.may_be("array"):
            self.need(left, facts, "`in`", "string")
            return
        sought, before = self._shape(left, facts), len(self.mistakes)
        self._equal(node, (left, sought), (None, self.item(holder, holder.path and f"{holder.path}[...]")))
        for part in right.parts if right.kind == "list" and len(self.mistakes) == before else ():
            if part.kind == "literal":
                self.choice(sought, part.value, part.offset)

    def _each(self, node: ExpressionNode, facts: Facts) -> Shape:
        body, source = node.parts
        outer = self._variables
        self._variables = outer | {
            node.value: self.item(self.need(source, facts, "`for`", "array"), node.value)
        }
        result = list_of(self._shape(body, facts))
        self._variables = outer
        return result

    def _call(self, node: ExpressionNode, facts: Facts) -> Shape:
        name = node.value
        if name not in _FUNCTIONS:
            return self.fail(
                "unknown-name", f"unknown function `{name}`{did_you_mean(name, _FUNCTIONS)}", node.offset
            )
        parameters, result = _FUNCTIONS[name]
        if len(parameters) != len(node.parts):
            return self.fail(
                "wrong-type",
                f"`{name}` takes {len(parameters)}, not {len(node.parts)} arguments",
                node.offset,
            )
        shapes = [
            self.need(part, facts, f"`{name}`", *it) for part, it in zip(node.parts, parameters, strict=True)
        ]
        last = node.parts[-1]
        if name in ("any", "all") and not (shapes[0].item or ANY).may_be("boolean"):
            self.fail(
                "wrong-type", f'`{name}` needs booleans, as in {name}(x == "a" for x in list)', last.offset
            )
        if name == "matches" and last.kind == "literal" and isinstance(last.value, str):
            try:
                regex(last.value)
            except EvaluationError as error:
                self.fail("expression-syntax", error.message, last.offset)
        return result
