"""Works out the facts that a template's `if` establishes for the text inside it."""

from typing import Any

from jinja2 import nodes

from ..values import as_json
from . import expression
from .names import Facts

_SIGNS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "lteq": "<=",
    "gt": ">",
    "gteq": ">=",
    "in": "in",
    "notin": "not in",
}


def path_of(node: Any) -> str:
    """Returns a path such as `plan.tasks[0]`, with `?` for a part that is no name or constant key."""
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=owner, attr=key) | nodes.Getitem(node=owner, arg=nodes.Const(value=key)):
            return f"{path_of(owner)}.{key}" if isinstance(key, str) else f"{path_of(owner)}[{key}]"
        case _:
            return "?"


def facts_of(test: Any, *, outcome: bool) -> Facts:
    """Returns what is known if the test has this outcome."""
    match test:
        case nodes.Not(node=inner):
            return facts_of(inner, outcome=not outcome)
        case nodes.And() | nodes.Or() if isinstance(test, nodes.And) == outcome:
            return facts_of(test.left, outcome=outcome) | facts_of(test.right, outcome=outcome)
        case nodes.Test(node=inner, name="defined" | "undefined" as name) if (name == "defined") == outcome:
            return parent_facts(inner) | {f"?{path_of(inner)}"}
        case nodes.Test(node=inner, name=name) if name != "undefined" and (name != "none") == outcome:
            return parent_facts(inner) | {path_of(inner)}
        case nodes.Compare(expr=nodes.Const(value=key), ops=[nodes.Operand(op="in", expr=owner)]) if outcome:
            return _condition_facts(test, outcome=outcome) | {f"?{path_of(owner)}.{key}"}
        case nodes.Filter(node=inner, name="default" | "d") if outcome:
            return parent_facts(inner) | {path_of(inner), f"?{path_of(inner)}"}
        case nodes.Call(node=nodes.Getattr(node=owner, attr="get"), args=[nodes.Const(value=key)]) if outcome:
            return frozenset([f"{path_of(owner)}.{key}", f"?{path_of(owner)}.{key}"])
        case _:
            facts = _condition_facts(test, outcome=outcome)
            return facts | {path_of(test)} if outcome else facts


def parent_facts(node: Any) -> Facts:
    """Returns the facts that every value on the way to this field is defined and not null."""
    if not isinstance(node, nodes.Getattr | nodes.Getitem):
        return frozenset()
    return parent_facts(node.node) | {path_of(node.node), f"?{path_of(node.node)}"}


def _condition_facts(test: Any, *, outcome: bool) -> Facts:
    """A test that repeats a stage's `when` proves that the stage ran, so both must yield the same facts."""
    text = _as_expression(test)
    return expression.facts_of(text if outcome else f"not {text}") - {"?"}


def _as_expression(node: Any) -> str:
    """Translates Jinja to the expression language, with `?` for what that cannot say."""
    match node:
        case nodes.Const(value=value):
            return as_json(value)
        case nodes.List(items=items):
            return f"[{', '.join(map(_as_expression, items))}]"
        case nodes.Not(node=inner):
            return f"(not {_as_expression(inner)})"
        case nodes.BinExpr(left=left, operator=sign, right=right):
            return f"({_as_expression(left)} {sign} {_as_expression(right)})"
        case nodes.Compare(expr=left, ops=[nodes.Operand(op=sign, expr=right)]):
            return f"({_as_expression(left)} {_SIGNS[sign]} {_as_expression(right)})"
        case nodes.Filter(node=inner, name="length" | "count"):
            return f"len({_as_expression(inner)})"
        case _:
            return path_of(node)
