"""The expression language of `when`, `require` and `for_each`."""

from typing import Any

from ..errors import EvaluationError
from ..values import Lookup


def evaluate(text: str, lookup: Lookup) -> Any:
    from .interpreter import value_of
    from .syntax import parse

    tree = parse(text)
    try:
        return value_of(tree, lookup)
    except EvaluationError as error:
        raise EvaluationError(f"in `{text.strip()}`: {error}", error.offset) from None


def names(text: str) -> frozenset[str]:
    """The names that an expression reads."""
    from .syntax import parse

    return parse(text).names()
