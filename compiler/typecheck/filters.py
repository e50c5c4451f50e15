"""Whether Jinja has a filter or a test, and whether it takes the arguments that it is given."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

from jinja2 import nodes

from ..suggestions import did_you_mean
from ..templates.jinja import JINJA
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
"""What these filters take by name, and as which argument."""


def misuses(node: nodes.Filter | nodes.Test, offset: int, positions: Positions) -> Iterator[TypeProblem]:
    sort = "test" if isinstance(node, nodes.Test) else "filter"
    if node.name not in _KNOWN[sort]:
        yield _unknown(sort, node.name, offset)
    elif why := _unfit_arguments(node, _KNOWN[sort][node.name]):
        yield TypeProblem("wrong-type", f"the arguments of `{node.name}` do not fit: {why}", offset)
    elif node.name in _APPLY_ANOTHER:
        sort, at = _APPLY_ANOTHER[node.name]
        for name in node.args[at : at + 1]:
            if isinstance(name, nodes.Const) and name.value not in _KNOWN[sort]:
                yield _unknown(sort, str(name.value), positions.of(name, name.value))


def _unknown(sort: str, name: str, offset: int) -> TypeProblem:
    return TypeProblem("unknown-name", f"unknown {sort} `{name}`{did_you_mean(name, _KNOWN[sort])}", offset)


def _unfit_arguments(node: Any, function: Any) -> str | None:
    if node.dyn_args or node.dyn_kwargs:
        return None
    parameters = signature(function)
    hidden = [None] if next(iter(parameters.parameters)) in _GIVEN_BY_JINJA else []
    try:
        parameters.bind(*hidden, node.node, *node.args, **{each.key: each for each in node.kwargs})
    except TypeError as error:
        return str(error)
    return None
