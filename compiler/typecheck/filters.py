"""Checks that Jinja has a filter or a test, and that it takes the arguments that it is given."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

from jinja2 import nodes

from ..templates.jinja import JINJA
from ..text.suggestions import did_you_mean
from .names import TypeProblem
from .positions import Positions

_KNOWN: dict[str, Any] = {"filter": JINJA.filters, "test": JINJA.tests}
_GIVEN_BY_JINJA = ("environment", "env", "eval_ctx", "context")
_APPLY_ANOTHER = {
    "map": ("filter", 0),
    "select": ("test", 0),
    "reject": ("test", 0),
    "selectattr": ("test", 1),
    "rejectattr": ("test", 1),
}
"""These filters take the name of another filter or test: which of the two, and as which argument."""


def filter_problems(
    node: nodes.Filter | nodes.Test, offset: int, positions: Positions
) -> Iterator[TypeProblem]:
    category = "test" if isinstance(node, nodes.Test) else "filter"
    if node.name not in _KNOWN[category]:
        yield _unknown(category, node.name, offset)
    elif error := _argument_error(node, _KNOWN[category][node.name]):
        yield TypeProblem("wrong-type", f"the arguments of `{node.name}` do not fit: {error}", offset)
    elif node.name in _APPLY_ANOTHER:
        category, position = _APPLY_ANOTHER[node.name]
        for name in node.args[position : position + 1]:
            if isinstance(name, nodes.Const) and name.value not in _KNOWN[category]:
                yield _unknown(category, str(name.value), positions.of(name, name.value))


def _unknown(category: str, name: str, offset: int) -> TypeProblem:
    return TypeProblem(
        "unknown-name", f"unknown {category} `{name}`{did_you_mean(name, _KNOWN[category])}", offset
    )


def _argument_error(node: Any, function: Any) -> str | None:
    if node.dyn_args or node.dyn_kwargs:
        return None
    parameters = signature(function)
    implicit = [None] if next(iter(parameters.parameters)) in _GIVEN_BY_JINJA else []
    try:
        parameters.bind(*implicit, node.node, *node.args, **{keyword.key: keyword for keyword in node.kwargs})
    except TypeError as error:
        return str(error)
    return None
