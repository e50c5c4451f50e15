"""YAML 1.2 to values that know their place. It does not recurse, and stops at the first limit passed."""

import math
import re
from collections.abc import Mapping
from typing import Any

import yaml

from ..suggestions import did_you_mean

MAX_DEPTH = 50
MAX_VALUES = 200_000
MAX_CHARACTERS = 16_000_000

Mark = tuple[int, int]
"""A line and a column from 0, as libyaml counts them."""

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]{1,18})|(?P<based>0o[0-7]{1,20}|0x[0-9a-fA-F]{1,15})"
    r"|[-+]?(\.[0-9]+|[0-9]{1,18}(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)


class YamlError(Exception):
    def __init__(self, rule: str, message: str, mark: Mark, spoils: "YamlNode | None" = None) -> None:
        """`spoils` is a value that was read all the same, but cannot be what its author meant."""
        super().__init__(message)
        self.rule, self.message, self.mark, self.spoils = rule, message, mark, spoils


class YamlNode:
    """A value and its place. Every alias of it shares it."""

    # A scalar keeps these.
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
        return self.event.end_mark.line, self.event.end_mark.column

    @property
    def written(self) -> str | None:
        """A scalar's text, whatever type YAML gives it."""
        return getattr(self.event, "value", None)


def load(text: str) -> tuple[YamlNode | None, list[YamlError]]:
    """The document, None if it is empty, and its lesser faults. Raises Malformed if it cannot be read."""
    builder = _Builder()
    parser: Any = yaml.CSafeLoader(text)
    try:
        for event in iter(parser.get_event, None):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    return builder.root, builder.faults


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if not (number := _NUMBER.fullmatch(text)):
        return text
    if number["whole"] or number["based"]:
        return int(text, 10 if number["whole"] else 0)
    return float(text) if math.isfinite(float(text)) else text


class _Builder:
    def __init__(self) -> None:
        self.root: YamlNode | None = None
        self.faults: list[YamlError] = []
        self._open: list[tuple[YamlNode, list[YamlNode]]] = []
        self._anchors: dict[str, YamlNode] = {}
        self._values = self._characters = 0

    def take(self, event: Any) -> None:
        kind: object = event.__class__
        if kind is yaml.ScalarEvent:
            node = YamlNode(event, event.value if event.style else _scalar(event.value), len(event.value))
            self._count(node, node)
            self._finish(node)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node = YamlNode(event, {} if kind is yaml.MappingStartEvent else [])
            self._count(node, node)
            self._open.append((node, []))
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            self._close(*self._open.pop())
        elif kind is yaml.AliasEvent:
            self._alias(YamlNode(event, None))

    def _count(self, node: YamlNode, place: YamlNode) -> None:
        self._values += node.values
        self._characters += node.characters
        if len(self._open) + node.depth > MAX_DEPTH:
            raise _too_deep(place.start)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            message = f"with its aliases expanded, the file holds more than {limits}; split it up"
            raise YamlError("too-big", message, place.start)

    def _alias(self, alias: YamlNode) -> None:
        name = alias.event.anchor
        if any(node.event.anchor == name for node, _ in self._open):
            raise YamlError(
                "yaml", f"`*{name}` stands inside the value that it names; move it out", alias.start
            )
        if name not in self._anchors:
            raise YamlError(
                "yaml", f"no anchor `&{name}` comes before{did_you_mean(name, self._anchors)}", alias.start
            )
        self._count(self._anchors[name], alias)
        self._add(self._anchors[name])

    def _close(self, node: YamlNode, parts: list[YamlNode]) -> None:
        for part in parts:
            node.values += part.values
            node.characters += part.characters
            node.depth = max(node.depth, part.depth + 1)
        if node.value == []:
            node.children = dict(enumerate(parts))
            node.value = [part.value for part in parts]
        else:
            self._pair_up(node, parts)
            node.value = {key: child.value for key, child in node.children.items()}
        self._finish(node)

    def _pair_up(self, node: YamlNode, parts: list[YamlNode]) -> None:
        merged: list[YamlNode] = []
        keys: dict[str | int, YamlNode] = {}
        children: dict[str | int, YamlNode] = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if (name := key.written) is None:
                message = "a key must be text; put a value that starts with {{ in quotes"
                self.faults.append(YamlError("yaml", message, node.start, node))
            elif name == "<<" and not key.event.style:
                merged += (
                    value.children.values() if isinstance(value.event, yaml.SequenceStartEvent) else [value]
                )
            elif name in keys:
                message = f"the key `{name}` is already on line {keys[name].start[0] + 1}; keep only one"
                self.faults.append(YamlError("duplicate-key", message, key.start))
            else:
                keys[name], children[name] = key, value
        for source in merged:
            if not isinstance(source.event, yaml.MappingStartEvent):
                raise YamlError(
                    "yaml", "`<<` merges a mapping or a list of mappings, and this is none", source.start
                )
            keys, children = {**source.keys, **keys}, {**source.children, **children}
        node.keys, node.children = keys, children

    def _finish(self, node: YamlNode) -> None:
        if node.event.tag:
            message = "specs take no YAML tags; put text that starts with ! in quotes"
            self.faults.append(YamlError("yaml", message, node.start, None if node.children else node))
        if node.event.anchor:
            self._anchors[node.event.anchor] = node
        self._add(node)

    def _add(self, node: YamlNode) -> None:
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
    return YamlError("yaml", *explain_error(error, text))


def explain_error(error: Any, text: str) -> tuple[str, tuple[int, int]]:
    """The message, and its line and column from 0."""
    unclosed = "quoted scalar" in (error.context or "") and "escape" not in error.problem
    unclosed = unclosed or "simple key" in (error.context or "")
    lines = text.splitlines()
    mark = error.context_mark if unclosed or error.problem_mark.line >= len(lines) else error.problem_mark
    mark = mark or error.problem_mark
    for number in range(max(0, mark.line - 1), min(mark.line + 1, len(lines))):
        if odd := re.match(r"[ -]*[\w-]*[:-](?=[^\S \t])", lines[number]):
            message = "this is a no-break or wide space; YAML needs an ordinary one here"
            return message, (number, odd.end())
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
