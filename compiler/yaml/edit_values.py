"""Changing the values in a team's file. Its comments stay, and so do the lines of all that is unchanged."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..plan import Json
from ..values import kind_of
from .dumper import as_yaml
from .loader import Mark, YamlError, YamlNode, load

_LINE = re.compile("[^\n\x85\u2028\u2029]*[\n\x85\u2028\u2029]")
Edit = tuple[int, int, str]
"""The first line, the line after the last, and what stands in their place."""


def data_of(text: str) -> Any:
    root, _ = load(text)
    return _data(root) if root else {}


def rewritten(text: str, wanted: Json) -> str | None:
    """None where no edit gives exactly that, as when a changed value is shared through an anchor."""
    try:
        if text.strip() and data_of(text) == wanted:
            return text
        result = _File(text.removesuffix("\n") + "\n" if text else "").rewritten(wanted)
        return result if data_of(result) == wanted else None
    except YamlError:
        return None


class _File:
    def __init__(self, text: str) -> None:
        self.lines: list[str] = _LINE.findall(text)
        self.root, _ = load(text)
        self.comments = self._find_comments()
        self.closings = _closings(text)

    def rewritten(self, wanted: Json) -> str:
        if not (self.root and wanted and _is_block(self.root, yaml.MappingStartEvent)):
            return self._comments(0, len(self.lines), 0) + as_yaml(wanted)
        lines = self.lines.copy()
        edits = sorted(self._edits(self.root, wanted), key=lambda edit: edit[:2])
        for first, stop, text in reversed(edits):
            lines[first:stop] = [text]
        return "".join(lines)

    def _edits(self, node: YamlNode, wanted: Json) -> Iterator[Edit]:
        for name, key in node.keys.items():
            yield from self._entry(str(name), key, node.children[name], wanted)
        place = self._stop(node)
        for name, value in wanted.items():
            if name in node.keys:
                place = max(self._stop(node.keys[name]), self._stop(node.children[name]))
            else:
                yield place, place, _indented({name: value}, node.start[1])

    def _entry(self, name: str, key: YamlNode, old: YamlNode, wanted: Json) -> Iterator[Edit]:
        (first, indent), stop, new = key.start, max(self._stop(key), self._stop(old)), wanted.get(name)
        if name not in wanted:
            yield first, stop, self._comments(first, stop, indent)
        elif new == _data(old):
            return
        elif new and kind_of(new) == "object" and _is_block(old, yaml.MappingStartEvent):
            yield from self._edits(old, wanted[name])
        elif new and kind_of(new) == "array" and _is_block(old, yaml.SequenceStartEvent):
            yield first + 1, stop, self._items(old, wanted[name], first + 1)
        else:
            head, _, rest = _indented({name: new}, indent).partition("\n")
            aside = f"  {self.comments[first]}" if first in self.comments else ""
            yield first, stop, f"{self._comments(first + 1, stop, indent)}{head}{aside}\n{rest}"

    def _items(self, node: YamlNode, wanted: list[Any], first: int) -> str:
        """An item that stays keeps its lines, with the comments above it."""
        old: list[tuple[Any, int, int]] = []
        for item in node.children.values():
            old.append((_data(item, as_written=True), first, first := self._stop(item)))
        indent, texts = self.lines[node.start[0]].find("-"), list[str]()
        for value in wanted:
            if same := next((it for it in old if it[0] == value), None):
                old.remove(same)
                texts += self.lines[same[1] : same[2]]
            else:
                # The mapping makes the list a block, and its own line is cut off again.
                texts.append(_indented([value, {}], indent).removesuffix(f"{' ' * indent}- {{}}\n"))
        return "".join([*(self._comments(start, stop, indent) for _, start, stop in old), *texts])

    def _stop(self, node: YamlNode) -> int:
        """The line after its last."""
        line, column = self.closings.get(node.start, node.end)
        return max([line + (column > 0), *map(self._stop, _parts(node))])

    def _comments(self, first: int, stop: int, indent: int) -> str:
        found = filter(None, map(self.comments.get, range(first, stop)))
        return "".join(f"{' ' * indent}{comment}\n" for comment in found)

    def _find_comments(self) -> dict[int, str]:
        """By line. A `#` inside a value starts none."""
        values = [_extent(node) for node in _scalars(self.root)] if self.root else []
        found: dict[int, str] = {}
        for number, line in enumerate(self.lines):
            for sign in re.finditer(r"(?<!\S)#", line):
                if not any(start <= (number, sign.start()) < end for start, end in values):
                    found.setdefault(number, line[sign.start() :].rstrip())
        return found


def _data(node: YamlNode, *, as_written: bool = False) -> Any:
    """A team's lists and variables hold words, so `3.10` there must not come back as 3.1."""
    parts = node.children.items()
    if isinstance(node.event, yaml.MappingStartEvent):
        return {name: _variables(part) if name == "env" else _data(part) for name, part in parts}
    if isinstance(node.event, yaml.SequenceStartEvent):
        return [_data(part, as_written=True) for _, part in parts]
    return node.written if as_written and kind_of(node.value) in ("number", "boolean") else node.value


def _variables(node: YamlNode) -> Any:
    if kind_of(node.value) != "object":
        return _data(node)
    return {name: _data(part, as_written=True) for name, part in node.children.items()}


def _is_block(node: YamlNode, kind: type) -> bool:
    return isinstance(node.event, kind) and not getattr(node.event, "flow_style", False)


def _parts(node: YamlNode) -> list[YamlNode]:
    return [*node.keys.values(), *node.children.values()]


def _scalars(node: YamlNode) -> Iterator[YamlNode]:
    if node.written is not None:
        yield node
    for part in _parts(node):
        yield from _scalars(part)


def _extent(scalar: YamlNode) -> tuple[Mark, Mark]:
    """The line that opens a block scalar can still hold a comment."""
    return (scalar.start[0] + 1, 0) if scalar.event.style in ("|", ">") else scalar.start, scalar.end


def _closings(text: str) -> dict[Mark, Mark]:
    """Where each `[` and `{` is closed, which may be on a line of its own."""
    run_index: Any = yaml
    opened: list[Any] = []
    closings: dict[Mark, Mark] = {}
    for event in run_index.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(event)
        elif isinstance(event, yaml.CollectionEndEvent) and (start := opened.pop()).flow_style:
            end: Any = event.end_mark
            closings[start.start_mark.line, start.start_mark.column] = end.line, end.column
    return closings


def _indented(value: Any, indent: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * indent, as_yaml(value))
