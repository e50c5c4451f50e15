"""Evaluates an expression's tree. Nothing is truthy, and no value is converted to another type."""

import operator
import re
from collections.abc import Callable
from typing import Any

from ..errors import EvaluationError
from ..values import Lookup, kind_of, short_json
from .syntax import ExpressionNode

ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right,
    "%": operator.mod,
}


def operand_kinds(sign: str) -> tuple[str, ...]:
    """Returns the types that an ordering or an arithmetic operator takes. Both sides must have the same."""
    if sign in ORDERINGS:
        return ("number", "string")
    if sign == "+":
        return ("number", "string", "array")
    return ("number",)


def value_of(node: ExpressionNode, lookup: Lookup) -> Any:
    match node.kind:
        case "literal":
            return node.value
        case "name":
            return _read_name(node.value, lookup)
        case "each":
            return _each(node, lookup)
        case "binary" if node.value in ("and", "or"):
            return _short_circuit(node, lookup)
        case _:
            return _apply(node, [value_of(part, lookup) for part in node.parts])


def _read_name(name: str, lookup: Lookup) -> Any:
    try:
        return lookup(name)
    except KeyError:
        raise EvaluationError(f"the name `{name}` has no value here") from None


def _short_circuit(node: ExpressionNode, lookup: Lookup) -> bool:
    left, right = node.parts
    result = _require_kind(value_of(left, lookup), node.value, "boolean")
    is_decided = result if node.value == "or" else not result
    if is_decided:
        return result
    return _require_kind(value_of(right, lookup), node.value, "boolean")


def _each(node: ExpressionNode, lookup: Lookup) -> list[Any]:
    def lookup_with(item: Any) -> Lookup:
        return lambda name: item if name == node.value else lookup(name)

    body, source = node.parts
    items = _require_kind(value_of(source, lookup), "for", "array")
    return [value_of(body, lookup_with(item)) for item in items]


def _apply(node: ExpressionNode, values: list[Any]) -> Any:
    match node.kind, node.value:
        case "list", _:
            return values
        case "field", name:
            return _require_kind(values[0], f".{name}", "object").get(name)
        case "index", _:
            return _index(*values)
        case "unary", "not":
            return not _require_kind(values[0], "not", "boolean")
        case "unary", _:
            return -_require_kind(values[0], "-", "number")
        case "binary", sign:
            return _binary(sign, *values)
        case _, function:
            return _call(function, values)


def _require_kind(value: Any, operation: str, *kinds: str) -> Any:
    """Returns the value if it has one of the types that the operation takes, and raises if not."""
    if kind_of(value) not in kinds:
        wanted = " or ".join(kinds)
        raise EvaluationError(f"`{operation}` needs a value of type {wanted}, not {short_json(value)}")
    return value


def _index(owner: Any, key: Any) -> Any:
    _require_kind(owner, "[]", "array", "object")
    if kind_of(owner) == "object":
        return owner.get(_require_kind(key, "[]", "string"))
    _require_kind(key, "[]", "number")
    if key not in range(-len(owner), len(owner)):
        raise EvaluationError(f"a list of {len(owner)} has no item [{key}]")
    return owner[int(key)]


def _binary(sign: str, left: Any, right: Any) -> Any:
    if sign == "==":
        return _equal(left, right)
    if sign == "!=":
        return not _equal(left, right)
    if sign == "in":
        _require_kind(right, "in", "array", "string", "object")
        if kind_of(right) == "array":
            return any(_equal(left, item) for item in right)
        return _require_kind(left, "in", "string") in right
    _require_kind(left, sign, *operand_kinds(sign))
    _require_kind(right, sign, kind_of(left))
    if kind_of(left) == "array":
        return [*left, *right]  # One side may be a tuple, which `+` cannot join to a list.
    operation = ORDERINGS.get(sign) or _ARITHMETIC[sign]
    try:
        return operation(left, right)
    except ArithmeticError as error:
        raise EvaluationError(f"{left} {sign} {right} has no value: {error}") from None


def _equal(left: Any, right: Any) -> bool:
    """Unlike in Python, `true` is not 1, and a list equals a tuple with the same items."""
    if kind_of(left) != kind_of(right):
        return False
    if kind_of(left) == "array":
        return len(left) == len(right) and all(map(_equal, left, right))
    return left == right


def _call(function: str, arguments: list[Any]) -> Any:
    match function, arguments:
        case "len", [value]:
            return len(_require_kind(value, "len", "array", "string", "object"))
        case "any" | "all", [values]:
            truths = [
                _require_kind(value, function, "boolean")
                for value in _require_kind(values, function, "array")
            ]
            return any(truths) if function == "any" else all(truths)
        case "matches", [text, pattern]:
            compiled = regex(_require_kind(pattern, function, "string"))
            return bool(compiled.search(_require_kind(text, function, "string")))
        case _:
            raise EvaluationError(f"no function `{function}` takes {len(arguments)} arguments")


def regex(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        why = "for a glob's `*` write `.*`" if pattern.startswith("*") or "**" in pattern else error
        raise EvaluationError(
            f"`matches` takes a regular expression, and '{pattern}' is none: {why}"
        ) from None
