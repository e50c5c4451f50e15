"""The value of an expression's tree. Nothing is truthy, and no value turns into another type."""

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
    """What an ordering or an arithmetic operator takes, the same on both sides."""
    if sign in ORDERINGS:
        return ("number", "string")
    return ("number", "string", "array") if sign == "+" else ("number",)


def value_of(node: ExpressionNode, lookup: Lookup) -> Any:
    match node.kind:
        case "literal":
            return node.value
        case "name":
            return _read(node.value, lookup)
        case "each":
            return _each(node, lookup)
        case "binary" if node.value in ("and", "or"):
            truths = (_need(value_of(part, lookup), node.value, "boolean") for part in node.parts)
            return all(truths) if node.value == "and" else any(truths)
        case _:
            return _apply(node, [value_of(part, lookup) for part in node.parts])


def _read(name: str, lookup: Lookup) -> Any:
    try:
        return lookup(name)
    except KeyError:
        raise EvaluationError(f"the name `{name}` has no value here") from None


def _each(node: ExpressionNode, lookup: Lookup) -> list[Any]:
    def given(item: Any) -> Lookup:
        return lambda name: item if name == node.value else lookup(name)

    body, source = node.parts
    return [value_of(body, given(item)) for item in _need(value_of(source, lookup), "for", "array")]


def _apply(node: ExpressionNode, values: list[Any]) -> Any:
    match node.kind, node.value:
        case "list", _:
            return values
        case "field", name:
            return _need(values[0], f".{name}", "object").get(name)
        case "index", _:
            return _index(*values)
        case "unary", "not":
            return not _need(values[0], "not", "boolean")
        case "unary", _:
            return -_need(values[0], "-", "number")
        case "binary", sign:
            return _binary(sign, *values)
        case _, function:
            return _call(function, values)


def _need(value: Any, user: str, *kinds: str) -> Any:
    if kind_of(value) not in kinds:
        raise EvaluationError(f"`{user}` needs a value of type {' or '.join(kinds)}, not {short_json(value)}")
    return value


def _index(owner: Any, key: Any) -> Any:
    if kind_of(_need(owner, "[]", "array", "object")) == "object":
        return owner.get(_need(key, "[]", "string"))
    if _need(key, "[]", "number") not in range(-len(owner), len(owner)):
        raise EvaluationError(f"a list of {len(owner)} has no item [{key}]")
    return owner[int(key)]


def _binary(sign: str, left: Any, right: Any) -> Any:
    if sign in ("==", "!="):
        return _same(left, right) == (sign == "==")
    if sign == "in":
        if kind_of(_need(right, "in", "array", "string", "object")) == "array":
            return any(_same(left, item) for item in right)
        return _need(left, "in", "string") in right
    kind = kind_of(_need(left, sign, *operand_kinds(sign)))
    _need(right, sign, kind)
    try:
        return [*left, *right] if kind == "array" else (ORDERINGS | _ARITHMETIC)[sign](left, right)
    except ArithmeticError as error:
        raise EvaluationError(f"{left} {sign} {right} has no value: {error}") from None


def _same(left: Any, right: Any) -> bool:
    if kind_of(left) == kind_of(right) == "array":
        return len(left) == len(right) and all(map(_same, left, right))
    return kind_of(left) == kind_of(right) and left == right


def _call(function: str, arguments: list[Any]) -> Any:
    match function, arguments:
        case "len", [value]:
            return len(_need(value, "len", "array", "string", "object"))
        case "any" | "all", [values]:
            truths = [_need(value, function, "boolean") for value in _need(values, function, "array")]
            return any(truths) if function == "any" else all(truths)
        case "matches", [text, pattern]:
            return bool(regex(_need(pattern, function, "string")).search(_need(text, function, "string")))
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
