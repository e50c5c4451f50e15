"""Checks the names, fields, filters and types in a template."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from msgspec.structs import replace

from ..templates.jinja import FUNCTIONS, JINJA, MAPPING_METHODS, lone_expression
from .filters import filter_problems
from .guards import facts_of, parent_facts, path_of
from .names import Facts, NameChecker, TypeProblem, TypeScope
from .positions import Positions, first_tag
from .shapes import ANY, BOOLEAN, NUMBER, STRING, Shape, list_of, of_values

# Filters, grouped by what they return.
_SAME_ITEMS = {"sort", "reverse", "list", "unique", "select", "reject", "selectattr", "rejectattr"}
_ONE_ITEM = {"first", "last", "random", "min", "max"}
_COUNTS = {"length", "count"}
_TAKE_UNDEFINED = {"defined", "undefined", "default", "d"}
_ORDERINGS = {"lt": "<", "lteq": "<=", "gt": ">", "gteq": ">="}
_PYTHON_TYPES = {"string": str, "array": tuple}
_LOOP = Shape(  # It has no kind, since a recursive loop calls it.
    fields={
        **dict.fromkeys(("index", "index0", "revindex", "revindex0", "length", "depth", "depth0"), NUMBER),
        **dict.fromkeys(("first", "last"), BOOLEAN),
        **dict.fromkeys(("previtem", "nextitem", "cycle", "changed"), ANY),
    },
    path="loop",
)
_RAW_HINT = "for literal braces write {% raw %}...{% endraw %}"


def check(text: str, scope: TypeScope) -> tuple[Shape, list[TypeProblem]]:
    """Returns the shape that the template has as a value of `with`, and its problems."""
    # Finding the offset of keyword word costs as much as parsing, so it is done only if there is a problem.
    with suppress(TemplateSyntaxError, RecursionError, ValueError):
        shape, problems = _Checker(scope, Positions("")).check_template(_parse(_without_outer_prose(text)))
        if not problems:
            return shape, []
    return _check_with_offsets(text, scope)


def _without_outer_prose(text: str) -> str:
    """Shortens the prose before and after the tags to `x`, since Jinja spends most of its time on prose."""
    start, end = text.find("{"), text.rfind("}") + 1
    if start < 0 or "{" in text[end:]:
        return text
    before = "x" if start > 0 else ""
    after = "x" if end < len(text) else ""
    return before + text[start:end] + after


def _check_with_offsets(text: str, scope: TypeScope) -> tuple[Shape, list[TypeProblem]]:
    try:
        tree = _parse(text)
        return _Checker(scope, Positions(text)).check_template(tree)
    except TemplateSyntaxError as error:
        message = f"the template cannot be read: {(error.message or '').rstrip('.')}; {_RAW_HINT}"
        return ANY, [TypeProblem("template-syntax", message, first_tag(text, error.lineno))]
    except (RecursionError, ValueError):
        return ANY, [TypeProblem("template-syntax", "the template is too involved to read; simplify it", 0)]


@lru_cache(maxsize=256)
def _parse(text: str) -> nodes.Template:
    return JINJA.parse(text)


def _jinja_kinds(shape: Shape) -> frozenset[str]:
    """To Jinja a boolean is a number."""
    return frozenset("number" if kind == "boolean" else kind for kind in shape.kinds)


class _Checker(NameChecker):
    def __init__(self, scope: TypeScope, positions: Positions) -> None:
        super().__init__(scope, "`{% if {} %}`")
        self._positions = positions
        self._variables: dict[str, Shape] = {}

    def check_template(self, tree: nodes.Template) -> tuple[Shape, list[TypeProblem]]:
        if only := lone_expression(tree):
            return self._required_shape(only, self.scope.facts, printed=True), self.problems
        self._check_block(tree.body, self.scope.facts)
        return STRING, self.problems

    def _check_block(self, body: Iterable[Any], facts: Facts) -> None:
        for node in body:
            self._check_statement(node, facts)

    def _check_statement(self, node: Any, facts: Facts) -> None:
        match node:
            case nodes.Output(nodes=parts):
                for part in parts:
                    self._required_shape(part, facts, printed=True)
            case nodes.If():
                for branch in (node, *node.elif_):
                    self._shape(branch.test, facts)
                    self._check_block(branch.body, facts | facts_of(branch.test, outcome=True))
                    facts |= facts_of(branch.test, outcome=False)
                self._check_block(node.else_, facts)
            case nodes.For():
                self._check_loop(node, facts)
            case nodes.Assign(target=target, node=value):
                self._bind(target, self._shape(value, facts))
            case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends() | nodes.Block():
                message = "a template stands alone: it cannot include, import or extend another"
                self.fail("template-syntax", message, self._positions.line_of(node))
            case nodes.Expr():
                self._required_shape(node, facts)
            case _:
                if isinstance(node, nodes.Macro):
                    self._variables |= dict.fromkeys((node.name, "caller", "varargs", "kwargs"), ANY)
                self._check_block(node.iter_child_nodes(), facts)

    def _check_loop(self, node: nodes.For, facts: Facts) -> None:
        source = self._shape(node.iter, facts)
        if source.runs_when is not None or source.nullable:
            self.require_present(source, self._positions.latest, facts)
        if not source.may_be("array", "object"):
            self.fail("wrong-type", f"`for` needs a list, and {source.described()}", self._positions.latest)
        outer = dict(self._variables)
        self._variables["loop"] = _LOOP
        self._bind(node.target, source.item or ANY)
        if node.test:
            self._shape(node.test, facts)
        self._check_block(node.body, facts | facts_of(node.test, outcome=True))
        self._variables = outer
        self._check_block(node.else_, facts)

    def _bind(self, target: Any, shape: Shape) -> None:
        if isinstance(target, nodes.Name):
            self._positions.of(target, target.name)
            self._variables[target.name] = replace(shape, path=target.name, optional=False, runs_when=None)
        for name in target.find_all(nodes.Name):
            self._bind(name, ANY)

    def _required_shape(self, node: Any, facts: Facts, *, printed: bool = False) -> Shape:
        """Returns the shape of a value that must be there. A skipped stage can be printed, as null."""
        shape = self._shape(node, facts)
        if shape.optional or not printed:
            self.require_present(shape, self._positions.latest, facts)
        return shape

    def _shape(self, node: Any, facts: Facts) -> Shape:
        match node:
            case nodes.Name(ctx="store" | "param"):
                self._bind(node, ANY)
            case nodes.Name(name=name):
                offset = self._positions.of(node, name)
                known = name in FUNCTIONS or f"?{name}" in facts
                return self._variables.get(name) or self.name(name, offset, is_guarded=known)
            case nodes.Const(value=value):
                return of_values([value])
            case nodes.Call():
                self._check_call(node, facts)
            case nodes.Add():
                return self._check_same_kind(
                    "+", node, self._required_shape(node.left, facts), self._required_shape(node.right, facts)
                )
            case (
                nodes.Getattr(node=owner, attr=key)
                | nodes.Getitem(node=owner, arg=nodes.Const(value=str(key)))
            ):
                return self._field_shape(node, self._required_shape(owner, facts), key, facts)
            case nodes.Getitem(node=owner, arg=key):
                shape = self._required_shape(owner, facts)
                self._required_shape(key, facts)
                return shape if isinstance(key, nodes.Slice) else self.item(shape, path_of(node))
            case nodes.Filter() | nodes.Test():
                return self._filter_shape(node, facts)
            case nodes.CondExpr() | nodes.And() | nodes.Or() | nodes.Not():
                self._check_logic(node, facts)
            case nodes.Compare():
                self._check_comparison(node, facts)
            case _:
                for child in node.iter_child_nodes():
                    self._required_shape(child, facts)
        return ANY

    def _field_shape(self, node: Any, owner: Shape, key: str, facts: Facts) -> Shape:
        offset = self._positions.of(node, key)
        for kind, python_type in _PYTHON_TYPES.items():
            if kind in owner.kinds and not key.startswith("_") and hasattr(python_type, key):
                return ANY  # This is a method, such as `task.strip`.
        is_guarded = f"?{path_of(node)}" in facts
        shape = self.field(owner, key, offset, is_guarded=is_guarded)
        return replace(shape, optional=False) if is_guarded else shape

    def _check_call(self, node: nodes.Call, facts: Facts) -> None:
        match node.node:
            case nodes.Getattr(node=owner, attr=key) if key in MAPPING_METHODS:
                mapping = self._required_shape(owner, facts)
                if mapping.may_be("object") and key not in (mapping.fields or ()):
                    callee = ANY
                else:
                    callee = self._field_shape(node.node, mapping, key, facts)
            case _:
                callee = self._required_shape(node.node, facts)
        if callee.kinds:
            self.fail("wrong-type", f"{callee.described()}, which cannot be called", self._positions.latest)
        for argument in node.iter_child_nodes(exclude=("node",)):
            self._required_shape(argument, facts, printed=True)

    def _check_same_kind(self, sign: str, node: Any, one: Shape, other: Shape) -> Shape:
        """Adding and ordering take two values of one type."""
        left, right = _jinja_kinds(one), _jinja_kinds(other)
        if left and right and left.isdisjoint(right):
            remedy = "; join text with `~`" if sign == "+" else ""
            message = f"`{sign}` needs two of a kind, but {one.described()} and {other.described()}{remedy}"
            start = max(self._positions.latest, self._positions.line_of(node))
            return self.fail("wrong-type", message, start)
        return Shape(kinds=left & right)

    def _check_logic(self, node: Any, facts: Facts) -> None:
        if isinstance(node, nodes.CondExpr):
            self._required_shape(node.expr1, facts | facts_of(node.test, outcome=True), printed=True)
            self._shape(node.test, facts)
            if node.expr2:
                self._required_shape(node.expr2, facts | facts_of(node.test, outcome=False), printed=True)
        elif isinstance(node, nodes.Not):
            self._shape(node.node, facts)
        else:
            self._shape(node.left, facts)
            self._shape(node.right, facts | facts_of(node.left, outcome=isinstance(node, nodes.And)))

    def _check_comparison(self, node: nodes.Compare, facts: Facts) -> None:
        sides: list[Any] = [node.expr, *(operand.expr for operand in node.ops)]
        equality = node.ops[0].op in ("eq", "ne")
        shapes = [self._required_shape(side, facts, printed=equality) for side in sides]
        if sign := _ORDERINGS.get(node.ops[0].op):
            self._check_same_kind(sign, node, shapes[0], shapes[1])
        for side, shape in ((sides[1], shapes[0]), (sides[0], shapes[1])):
            candidates: list[Any] = []
            if isinstance(side, nodes.List | nodes.Tuple):
                candidates = side.items
            elif equality:
                candidates = [side]
            for constant in candidates:
                if isinstance(constant, nodes.Const):
                    self.check_choice(shape, constant.value, self._positions.of(constant, constant.value))

    def _filter_shape(self, node: nodes.Filter | nodes.Test, facts: Facts) -> Shape:
        source = self._filter_input(node, facts)
        offset = self._positions.of(node, node.name)
        if problems := list(filter_problems(node, offset, self._positions)):
            self.problems += problems
            return ANY
        for argument in node.iter_child_nodes(exclude=("node",)):
            self._required_shape(argument, facts)
        if node.name in _COUNTS | {"join"} and not source.may_be("array", "string", "object"):
            return self.fail("wrong-type", f"`{node.name}` needs a list, and {source.described()}", offset)
        if node.name == "reverse" and source.kinds == STRING.kinds:
            return STRING
        attribute = self._attribute_shape(node, source)
        if node.name == "map":
            return list_of(attribute)
        if node.name in _SAME_ITEMS:
            return list_of(source.item or ANY)
        if node.name in _ONE_ITEM:
            return source.item or ANY
        return NUMBER if node.name in _COUNTS else ANY

    def _filter_input(self, node: nodes.Filter | nodes.Test, facts: Facts) -> Shape:
        if node.node is None:
            return ANY
        if node.name in _TAKE_UNDEFINED:
            # A role serves many stages, so it may ask for a name that only some have. A field must exist.
            root = path_of(node.node).partition(".")[0]
            assumed = {fact for fact in parent_facts(node.node) if not fact.startswith("?")}
            assumed.add(f"?{root}")
            if node.name in ("defined", "undefined"):
                assumed.add(f"?{path_of(node.node)}")
            return self._shape(node.node, facts | assumed)
        if isinstance(node, nodes.Test):
            return self._shape(node.node, facts)
        return self._required_shape(node.node, facts, printed=node.name == "tojson")

    def _attribute_shape(self, node: nodes.Filter | nodes.Test, source: Shape) -> Shape:
        """Returns the field of keyword item that a filter such as `map(attribute="title")` names."""
        keywords: list[Any] = node.kwargs
        named = [keyword.value for keyword in keywords if keyword.key == "attribute"]
        first = node.args[:1] if node.name in ("selectattr", "rejectattr", "groupby") else []
        match named or first:
            case [nodes.Const(value=str(key)) as constant] if key.isidentifier() and source.item:
                item = self.item(source, f"{source.path}[...]")
                return replace(self.field(item, key, self._positions.of(constant, key)), optional=False)
            case _:
                return ANY
