"""The expression language of `when`, `require` and `for_each`.

`grammar.lark` defines it, `parser.py` builds the tree of `syntax.py`, and `interpreter.py` evaluates it.
Both are imported late, so that a command that meets no expression never loads Lark.
"""

from typing import TYPE_CHECKING, Any

from ..errors import EvaluationError
from ..values import Lookup

if TYPE_CHECKING:
    from .syntax import ExpressionNode


def parse(text: str) -> "ExpressionNode":
    """Raises EvaluationError for a syntax error."""
    from .parser import parse_text

    return parse_text(text)


def evaluate(text: str, lookup: Lookup) -> Any:
    from .interpreter import value_of

    tree = parse(text)
    try:
        return value_of(tree, lookup)
    except EvaluationError as error:
        raise EvaluationError(f"in `{text.strip()}`: {error}", error.offset) from None


def names(text: str) -> frozenset[str]:
    """Returns the names that an expression reads."""
    return parse(text).names()
