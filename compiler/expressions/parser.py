"""Parses an expression into a tree, with Lark and `grammar.lark`."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import lark
from lark import Lark, Token, Transformer, UnexpectedInput

from ..errors import EvaluationError
from .syntax import ExpressionNode

MAX_DEPTH = 100
_CONSTANTS = {"true": True, "false": False, "null": None}

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
_NO_GLOBS = "it takes no glob: list the files in a `run` stage, and use that stage's `lines`"
# Advice for habits from other languages, by the text at which parsing fails.
_ADVICE = {
    "{{": "an expression takes no braces",
    "${": "an expression takes no braces",
    "&&": "write `and`",
    "||": "write `or`",
    "!": "write `not`",
    "=": "compare with `==`",
    "is ": "compare with `==` or `!=`, as in `!= null`",
    "|": "filters belong to templates; the length of x is `len(x)`",
    "*.": _NO_GLOBS,
    "**/": _NO_GLOBS,
    "matches": 'it is a function, as in matches(text, "pattern")',
    "if ": "join the two conditions with `and` or `or`",
    "<": "compare two values at a time, and join the comparisons with `and`",
    ">": "compare two values at a time, and join the comparisons with `and`",
    '"': "its string is never closed",
    "'": "its string is never closed",
}


@lru_cache(maxsize=4096)
def parse_text(text: str) -> ExpressionNode:
    try:
        return _parser().parse(text)
    except UnexpectedInput as error:
        token: Token | None = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            message = "the expression ends too soon; add the missing value or closing bracket"
            raise EvaluationError(message, len(text.rstrip())) from None
        raise _unexpected_text(text, error.pos_in_stream or 0) from None


def _node(kind: str, token: Token, value: object, *parts: ExpressionNode) -> ExpressionNode:
    # The interpreter and the type checker recurse, so the depth of a tree needs a limit.
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > MAX_DEPTH:
        raise EvaluationError(f"the expression is more than {MAX_DEPTH} operations deep; split it up")
    return ExpressionNode(kind, token.start_pos or 0, value, parts, depth)


@lark.v_args(inline=True)  # pyright: ignore[reportUnknownMemberType]
class _Builder(Transformer[Token, ExpressionNode]):
    """Lark calls the method that a rule of the grammar names after `->`."""

    def number(self, token: Token) -> ExpressionNode:
        return _node("literal", token, float(token) if "." in token else int(token))

    def string(self, token: Token) -> ExpressionNode:
        # An unknown escape keeps its backslash, so a regular expression reads as it is written.
        text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), token[1:-1])
        return _node("literal", token, text)

    def name(self, token: Token) -> ExpressionNode:
        word = str(token)
        if word in _CONSTANTS:
            return _node("literal", token, _CONSTANTS[word])
        return _node("name", token, word)

    def field(self, owner: ExpressionNode, name: Token) -> ExpressionNode:
        return _node("field", name, str(name), owner)

    def index(self, owner: ExpressionNode, bracket: Token, key: ExpressionNode) -> ExpressionNode:
        return _node("index", bracket, None, owner, key)

    def items(self, bracket: Token, *items: ExpressionNode) -> ExpressionNode:
        return _node("list", bracket, None, *items)

    def unary(self, operator: Token, operand: ExpressionNode) -> ExpressionNode:
        return _node("unary", operator, str(operator), operand)

    def binary(self, left: ExpressionNode, operator: Token, right: ExpressionNode) -> ExpressionNode:
        return _node("binary", operator, str(operator), left, right)

    def not_in(
        self, left: ExpressionNode, negation: Token, operator: Token, right: ExpressionNode
    ) -> ExpressionNode:
        return self.unary(negation, self.binary(left, operator, right))

    def call(self, function: Token, *arguments: ExpressionNode) -> ExpressionNode:
        return _node("call", function, str(function), *arguments)

    def each(
        self, function: Token, body: ExpressionNode, variable: Token, _: Token, source: ExpressionNode
    ) -> ExpressionNode:
        return self.call(function, _node("each", variable, str(variable), body, source))


@cache
def _parser() -> Any:
    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", transformer=_Builder())


def _unexpected_text(text: str, offset: int) -> EvaluationError:
    rest = text[offset:]
    next_word = "".join(rest.split()[:1])
    message = f"the expression cannot go on with `{next_word}`"
    for start, advice in _ADVICE.items():
        if rest.startswith(start):
            return EvaluationError(f"{message}; {advice}", offset)
    return EvaluationError(message, offset)
