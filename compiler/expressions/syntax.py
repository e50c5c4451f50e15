"""From an expression's text to its tree."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ..errors import EvaluationError

MAX_DEPTH = 100
_CONSTANTS = {"true": True, "false": False, "null": None}
_PATH = re.compile(r"(?!not\b)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")


class ExpressionNode(Struct, frozen=True):
    kind: str
    """`literal`, `name`, `field`, `index`, `list`, `unary`, `binary`, `call` or `each`."""
    offset: int
    value: Any = None
    """The constant, the name, the field, the operator, the function, or the variable of `each`."""
    parts: tuple["ExpressionNode", ...] = ()
    depth: int = 0

    def names(self) -> frozenset[str]:
        if self.kind == "each":
            return self.parts[0].names() - {self.value} | self.parts[1].names()
        own = frozenset([self.value] if self.kind == "name" else [])
        return own.union(*(part.names() for part in self.parts))


def node(kind: str, offset: int, value: object, *parts: ExpressionNode) -> ExpressionNode:
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > MAX_DEPTH:
        raise EvaluationError(f"the expression is more than {MAX_DEPTH} operations deep; split it up")
    return ExpressionNode(kind, offset, value, parts, depth)


def named(word: str, offset: int) -> ExpressionNode:
    return node("literal", offset, _CONSTANTS[word]) if word in _CONSTANTS else node("name", offset, word)


@lru_cache(maxsize=4096)
def parse(text: str) -> ExpressionNode:
    """Most blueprints have only paths such as `plan.tasks`, which are not worth loading Lark for."""
    if not _PATH.fullmatch(text):
        from . import parser

        return parser.parse(text)
    first, *fields = re.finditer(r"\w+", text)
    tree = named(first[0], 0)
    for field in fields:
        tree = node("field", field.start(), field[0], tree)
    return tree
