"""Parses YAML 1.2 into nodes that have a value and a position.

It builds the nodes from libyaml's events without recursion, and stops as soon as a limit on size is
passed, so that a deep file or a chain of aliases cannot exhaust the stack or the memory.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import yaml

from ..text.suggestions import did_you_mean

MAX_DEPTH = 50
MAX_VALUES = 200_000
MAX_CHARACTERS = 16_000_000

Mark = tuple[int, int]
"""A line and a column from 0, as libyaml counts them."""

_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]{1,18})|(?P<based>0o[0-7]{1,20}|0x[0-9a-fA-F]{1,15})"
    r"|[-+]?(\.[0-9]+|[0-9]{1,18}(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)


class YamlError(Exception):
    def __init__(self, rule: str, message: str, mark: Mark, garbled: "YamlNode | None" = None) -> None:
        """`garbled` is a value that was loaded despite the error, but cannot be what its author meant."""
        super().__init__(message)
        self.rule, self.message, self.mark, self.garbled = rule, message, mark, garbled


class YamlNode:
    """A value and its position. An alias is the same node as its anchor."""

    # These defaults are for scalars. `values`, `depth` and `characters` are sizes, which the limits count.
    children: Mapping[str | int, "YamlNode"] = {}
    keys: Mapping[str | int, "YamlNode"] = {}
    values = 1
    depth = 0

    def __init__(self, event: Any, value: Any, characters: int = 0) -> None:
        self.event, self.value, self.characters = event, value, characters

    @property
    def start(self) -> Mark:
        return self.event.start_mark.line, self.event.start_mark.column

    @property
    def end(self) -> Mark:
        """The end of a scalar. For a list or a mapping it is only the end of the opening."""
        return self.event.end_mark.line, self.event.end_mark.column

    @property
    def written(self) -> str | None:
        """A scalar's text, whatever type YAML gives it."""
        return getattr(self.event, "value", None)


def load(text: str) -> tuple[YamlNode | None, list[YamlError]]:
    """Returns the root node, which is None for an empty text, and the errors that did not stop the loading.

    Raises YamlError if the text cannot be loaded at all.
    """
    builder = _Builder()
    parser: Any = yaml.CSafeLoader(text)
    try:
        for event in iter(parser.get_event, None):
            builder.handle(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    return builder.root, builder.errors


def _plain_scalar(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    if number["whole"]:
        return int(text, 10)
    if number["based"]:
        return int(text, 0)
    return float(text) if math.isfinite(float(text)) else text  # JSON has no infinity.


class _Builder:
    def __init__(self) -> None:
        self.root: YamlNode | None = None
        self.errors: list[YamlError] = []
        self._open: list[tuple[YamlNode, list[YamlNode]]] = []
        """The lists and mappings that are not closed yet, each with the nodes that were read inside it."""
        self._anchors: dict[str, YamlNode] = {}
        self._values = self._characters = 0

    def handle(self, event: Any) -> None:
        kind: object = event.__class__
        if kind is yaml.ScalarEvent:
            value = event.value if event.style else _plain_scalar(event.value)
            node = YamlNode(event, value, len(event.value))
            self._count_toward_limits(node, node)
            self._finish(node)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node = YamlNode(event, {} if kind is yaml.MappingStartEvent else [])
            self._count_toward_limits(node, node)
            self._open.append((node, []))
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            self._close(*self._open.pop())
        elif kind is yaml.AliasEvent:
            self._expand_alias(YamlNode(event, None))

    def _count_toward_limits(self, node: YamlNode, place: YamlNode) -> None:
        self._values += node.values
        self._characters += node.characters
        if len(self._open) + node.depth > MAX_DEPTH:
            raise _too_deep(place.start)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            message = f"with its aliases expanded, the file holds more than {limits}; split it up"
            raise YamlError("too-big", message, place.start)

    def _expand_alias(self, alias: YamlNode) -> None:
        name = alias.event.anchor
        if any(node.event.anchor == name for node, _ in self._open):
            message = f"`*{name}` stands inside the value that it names; move it out"
            raise YamlError("yaml", message, alias.start)
        if name not in self._anchors:
            message = f"no anchor `&{name}` comes before{did_you_mean(name, self._anchors)}"
            raise YamlError("yaml", message, alias.start)
        self._count_toward_limits(self._anchors[name], alias)
        self._add_to_parent(self._anchors[name])

    def _close(self, node: YamlNode, parts: list[YamlNode]) -> None:
        for part in parts:
            node.values += part.values
            node.characters += part.characters
            node.depth = max(node.depth, part.depth + 1)
        if node.value == []:
            node.children = dict(enumerate(parts))
            node.value = [part.value for part in parts]
        else:
            self._build_mapping(node, parts)
            node.value = {key: child.value for key, child in node.children.items()}
        self._finish(node)

    def _build_mapping(self, node: YamlNode, parts: list[YamlNode]) -> None:
        merged: list[YamlNode] = []
        keys: dict[str | int, YamlNode] = {}
        children: dict[str | int, YamlNode] = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            name = key.written
            if name is None:
                message = "a key must be text; put a value that starts with {{ in quotes"
                self.errors.append(YamlError("yaml", message, node.start, node))
            elif name == "<<" and not key.event.style:
                if isinstance(value.event, yaml.SequenceStartEvent):
                    merged += value.children.values()
                else:
                    merged.append(value)
            elif name in keys:
                message = f"the key `{name}` is already on line {keys[name].start[0] + 1}; keep only one"
                self.errors.append(YamlError("duplicate-key", message, key.start))
            else:
                keys[name], children[name] = key, value
        for source in merged:
            if not isinstance(source.event, yaml.MappingStartEvent):
                message = "`<<` merges a mapping or a list of mappings, and this is none"
                raise YamlError("yaml", message, source.start)
            keys, children = {**source.keys, **keys}, {**source.children, **children}
        node.keys, node.children = keys, children

    def _finish(self, node: YamlNode) -> None:
        if node.event.tag:
            message = "specs handle no YAML tags; put text that starts with ! in quotes"
            self.errors.append(YamlError("yaml", message, node.start, None if node.children else node))
        if node.event.anchor:
            self._anchors[node.event.anchor] = node
        self._add_to_parent(node)

    def _add_to_parent(self, node: YamlNode) -> None:
        if self._open:
            self._open[-1][1].append(node)
        elif node.value is not None and self.root:
            raise YamlError("yaml", "a second document starts here; give each its own file", node.start)
        elif node.value is not None:
            self.root = node


def _too_deep(mark: Mark) -> YamlError:
    return YamlError("too-big", f"values are nested more than {MAX_DEPTH} deep; flatten them", mark)


def _syntax_error(error: Any, text: str) -> YamlError:
    if "nesting depth" in error.problem:  # libyaml reads ahead, and can meet its own limit first.
        return _too_deep((error.problem_mark.line, error.problem_mark.column))
    message, mark = _explain(error, text)
    return YamlError("yaml", message, mark)


def _explain(error: Any, text: str) -> tuple[str, Mark]:
    lines = text.splitlines()
    context = error.context or ""
    unclosed_quote = "quoted scalar" in context and "escape" not in error.problem
    mark = error.problem_mark
    # libyaml notices these mistakes far below their cause, and the context says where they start.
    if unclosed_quote or "simple key" in context or mark.line >= len(lines):
        mark = error.context_mark or mark
    for number in range(max(0, mark.line - 1), min(mark.line + 1, len(lines))):
        if wide_space := re.match(r"[ -]*[\w-]*[:-](?=[^\S \t])", lines[number]):
            message = "this is a no-break or wide space; YAML needs an ordinary one here"
            return message, (number, wide_space.end())
    line = "".join(lines[mark.line : mark.line + 1])
    message = f"this is not YAML: {error.problem}{_remedy(error.problem, line, mark.column)}"
    return message, (mark.line, mark.column)


def _remedy(problem: str, line: str, column: int) -> str:
    if re.match(r" *\t", line):
        return "; indent with spaces, not a tab"
    if re.match(r" *[^\S ]", line):
        return "; indent with ordinary spaces, not no-break or wide ones"
    if line.startswith("```"):
        return "; remove the Markdown fence around the YAML"
    if re.match(r"<{7}|={7}|>{7}", line):
        return "; resolve the merge conflict"
    if "{{" in line[: column + 2] and "escape" not in problem:
        return "; put text that holds {{ in quotes"
    if "mapping values" in problem:
        return "; put text that holds `: ` in quotes, or check the indentation"
    if "escape" in problem:
        return "; put text that holds a backslash in single quotes"
    if "alphabetic or numeric" in problem or "cannot start any token" in problem:
        return "; put text that starts with a sign such as * or @ in quotes"
    return "; check the indentation, quotes and brackets here and just before"
