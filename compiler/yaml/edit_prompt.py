"""Adds lines to a `prompt` in YAML text, and leaves the rest as it was written."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..values import ValuePath
from .loader import Mark, YamlError, YamlNode, load

Edit = tuple[int, int, str]
"""A span of the text, and what takes its place."""

_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_ALIAS = re.compile(r"\s*:\s*(\*[^\s,\]}]+)")


def with_lines(text: str, at: ValuePath, prompt: str, lines: Sequence[str]) -> str | None:
    """The mapping at `at` gets `prompt`, which it has or inherits, followed by the lines.

    Each way of writing that is read back, from the gentlest on. None if none gives the right value.
    """
    card = _Card(text, at)
    fitting: list[tuple[str, Any]] = []
    for start, end, new in card.edits(prompt, lines):
        edited = text[:start] + new.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[end:]
        with suppress(YamlError, KeyError):
            root, faults = load(edited)
            if root and not faults and _says(_below(root, at).children["prompt"].value, prompt, lines):
                fitting.append((edited, _without_prompt(root.value, at)))
    # Where an alias repeats the prompt, it cannot but change too.
    rest = _without_prompt(card.root.value, at)
    return min(fitting, key=lambda it: it[1] != rest)[0] if fitting else None


class _Card:
    def __init__(self, text: str, at: ValuePath) -> None:
        root, _ = load(text)
        assert root
        self.text, self.root, self.mapping = text, root, _below(root, at)
        self._line_starts = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
        self._first_key = self._offset(self.mapping.end) if self.mapping.event.flow_style else None

    def edits(self, prompt: str, lines: Sequence[str]) -> Iterator[Edit]:
        added = "\n".join(lines)
        gap = "\n" if lines[0].startswith("- ") else "\n\n"
        whole = prompt.rstrip() + gap + added if prompt.strip() else added
        if "prompt" in self.mapping.keys:
            key, value = self.mapping.keys["prompt"], self.mapping.children["prompt"]
            if alias := _ALIAS.match(self.text, self._offset(key.end)):
                yield from self._replaced(key, *alias.span(1), whole)
            else:
                start, end = self._offset(value.start), self._offset(value.end)
                yield from self._appended(value, start, end, gap, added)
                anchor = re.compile(r"(&\S+\s+)?").match(self.text, start)
                end = len(self.text[:end].rstrip())
                yield from self._replaced(key, anchor.end() if anchor else start, end, whole)
        yield from self._as_new_key(whole)

    def _appended(self, value: YamlNode, start: int, end: int, gap: str, added: str) -> Iterator[Edit]:
        style = value.event.style
        body = [line for line in self.text[start:end].splitlines()[1:] if line.strip()]
        if style == '"':
            ending = gap[1:] if value.value.endswith("\n") else gap
            yield end - 1, end - 1, _quoted(ending + added)[1:-1]
        elif style in ("|", ">") and body:
            indent = min(len(line) - len(line.lstrip(" ")) for line in body)
            # Folding turns a lone line break into a space.
            more = re.sub("\n+", r"\g<0>\n", gap + added) if style == ">" else gap + added
            last = self._line_end(len(self.text[:end].rstrip()))
            yield last, last, _indented(more, indent)

    def _replaced(self, key: YamlNode, start: int, end: int, whole: str) -> Iterator[Edit]:
        if self._first_key is None:
            last = self._line_end(end)
            comment = self.text[end:last].rstrip()
            yield start, last, f"|{comment}" + _indented(f"\n{whole}", key.start[1] + 2)
        yield start, end, _quoted(whole)

    def _as_new_key(self, whole: str) -> Iterator[Edit]:
        if self._first_key is not None:
            space = re.compile(r"\s*").match(self.text, self._first_key)
            lead = space[0].replace("\r", "") if space else ""
            yield self._first_key, self._first_key, f'{lead}"prompt": {_quoted(whole)},' + " " * (not lead)
            return
        first, indent = self._offset(self.mapping.end), self.mapping.end[1]
        last = self._line_end(len(self.text.rstrip()))
        for value in ("|" + _indented(f"\n{whole}", indent + 2), _quoted(whole)):
            yield last, last, f"\n{' ' * indent}prompt: {value}"
            yield first, first, f"prompt: {value}\n{' ' * indent}"

    def _offset(self, mark: Mark) -> int:
        return min(self._line_starts[min(mark[0], len(self._line_starts) - 1)] + mark[1], len(self.text))

    def _line_end(self, offset: int) -> int:
        found = _BREAK.search(self.text, offset)
        return found.start() if found else len(self.text)


def _below(node: YamlNode, at: ValuePath) -> YamlNode:
    for step in at:
        node = node.children[step]
    return node


def _says(value: object, prompt: str, lines: Sequence[str]) -> bool:
    start = prompt.rstrip() if prompt.strip() else ""
    if not (isinstance(value, str) and value.startswith(start)):
        return False
    return [line.strip() for line in value[len(start) :].split("\n") if line.strip()] == list(lines)


def _without_prompt(data: Any, at: ValuePath) -> Any:
    if at:
        return data | {at[0]: _without_prompt(data[at[0]], at[1:])}
    return {key: value for key, value in data.items() if key != "prompt"}


def _indented(text: str, indent: int) -> str:
    return re.sub(r"\n(?=.)", "\n" + " " * indent, text)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
