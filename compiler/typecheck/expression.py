"""Checks the types in an expression, and works out the facts that a condition establishes."""

from msgspec.structs import replace

from ..errors import EvaluationError
from ..expressions import parse
from ..expressions.interpreter import ORDERINGS, operand_kinds, regex
from ..expressions.syntax import ExpressionNode
from ..text.suggestions import did_you_mean
from ..values import describe_kind
from .names import Facts, NameChecker, TypeProblem, TypeScope
from .shapes import ANY, BOOLEAN, NUMBER, Shape, list_of, of_values

_OPPOSITES = {"<=": ">", ">=": "<"}
# For each function: the types that each parameter takes, and the shape of the result.
_FUNCTIONS = {
    "len": ([("array", "string", "object")], NUMBER),
    "any": ([("array",)], BOOLEAN),
    "all": ([("array",)], BOOLEAN),
    "matches": ([("string",), ("string",)], BOOLEAN),
}


def check(text: str, scope: TypeScope, key: str, kind: str) -> tuple[Shape, list[TypeProblem]]:
    """Returns the shape and the problems of the expression under `key`, which must have the type `kind`."""
    try:
        tree = parse(text)
    except EvaluationError as error:
        return ANY, [TypeProblem("expression-syntax", error.message, error.offset)]
    checker = _Checker(scope)
    return checker.require_kind(tree, scope.facts, f"`{key}`", kind), checker.problems


def facts_of(text: str) -> Facts:
    """Returns what is known where this condition is true."""
    try:
        return _facts(parse(text), outcome=True)
    except EvaluationError:
        return frozenset(["?"])  # The syntax error is reported elsewhere.


def _facts(node: ExpressionNode, *, outcome: bool) -> Facts:
    """Returns what is known if the node has this outcome."""
    if node.kind == "unary" and node.value == "not":
        return _facts(node.parts[0], outcome=not outcome)
    if node.kind == "binary" and node.value == ("and" if outcome else "or"):
        return _facts(node.parts[0], outcome=outcome) | _facts(node.parts[1], outcome=outcome)
    if node.kind == "binary" and node.value in ("==", "!="):
        constant, other = sorted(node.parts, key=lambda part: part.kind != "literal")
        if constant.kind == "literal":
            equal = outcome if node.value == "==" else not outcome
            return _comparison_facts(other, constant.value, equal=equal)
    if node.kind == "binary" and node.value in _OPPOSITES:
        return _facts(replace(node, value=_OPPOSITES[node.value]), outcome=not outcome)
    if node.kind == "literal" and node.value is outcome:
        return frozenset()
    facts = {f"{outcome} {_normal_form(node)}"}
    if outcome and node.kind in ("name", "field", "index"):
        facts.add(_normal_form(node))
    return frozenset(facts)


def _comparison_facts(node: ExpressionNode, constant: object, *, equal: bool) -> Facts:
    if constant is None:
        return frozenset([f"{_normal_form(node)} == null" if equal else _normal_form(node)])
    if isinstance(constant, bool) and equal:
        return _facts(node, outcome=constant)
    facts = {f"{equal} {_normal_form(node)} == {constant!r}"}
    if equal:
        facts.add(_normal_form(node))
    return frozenset(facts)


def _normal_form(node: ExpressionNode) -> str:
    """Returns the same text for nodes whose source differs only in spacing, quotes and brackets."""
    if node.kind == "name":
        return node.value
    if node.kind == "field":
        return f"{_normal_form(node.parts[0])}.{node.value}"
    if node.kind == "index" and node.parts[1].kind == "literal":
        owner, key = _normal_form(node.parts[0]), node.parts[1].value
        return f"{owner}.{key}" if isinstance(key, str) else f"{owner}[{key}]"
    return f"{node.kind}({node.value!r}, {', '.join(map(_normal_form, node.parts))})"


class _Checker(NameChecker):
    def __init__(self, scope: TypeScope) -> None:
        super().__init__(scope, "`{} != null and ...`")
        self._variables: dict[str, Shape] = {}

    def require_kind(self, node: ExpressionNode, facts: Facts, operation: str, *kinds: str) -> Shape:
        """Returns the node's shape, and reports it if it may be null or has none of these types."""
        shape = self._shape(node, facts)
        if not shape.may_be(*kinds):
            remedy = "; nothing is truthy, so compare it with something" if kinds == ("boolean",) else ""
            wanted = " or ".join(map(describe_kind, kinds))
            message = f"{operation} needs {wanted}, and {shape.described()}{remedy}"
            return self.fail("wrong-type", message, node.offset)
        self.require_present(shape, node.offset, facts)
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
                self.require_kind(node.parts[0], facts, f"`{node.value}`", *result.kinds)
                return result
            case "binary":
                return self._binary(node, facts)
            case "each":
                return self._each(node, facts)
            case _:
                return self._call(node, facts)

    def _field(self, owner: ExpressionNode, word: str, offset: int, facts: Facts) -> Shape:
        shape = self._shape(owner, facts)
        self.require_present(shape, owner.offset, facts)
        return self.field(shape, word, offset)

    def _index(self, node: ExpressionNode, facts: Facts) -> Shape:
        owner, key = node.parts
        if key.kind == "literal" and isinstance(key.value, str):
            return self._field(owner, key.value, key.offset, facts)
        shape = self.require_kind(owner, facts, "an index", "array", "object")
        key_kinds: list[str] = []
        if shape.may_be("array"):
            key_kinds.append("number")
        if shape.may_be("object"):
            key_kinds.append("string")
        self.require_kind(key, facts, "the index", *key_kinds)
        return self._indexed_item(shape, key.value if key.kind == "literal" else "...")

    def _indexed_item(self, owner: Shape, index: object) -> Shape:
        return self.item(owner, f"{owner.path}[{index}]" if owner.path else "")

    def _binary(self, node: ExpressionNode, facts: Facts) -> Shape:
        sign = node.value
        left, right = node.parts
        if sign in ("and", "or"):
            self.require_kind(left, facts, f"`{sign}`", "boolean")
            self.require_kind(right, facts | _facts(left, outcome=sign == "and"), f"`{sign}`", "boolean")
        elif sign in ("==", "!="):
            left_shape = self._shape(left, facts)
            right_shape = self._compared_shape(right, left_shape, facts)
            if self._check_comparable(left_shape, right_shape, node.offset):
                self._check_constant(left, right_shape)
                self._check_constant(right, left_shape)
        elif sign == "in":
            self._check_membership(node, facts)
        else:
            kinds = self.require_kind(left, facts, f"`{sign}`", *operand_kinds(sign)).kinds
            allowed = [kind for kind in operand_kinds(sign) if not kinds or kind in kinds]
            self.require_kind(right, facts, f"this side of `{sign}`", *allowed)
            return BOOLEAN if sign in ORDERINGS else Shape(kinds=frozenset(allowed))
        return BOOLEAN

    def _compared_shape(self, node: ExpressionNode, other: Shape, facts: Facts) -> Shape:
        """Returns the shape of the right side of `==`. It catches missing quotes, as in `status == done`."""
        if node.kind == "name" and node.value in other.choices:
            known = (self._variables, self.scope.given, self.scope.stages)
            if not any(node.value in names for names in known):
                message = f"unknown name `{node.value}`; put text in quotes"
                return self.fail("unknown-name", message, node.offset)
        return self._shape(node, facts)

    def _check_comparable(self, left: Shape, right: Shape, offset: int) -> bool:
        if not left.kinds or "null" in left.kinds | right.kinds or right.may_be(*left.kinds):
            return True
        self.fail("wrong-type", f"these are never equal: {left.described()}, and {right.described()}", offset)
        return False

    def _check_constant(self, node: ExpressionNode, compared_with: Shape) -> None:
        if node.kind == "literal":
            self.check_choice(compared_with, node.value, node.offset)

    def _check_membership(self, node: ExpressionNode, facts: Facts) -> None:
        left, right = node.parts
        container = self.require_kind(right, facts, "`in`", "array", "string", "object")
        if not container.may_be("array"):
            self.require_kind(left, facts, "`in`", "string")
            return
        sought = self._shape(left, facts)
        item = self._indexed_item(container, "...")
        problems_before = len(self.problems)
        if self._check_comparable(sought, item, node.offset):
            self._check_constant(left, item)
        if right.kind == "list" and len(self.problems) == problems_before:
            for part in right.parts:
                self._check_constant(part, sought)

    def _each(self, node: ExpressionNode, facts: Facts) -> Shape:
        body, source = node.parts
        items = self.require_kind(source, facts, "`for`", "array")
        outer = self._variables
        self._variables = outer | {node.value: self.item(items, node.value)}
        result = list_of(self._shape(body, facts))
        self._variables = outer
        return result

    def _call(self, node: ExpressionNode, facts: Facts) -> Shape:
        name = node.value
        if name not in _FUNCTIONS:
            message = f"unknown function `{name}`{did_you_mean(name, _FUNCTIONS)}"
            return self.fail("unknown-name", message, node.offset)
        parameters, result = _FUNCTIONS[name]
        if len(parameters) != len(node.parts):
            message = f"`{name}` takes {len(parameters)}, not {len(node.parts)} arguments"
            return self.fail("wrong-type", message, node.offset)
        shapes: list[Shape] = []
        for argument, kinds in zip(node.parts, parameters, strict=True):
            shapes.append(self.require_kind(argument, facts, f"`{name}`", *kinds))
        last = node.parts[-1]
        if name in ("any", "all") and not (shapes[0].item or ANY).may_be("boolean"):
            message = f'`{name}` needs booleans, as in {name}(x == "a" for x in list)'
            self.fail("wrong-type", message, last.offset)
        if name == "matches" and last.kind == "literal" and isinstance(last.value, str):
            try:
                regex(last.value)
            except EvaluationError as error:
                self.fail("expression-syntax", error.message, last.offset)
        return result
