"""Reads what a crew's Python code adds to its YAML. Most crews name a task's agent only in the code."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from .. import sources
from ..plan import Json
from ..values import as_list
from .crew_tools import ToolFinder, UnknownTools

_SECTIONS = {"agents_config": "agents", "tasks_config": "tasks"}


class Computed(str):
    """The name of something whose value could be known only by running the code."""


class ConfigCall(Struct, frozen=True):
    """An `Agent(config=...)` or a `Task(config=...)`, and the method that it stands in."""

    section: str
    key: str
    method: str
    keywords: Json


class CrewCode(Struct, frozen=True):
    calls: tuple[ConfigCall, ...] = ()
    hierarchical: bool = False

    def keywords(self, section: str) -> dict[str, Json]:
        """Returns the keyword arguments of each agent or task, by its key, in the order of the code."""
        return {call.key: call.keywords for call in self.calls if call.section == section}

    def key_of(self, section: str, method: str) -> str:
        """Returns the YAML key that a method configures, which is usually the method's own name."""
        for call in self.calls:
            if call.section == section and call.method == method:
                return call.key
        return method


def find_crew_code(folder: Path, keys: set[str]) -> CrewCode:
    """Returns the module in or above the YAML's folder that configures the most of these agents and tasks."""
    modules = [CrewCode()]
    for place in (folder, folder.absolute().parent):
        modules += [_parse_module(path) for path in sorted(place.glob("*.py")) if path.is_file()]
    return max(modules, key=lambda code: sum(call.key in keys for call in code.calls))


def _parse_module(path: Path) -> CrewCode:
    content = sources.read(path).content
    if b"_config" in content:
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
            attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            return CrewCode(tuple(_config_calls(tree)), hierarchical="hierarchical" in attributes)
    return CrewCode()


def _config_calls(tree: ast.Module) -> Iterator[ConfigCall]:
    for method in ast.walk(tree):
        if not isinstance(method, ast.FunctionDef):
            continue
        for call in ast.walk(method):
            if isinstance(call, ast.Call) and (found := _as_config_call(call, method, tree)):
                yield found


def _as_config_call(call: ast.Call, method: ast.FunctionDef, tree: ast.Module) -> ConfigCall | None:
    given = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    match given.pop("config", None):
        case ast.Subscript(ast.Attribute(attr=config), ast.Constant(str(key))) if config in _SECTIONS:
            keywords = {name: _static_value(node) for name, node in given.items()}
            unpacked = [keyword.value for keyword in call.keywords if not keyword.arg]
            if "tools" in given:
                keywords["tools"] = list(ToolFinder(tree, method).in_list(given["tools"]))
            elif unpacked:  # A `**options` may hold tools.
                keywords["tools"] = [UnknownTools(f"**{ast.unparse(node)}") for node in unpacked]
            return ConfigCall(_SECTIONS[config], key, method.name, keywords)
        case _:
            return None


def _static_value(node: ast.expr) -> Any:
    """Returns a constant as itself, and `self.writer()` or `FileWriterTool()` as the name that is called."""
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            values: list[Any] = []
            for item in items:
                values += as_list(_static_value(item))
            return values
        case ast.Starred(inner):
            return _static_value(inner)
        case ast.BinOp(ast.List() | ast.BinOp() as left, ast.Add(), ast.List() as right):
            return as_list(_static_value(left)) + _static_value(right)
        case ast.Call(called):
            return _static_value(called)
        case ast.Attribute(attr=name) | ast.Name(name):
            return Computed(name)
        case _:
            return Computed("...")
