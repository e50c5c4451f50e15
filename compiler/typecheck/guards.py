"""What a template's `if` establishes for the text that it guards."""

from typing import Any

from jinja2 import nodes

from ..values import as_json
from . import expression
from .names import Facts

_SIGNS = {"eq": "==", "ne": "!=", "lt": "<", "lteq": "<=", "gt": ">", "gteq": ">=", "in": "in"}
_SIGNS["notin"] = "not in"


def path_of(node: Any) -> str:
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=owner, attr=key) | nodes.Getitem(node=owner, arg=nodes.Const(value=key)):
            return f"{path_of(owner)}.{key}" if isinstance(key, str) else f"{path_of(owner)}[{key}]"
        case _:
            return "?"


def facts_of(test: Any, *, true: bool) -> Facts:
    """What holds if the test comes out this way. `?PATH` says that PATH is defined."""
    match test:
        case nodes.Not(node=inner):
            return facts_of(inner, true=not true)
        case nodes.And() | nodes.Or() if isinstance(test, nodes.And) == true:
            return facts_of(test.left, true=true) | facts_of(test.right, true=true)
        case nodes.Test(node=inner, name="defined" | "undefined" as name) if (name == "defined") == true:
            return owners_of(inner) | {f"?{path_of(inner)}"}
        case nodes.Test(node=inner, name=name) if name != "undefined" and (name != "none") == true:
            return owners_of(inner) | {path_of(inner)}
        case nodes.Compare(expr=nodes.Const(value=key), ops=[nodes.Operand(op="in", expr=owner)]) if true:
            return _condition(test, true=true) | {f"?{path_of(owner)}.{key}"}
        case nodes.Filter(node=inner, name="default" | "d") if true:
            return owners_of(inner) | {path_of(inner), f"?{path_of(inner)}"}
        case nodes.Call(node=nodes.Getattr(node=owner, attr="get"), args=[nodes.Const(value=key)]) if true:
            return frozenset([f"{path_of(owner)}.{key}", f"?{path_of(owner)}.{key}"])
        case _:
            return _condition(test, true=true) | ({path_of(test)} if true else set[str]())


def owners_of(node: Any) -> Facts:
    """That all which lies on the way to this field is there."""
    if not isinstance(node, nodes.Getattr | nodes.Getitem):
        return frozenset()
    return owners_of(node.node) | {path_of(node.node), f"?{path_of(node.node)}"}


def _condition(test: Any, *, true: bool) -> Facts:
    """The test may repeat a stage's `when`, and then vouches for that stage."""
    text = _as_expression(test)
    return expression.facts_of(text if true else f"not {text}") - {"?"}


def _as_expression(node: Any) -> str:
    """`?` stands for what an expression cannot say."""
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
