"""The names and fields in a template."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from msgspec.structs import replace

from ..templates.jinja import FUNCTIONS, JINJA, MAPPING_METHODS, lone_expression
from .filters import misuses
from .guards import facts_of, owners_of, path_of
from .names import Facts, NameChecker, TypeProblem, TypeScope
from .positions import Positions, first_tag
from .shapes import ANY, BOOLEAN, NUMBER, STRING, Shape, list_of, of_values

_SAME_ITEMS = {"sort", "reverse", "list", "unique", "select", "reject", "selectattr", "rejectattr"}
_ONE_ITEM = {"first", "last", "random", "min", "max"}
_COUNTS = {"length", "count"}
_ASKS_IF_THERE = {"defined", "undefined", "default", "d"}
_ORDERINGS = {"lt": "<", "lteq": "<=", "gt": ">", "gteq": ">="}
_METHODS = {"string": str, "array": tuple}
_LOOP = Shape(  # It has no kind, since a recursive loop calls it.
    fields={
        **dict.fromkeys(("index", "index0", "revindex", "revindex0", "length", "depth", "depth0"), NUMBER),
        **dict.fromkeys(("first", "last"), BOOLEAN),
        **dict.fromkeys(("previtem", "nextitem", "cycle", "changed"), ANY),
    },
    path="loop",
)
_LITERAL = "for literal braces write {% raw %}...{% endraw %}"


def check(text: str, scope: TypeScope) -> tuple[Shape, list[TypeProblem]]:
    """The shape that the template has as a value of `with`, and its mistakes."""
    with suppress(TemplateSyntaxError, RecursionError, ValueError):
        shape, mistakes = _Checker(scope, Positions("")).whole(_parsed(_tags_of(text)))
        if not mistakes:
            return shape, []
    return _located(text, scope)


def _tags_of(text: str) -> str:
    """With a word for the prose around them, which takes Jinja most of its time to read."""
    start, end = text.find("{"), text.rfind("}") + 1
    if start < 0 or "{" in text[end:]:
        return text
    return "x" * (start > 0) + text[start:end] + "x" * (end < len(text))


def _located(text: str, scope: TypeScope) -> tuple[Shape, list[TypeProblem]]:
    """Finding where each word stands costs as much as parsing, and only a mistake needs it."""
    try:
        tree = _parsed(text)
        return _Checker(scope, Positions(text)).whole(tree)
    except TemplateSyntaxError as error:
        message = f"the template cannot be read: {(error.message or '').rstrip('.')}; {_LITERAL}"
        return ANY, [TypeProblem("template-syntax", message, first_tag(text, error.lineno))]
    except (RecursionError, ValueError):
        return ANY, [TypeProblem("template-syntax", "the template is too involved to read; simplify it", 0)]


@lru_cache(maxsize=256)
def _parsed(text: str) -> nodes.Template:
    return JINJA.parse(text)


class _Checker(NameChecker):
    def __init__(self, scope: TypeScope, positions: Positions) -> None:
        super().__init__(scope, "`{% if {} %}`")
        self._positions = positions
        self._variables: dict[str, Shape] = {}

    def whole(self, tree: nodes.Template) -> tuple[Shape, list[TypeProblem]]:
        if only := lone_expression(tree):
            return self.used(only, self.scope.facts, printed=True), self.mistakes
        self.block(tree.body, self.scope.facts)
        return STRING, self.mistakes

    def block(self, body: Iterable[Any], facts: Facts) -> None:
        for node in body:
            self._statement(node, facts)

    def _statement(self, node: Any, facts: Facts) -> None:
        match node:
            case nodes.Output(nodes=parts):
                for part in parts:
                    self.used(part, facts, printed=True)
            case nodes.If():
                for branch in (node, *node.elif_):
                    self._shape(branch.test, facts)
                    self.block(branch.body, facts | facts_of(branch.test, true=True))
                    facts |= facts_of(branch.test, true=False)
                self.block(node.else_, facts)
            case nodes.For():
                self._loop(node, facts)
            case nodes.Assign(target=target, node=value):
                self._bind(target, self._shape(value, facts))
            case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends() | nodes.Block():
                message = "a template stands alone: it cannot include, import or extend another"
                self.fail("template-syntax", message, self._positions.line_of(node))
            case nodes.Expr():
                self.used(node, facts)
            case _:
                if isinstance(node, nodes.Macro):
                    self._variables |= dict.fromkeys((node.name, "caller", "varargs", "kwargs"), ANY)
                self.block(node.iter_child_nodes(), facts)

    def _loop(self, node: nodes.For, facts: Facts) -> None:
        source = self._shape(node.iter, facts)
        if source.runs_when is not None or source.nullable:
            self.present(source, self._positions.latest, facts)
        if not source.may_be("array", "object"):
            self.fail("wrong-type", f"`for` needs a list, and {source.described()}", self._positions.latest)
        outer = dict(self._variables)
        self._variables["loop"] = _LOOP
        self._bind(node.target, source.item or ANY)
        if node.test:
            self._shape(node.test, facts)
        self.block(node.body, facts | facts_of(node.test, true=True))
        self._variables = outer
        self.block(node.else_, facts)

    def _bind(self, target: Any, shape: Shape) -> None:
        if isinstance(target, nodes.Name):
            self._positions.of(target, target.name)
            self._variables[target.name] = replace(shape, path=target.name, optional=False, runs_when=None)
        for name in target.find_all(nodes.Name):
            self._bind(name, ANY)

    def used(self, node: Any, facts: Facts, *, printed: bool = False) -> Shape:
        """The shape of a value that must be there. A skipped stage can still be printed, as null."""
        shape = self._shape(node, facts)
        if shape.optional or not printed:
            self.present(shape, self._positions.latest, facts)
        return shape

    def _shape(self, node: Any, facts: Facts) -> Shape:
        match node:
            case nodes.Name(ctx="store" | "param"):
                self._bind(node, ANY)
            case nodes.Name(name=name):
                offset = self._positions.of(node, name)
                known = name in FUNCTIONS or f"?{name}" in facts
                return self._variables.get(name) or self.name(name, offset, asked=known)
            case nodes.Const(value=value):
                return of_values([value])
            case nodes.Call():
                self._call(node, facts)
            case nodes.Add():
                return self._alike("+", node, self.used(node.left, facts), self.used(node.right, facts))
            case (
                nodes.Getattr(node=owner, attr=key)
                | nodes.Getitem(node=owner, arg=nodes.Const(value=str(key)))
            ):
                return self._field(node, self.used(owner, facts), key, facts)
            case nodes.Getitem(node=owner, arg=key):
                shape = self.used(owner, facts)
                self.used(key, facts)
                return shape if isinstance(key, nodes.Slice) else self.item(shape, path_of(node))
            case nodes.Filter() | nodes.Test():
                return self._filtered(node, facts)
            case nodes.CondExpr() | nodes.And() | nodes.Or() | nodes.Not():
                self._logic(node, facts)
            case nodes.Compare():
                self._compare(node, facts)
            case _:
                for child in node.iter_child_nodes():
                    self.used(child, facts)
        return ANY

    def _field(self, node: Any, owner: Shape, key: str, facts: Facts) -> Shape:
        offset = self._positions.of(node, key)
        if any(
            kind in owner.kinds and key[:1] != "_" and hasattr(python, key)
            for kind, python in _METHODS.items()
        ):
            return ANY
        shape = self.field(owner, key, offset, asked=f"?{path_of(node)}" in facts)
        return replace(shape, optional=False) if f"?{path_of(node)}" in facts else shape

    def _call(self, node: nodes.Call, facts: Facts) -> None:
        match node.node:
            case nodes.Getattr(node=owner, attr=key) if key in MAPPING_METHODS:
                mapping = self.used(owner, facts)
                if mapping.may_be("object") and key not in (mapping.fields or ()):
                    callee = ANY
                else:
                    callee = self._field(node.node, mapping, key, facts)
            case _:
                callee = self.used(node.node, facts)
        if callee.kinds:
            self.fail("wrong-type", f"{callee.described()}, which cannot be called", self._positions.latest)
        for argument in node.iter_child_nodes(exclude=("node",)):
            self.used(argument, facts, printed=True)

    def _alike(self, sign: str, node: Any, one: Shape, other: Shape) -> Shape:
        """Adding and ordering take two values of one type. To Jinja a boolean is a number."""
        kinds = [{"number" if it == "boolean" else it for it in side.kinds} for side in (one, other)]
        if all(kinds) and kinds[0].isdisjoint(kinds[1]):
            remedy = "; join text with `~`" if sign == "+" else ""
            message = f"`{sign}` needs two of a kind, but {one.described()} and {other.described()}{remedy}"
            start = max(self._positions.latest, self._positions.line_of(node))
            return self.fail("wrong-type", message, start)
        return Shape(kinds=frozenset(kinds[0] & kinds[1]))

    def _logic(self, node: Any, facts: Facts) -> None:
        if isinstance(node, nodes.CondExpr):
            self.used(node.expr1, facts | facts_of(node.test, true=True), printed=True)
            self._shape(node.test, facts)
            if node.expr2:
                self.used(node.expr2, facts | facts_of(node.test, true=False), printed=True)
        elif isinstance(node, nodes.Not):
            self._shape(node.node, facts)
        else:
            self._shape(node.left, facts)
            self._shape(node.right, facts | facts_of(node.left, true=isinstance(node, nodes.And)))

    def _compare(self, node: nodes.Compare, facts: Facts) -> None:
        sides: list[Any] = [node.expr, *(operand.expr for operand in node.ops)]
        equality = node.ops[0].op in ("eq", "ne")
        shapes = [self.used(side, facts, printed=equality) for side in sides]
        if sign := _ORDERINGS.get(node.ops[0].op):
            self._alike(sign, node, shapes[0], shapes[1])
        for side, shape in ((sides[1], shapes[0]), (sides[0], shapes[1])):
            alone = [side] if equality else []
            listed = side.items if isinstance(side, nodes.List | nodes.Tuple) else alone
            for constant in (each for each in listed if isinstance(each, nodes.Const)):
                self.choice(shape, constant.value, self._positions.of(constant, constant.value))

    def _filtered(self, node: nodes.Filter | nodes.Test, facts: Facts) -> Shape:
        source = self._source(node, facts)
        offset = self._positions.of(node, node.name)
        if mistakes := list(misuses(node, offset, self._positions)):
            self.mistakes += mistakes
            return ANY
        for argument in node.iter_child_nodes(exclude=("node",)):
            self.used(argument, facts)
        if node.name in _COUNTS | {"join"} and not source.may_be("array", "string", "object"):
            return self.fail("wrong-type", f"`{node.name}` needs a list, and {source.described()}", offset)
        if node.name == "reverse" and source.kinds == STRING.kinds:
            return STRING
        picked = self._picked(node, source)
        if node.name in _SAME_ITEMS or node.name == "map":
            return list_of(picked if node.name == "map" else source.item or ANY)
        if node.name in _ONE_ITEM:
            return source.item or ANY
        return NUMBER if node.name in _COUNTS else ANY

    def _source(self, node: nodes.Filter | nodes.Test, facts: Facts) -> Shape:
        if node.node is None:
            return ANY
        if node.name in _ASKS_IF_THERE:
            # A role serves many stages, so it may ask for a name that only some have. A field must exist.
            root = path_of(node.node).partition(".")[0]
            loose = {f"?{root}", *([f"?{path_of(node.node)}"] if node.name.endswith("defined") else [])}
            return self._shape(node.node, facts | loose | {it for it in owners_of(node.node) if it[0] != "?"})
        if isinstance(node, nodes.Test):
            return self._shape(node.node, facts)
        return self.used(node.node, facts, printed=node.name == "tojson")

    def _picked(self, node: nodes.Filter | nodes.Test, source: Shape) -> Shape:
        """The field of each item that a filter such as `map(attribute="title")` names."""
        keywords: list[Any] = node.kwargs
        named = [each.value for each in keywords if each.key == "attribute"]
        first = node.args[:1] if node.name in ("selectattr", "rejectattr", "groupby") else []
        match named or first:
            case [nodes.Const(value=str(key)) as constant] if key.isidentifier() and source.item:
                item = self.item(source, f"{source.path}[...]")
                return replace(self.field(item, key, self._positions.of(constant, key)), optional=False)
            case _:
                return ANY
