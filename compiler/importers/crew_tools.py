"""Finds the names of the tools in a `tools=` argument, as far as reading the module can tell."""

import ast
import re
from collections.abc import Iterator

WRITES_FILES = re.compile(r"(?i)file.?writ|write.?file")


class UnknownTools(str):
    """The source of a list of tools whose items could be known only by running it."""


class ToolFinder:
    """Follows variables, attributes and calls within one module back to the tools that they hold."""

    def __init__(self, module: ast.Module, method: ast.FunctionDef) -> None:
        self._module, self._method = module, method
        self._followed: set[str] = set()
        imports = (node for node in ast.walk(module) if isinstance(node, ast.alias))
        self._imported_names = {node.asname: node.name for node in imports if node.asname}

    def in_list(self, node: ast.expr, scope: ast.AST | None = None) -> Iterator[str]:
        """Yields the tools in an expression that stands for a list of them."""
        scope = scope or self._method
        match node:
            case ast.Constant(None):
                pass
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                for item in items:
                    yield from self._in_item(item, scope)
            case ast.BinOp(one, ast.Add(), other) | ast.IfExp(body=one, orelse=other):
                yield from self.in_list(one, scope)
                yield from self.in_list(other, scope)
            case ast.BoolOp(values=parts) | ast.Call(ast.Name("list" | "tuple"), parts):
                for part in parts:
                    yield from self.in_list(part, scope)
            case ast.Call(ast.Attribute(copied, "copy")):
                yield from self.in_list(copied, scope)
            case _:
                values = self._values_of(node, scope)
                if not values:
                    yield UnknownTools(ast.unparse(node))
                for value, value_scope in self._not_yet_followed(values):
                    yield from self.in_list(value, value_scope)

    def _in_item(self, node: ast.expr, scope: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Starred):
            yield from self.in_list(node.value, scope)
        elif isinstance(node, ast.IfExp):
            yield from self.in_list(ast.List([node.body, node.orelse]), scope)
        elif name := _last_name(node):
            values = [] if WRITES_FILES.search(name) else self._values_of(node, scope)
            if not values:
                yield self._imported_names.get(name, name)
            for value, value_scope in self._not_yet_followed(values):
                yield from self._in_item(value, value_scope)
        elif not (isinstance(node, ast.Constant) and node.value is None):
            yield UnknownTools(ast.unparse(node))

    def _not_yet_followed(self, values: list[tuple[ast.expr, ast.AST]]) -> Iterator[tuple[ast.expr, ast.AST]]:
        """Each value is followed once, so that `tools = tools + [...]` comes to an end."""
        for value, scope in values:
            key = f"{id(scope)} {ast.dump(value)}"
            if key not in self._followed:
                self._followed.add(key)
                yield value, scope

    def _values_of(self, node: ast.expr, scope: ast.AST) -> list[tuple[ast.expr, ast.AST]]:
        """Returns each value that this variable is given or this call returns, with its scope."""
        match node:
            case ast.Name(name):
                local = [(value, scope) for value in _assigned_values(name, scope)]
                return local or [(value, self._module) for value in _assigned_values(name, self._module)]
            case ast.Attribute(ast.Name("self" | "cls"), name):
                return [*self._attribute_values(name), *self._returned_values(name)]
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name)):
                return list(self._returned_values(name))
            case _:
                return []

    def _attribute_values(self, name: str) -> Iterator[tuple[ast.expr, ast.AST]]:
        for scope in ast.walk(self._module):
            if isinstance(scope, ast.ClassDef | ast.FunctionDef):
                target = name if isinstance(scope, ast.ClassDef) else f"self.{name}"
                yield from ((value, scope) for value in _assigned_values(target, scope))

    def _returned_values(self, name: str) -> Iterator[tuple[ast.expr, ast.AST]]:
        for function in ast.walk(self._module):
            if isinstance(function, ast.FunctionDef) and function.name == name:
                for node in _own_nodes(function):
                    if isinstance(node, ast.Return) and node.value:
                        yield node.value, function


def _assigned_values(target: str, scope: ast.AST) -> Iterator[ast.expr]:
    for node in _own_nodes(scope):
        match node:
            case ast.Assign(targets, value) if target in map(ast.unparse, targets):
                yield value
            case ast.AnnAssign(name, value=value) | ast.AugAssign(name, value=value):
                if value and ast.unparse(name) == target:
                    yield value
            case ast.Call(ast.Attribute(name, "extend" | "append" | "insert" as change), [*_, value]):
                if ast.unparse(name) == target:
                    yield value if change == "extend" else ast.List([value])
            case _:
                pass


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Yields the nodes of a scope, without those in a function or class inside it."""
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield child
            yield from _own_nodes(child)


def _last_name(node: ast.expr) -> str | None:
    match node:
        case ast.Call(called):
            return _last_name(called)
        case ast.Attribute(attr=name) | ast.Name(name) | ast.Constant(str(name)):
            return name
        case _:
            return None
