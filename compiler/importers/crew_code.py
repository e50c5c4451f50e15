"""What a crew's Python code adds to its YAML: most crews name a task's agent only there."""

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
        """By key, in the order of the code."""
        return {call.key: call.keywords for call in self.calls if call.section == section}

    def key_of(self, section: str, method: str) -> str:
        return next((it.key for it in self.calls if (it.section, it.method) == (section, method)), method)


def find_crew_code(folder: Path, keys: set[str]) -> CrewCode:
    """The module in or above the YAML's folder that configures the most of these agents and tasks."""
    paths = (path for place in (folder, folder.absolute().parent) for path in sorted(place.glob("*.py")))
    modules = (code for path in paths if path.is_file() for code in _parsed(path))
    return max([CrewCode(), *modules], key=lambda code: sum(call.key in keys for call in code.calls))


def _parsed(path: Path) -> Iterator[CrewCode]:
    content = sources.read(path).content
    if b"_config" in content:
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
            ways = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            yield CrewCode(tuple(_calls(tree)), "hierarchical" in ways)


def _calls(tree: ast.Module) -> Iterator[ConfigCall]:
    for method in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        for call in (node for node in ast.walk(method) if isinstance(node, ast.Call)):
            given = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
            match given.pop("config", None):
                case ast.Subscript(ast.Attribute(attr=config), ast.Constant(str(key))) if config in _SECTIONS:
                    keywords = {name: _value(node) for name, node in given.items()}
                    if "tools" in given:
                        keywords["tools"] = list(ToolFinder(tree, method).in_list(given["tools"]))
                    elif unpacked := [each.value for each in call.keywords if not each.arg]:
                        keywords["tools"] = [UnknownTools(f"**{ast.unparse(node)}") for node in unpacked]
                    yield ConfigCall(_SECTIONS[config], key, method.name, keywords)
                case _:
                    pass


def _value(node: ast.expr) -> Any:
    """A constant as itself; `self.writer()` or `FileWriterTool()` as the name that is called."""
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [value for item in items for value in as_list(_value(item))]
        case ast.Starred(inner):
            return _value(inner)
        case ast.BinOp(ast.List() | ast.BinOp() as left, ast.Add(), ast.List() as right):
            return as_list(_value(left)) + _value(right)
        case ast.Call(called):
            return _value(called)
        case ast.Attribute(attr=name) | ast.Name(name):
            return Computed(name)
        case _:
            return Computed("...")


class Computed(str):
    """The name of something that only running the code would give a value."""
