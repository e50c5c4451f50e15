"""Edits YAML text in place, and keeps its comments and the lines that need not change.

There are two operations: `set_values` and `append_to_prompt`. Both work out `_Edit`s from the positions
that the loader records, apply them, and load the result again. They return None rather than a text that
does not hold the wanted values, which can happen when a value is shared through an anchor.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from ..plan import Json
from ..values import ValuePath, kind_of
from .dumper import as_yaml
from .loader import Mark, YamlError, YamlNode, load

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_ALIAS_VALUE = re.compile(r"\s*:\s*(\*[^\s,\]}]+)")
_ANCHOR = re.compile(r"&\S+\s+")


class _Edit(NamedTuple):
    """Replaces the characters from `start` up to `end` with `text`."""

    start: int
    end: int
    text: str


def read_values(text: str) -> Any:
    """Returns the values of a team's file, in the form that `set_values` takes."""
    root, _ = load(text)
    return _values(root) if root else {}


def set_values(text: str, wanted: Json) -> str | None:
    """Returns the text, changed so that `read_values` returns `wanted`."""
    try:
        if text.strip() and read_values(text) == wanted:
            return text
        if text and not text.endswith("\n"):
            text += "\n"
        file = _File(text)
        if file.root and wanted and _is_block(file.root, yaml.MappingStartEvent):
            edited = file.apply(_mapping_edits(file, file.root, wanted))
        else:
            edited = file.comment_lines(range(len(file.line_starts)), indent=0) + as_yaml(wanted)
        return edited if read_values(edited) == wanted else None
    except YamlError:
        return None


def append_to_prompt(text: str, at: ValuePath, prompt: str, lines: Sequence[str]) -> str | None:
    """Returns the text with `lines` added to the `prompt` of the mapping at `at`.

    `prompt` is the prompt so far, which the mapping either has or inherits.
    """
    file = _File(text)
    assert file.root
    newline = "\r\n" if "\r\n" in text else "\n"
    other_values = _without_prompt(file.root.value, at)
    fallback = None
    for edit in _prompt_edits(file, _node_at(file.root, at), prompt, lines):
        edited = file.apply([edit._replace(text=edit.text.replace("\n", newline))])
        try:
            root, errors = load(edited)
            if not root or errors or not _is_extended(_node_at(root, (*at, "prompt")).value, prompt, lines):
                continue
        except (YamlError, KeyError):
            continue
        if _without_prompt(root.value, at) == other_values:
            return edited
        # An alias of the prompt changes with it. That is accepted only if no other edit works.
        fallback = fallback or edited
    return fallback


class _File:
    """YAML text, and where its nodes, lines and comments are."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.root, _ = load(text)
        self.line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]

    def apply(self, edits: Iterable[_Edit]) -> str:
        unique = dict.fromkeys(edits)  # A node and its alias can ask for the same edit.
        in_order = sorted(unique, key=lambda edit: (edit.start, edit.end))
        text = self.text
        for edit in reversed(in_order):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text

    def offset(self, mark: Mark) -> int:
        line, column = mark
        if line >= len(self.line_starts):
            return len(self.text)
        return min(self.line_starts[line] + column, len(self.text))

    def end_of_line(self, offset: int) -> int:
        line_break = _LINE_BREAK.search(self.text, offset)
        return line_break.start() if line_break else len(self.text)

    def lines(self, first: int, stop: int) -> str:
        return self.text[self.offset((first, 0)) : self.offset((stop, 0))]

    def replace_lines(self, first: int, stop: int, text: str) -> _Edit:
        return _Edit(self.offset((first, 0)), self.offset((stop, 0)), text)

    def line_after(self, *nodes: YamlNode) -> int:
        """Returns the number of the line after the last line of these nodes."""
        stop = 0
        for node in nodes:
            line, column = self._closing_brackets.get(node.start, node.end)
            stop = max(stop, line + 1 if column else line, self.line_after(*_parts(node)))
        return stop

    def comment_lines(self, numbers: range, indent: int) -> str:
        """Returns the comments from these lines, each on a line of its own."""
        return "".join(f"{' ' * indent}{self.comments[line]}\n" for line in numbers if line in self.comments)

    @cached_property
    def comments(self) -> dict[int, str]:
        """The comments, by line. A `#` inside a value starts no comment."""
        value_spans = list(_scalar_spans(self.root)) if self.root else []
        comments: dict[int, str] = {}
        for number in range(len(self.line_starts)):
            line = self.lines(number, number + 1)
            for sign in re.finditer(r"(?<!\S)#", line):
                if not any(start <= (number, sign.start()) < end for start, end in value_spans):
                    comments.setdefault(number, line[sign.start() :].rstrip())
        return comments

    @cached_property
    def _closing_brackets(self) -> dict[Mark, Mark]:
        """Where each `[` and `{` is closed. The loader records only where it opens."""
        untyped_yaml: Any = yaml
        opened: list[Any] = []
        closings: dict[Mark, Mark] = {}
        for event in untyped_yaml.parse(self.text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append(event)
            elif isinstance(event, yaml.CollectionEndEvent):
                opening = opened.pop()
                end: Any = event.end_mark
                if opening.flow_style:
                    closings[opening.start_mark.line, opening.start_mark.column] = end.line, end.column
        return closings


def _mapping_edits(file: _File, mapping: YamlNode, wanted: Json) -> Iterator[_Edit]:
    for name, key in mapping.keys.items():
        yield from _entry_edits(file, key, mapping.children[name], wanted)
    # A new key goes after the existing key that precedes it in `wanted`, or else at the end.
    line = file.line_after(mapping)
    for name, value in wanted.items():
        if name in mapping.keys:
            line = file.line_after(mapping.keys[name], mapping.children[name])
        else:
            yield file.replace_lines(line, line, _dump({name: value}, indent=mapping.start[1]))


def _entry_edits(file: _File, key: YamlNode, old: YamlNode, wanted: Json) -> Iterator[_Edit]:
    name = str(key.written)
    first, indent = key.start
    stop = file.line_after(key, old)
    if name not in wanted:
        yield file.replace_lines(first, stop, file.comment_lines(range(first, stop), indent))
        return
    new = wanted[name]
    if new == _values(old):
        return
    if new and kind_of(new) == "object" and _is_block(old, yaml.MappingStartEvent):
        yield from _mapping_edits(file, old, new)
    elif new and kind_of(new) == "array" and _is_block(old, yaml.SequenceStartEvent):
        yield file.replace_lines(first + 1, stop, _list_text(file, old, new, first + 1))
    else:
        first_line, _, other_lines = _dump({name: new}, indent).partition("\n")
        if first in file.comments:
            first_line += f"  {file.comments[first]}"
        inner_comments = file.comment_lines(range(first + 1, stop), indent)
        yield file.replace_lines(first, stop, f"{inner_comments}{first_line}\n{other_lines}")


def _list_text(file: _File, sequence: YamlNode, wanted: list[Any], first: int) -> str:
    """Returns the lines of a changed list. An item that stays keeps its lines and the comments above it."""
    old_values: list[Any] = []
    old_lines: list[range] = []
    for item in sequence.children.values():
        stop = file.line_after(item)
        old_values.append(_values(item, as_written=True))
        old_lines.append(range(first, stop))
        first = stop
    indent = file.lines(sequence.start[0], sequence.start[0] + 1).find("-")
    items = ""
    for value in wanted:
        if value in old_values:
            index = old_values.index(value)
            del old_values[index]
            kept = old_lines.pop(index)
            items += file.lines(kept.start, kept.stop)
        else:
            # The extra `{}` makes the dumper write a block list. Its line is then cut off.
            items += _dump([value, {}], indent).removesuffix(f"{' ' * indent}- {{}}\n")
    comments_of_removed = "".join(file.comment_lines(removed, indent) for removed in old_lines)
    return comments_of_removed + items


def _prompt_edits(file: _File, mapping: YamlNode, prompt: str, lines: Sequence[str]) -> Iterator[_Edit]:
    """Yields the ways to extend a prompt, starting with the one that disturbs the file least."""
    added = "\n".join(lines)
    gap = "\n" if lines[0].startswith("- ") else "\n\n"
    whole = prompt.rstrip() + gap + added if prompt.strip() else added
    if "prompt" in mapping.keys:
        value = mapping.children["prompt"]
        if alias := _ALIAS_VALUE.match(file.text, file.offset(mapping.keys["prompt"].end)):
            start, end = alias.span(1)
        else:
            yield from _append_to_scalar(file, value, gap, added)
            start = file.offset(value.start)
            if anchor := _ANCHOR.match(file.text, start):
                start = anchor.end()
            end = len(file.text[: file.offset(value.end)].rstrip())
        if not mapping.event.flow_style:
            line_end = file.end_of_line(end)
            comment = file.text[end:line_end].rstrip()
            indent = mapping.keys["prompt"].start[1] + 2
            yield _Edit(start, line_end, f"|{comment}" + _indent_after_first(f"\n{whole}", indent))
        yield _Edit(start, end, _quoted(whole))
    yield from _add_prompt_key(file, mapping, whole)


def _append_to_scalar(file: _File, scalar: YamlNode, gap: str, added: str) -> Iterator[_Edit]:
    style = scalar.event.style
    start, end = file.offset(scalar.start), file.offset(scalar.end)
    body = [line for line in file.text[start:end].splitlines()[1:] if line.strip()]
    if style == '"':
        if scalar.value.endswith("\n"):
            gap = gap[1:]
        yield _Edit(end - 1, end - 1, _quoted(gap + added)[1:-1])
    elif style in ("|", ">") and body:
        indent = min(len(line) - len(line.lstrip(" ")) for line in body)
        text = gap + added
        if style == ">":
            text = re.sub("\n+", r"\g<0>\n", text)  # Folding turns a single line break into a space.
        line_end = file.end_of_line(len(file.text[:end].rstrip()))
        yield _Edit(line_end, line_end, _indent_after_first(text, indent))


def _add_prompt_key(file: _File, mapping: YamlNode, prompt: str) -> Iterator[_Edit]:
    first_key = file.offset(mapping.end)  # The `end` of a mapping is that of its opening.
    if mapping.event.flow_style:
        rest = file.text[first_key:]
        leading_space = rest.removesuffix(rest.lstrip()).replace("\r", "")
        trailing_space = "" if leading_space else " "
        yield _Edit(first_key, first_key, f'{leading_space}"prompt": {_quoted(prompt)},{trailing_space}')
        return
    indent = mapping.end[1]
    last_line_end = file.end_of_line(len(file.text.rstrip()))
    for value in ("|" + _indent_after_first(f"\n{prompt}", indent + 2), _quoted(prompt)):
        yield _Edit(last_line_end, last_line_end, f"\n{' ' * indent}prompt: {value}")
        yield _Edit(first_key, first_key, f"prompt: {value}\n{' ' * indent}")


def _is_extended(value: object, prompt: str, lines: Sequence[str]) -> bool:
    """Whether `value` is the prompt followed by the lines, ignoring blank lines and indentation."""
    start = prompt.rstrip()
    if not (isinstance(value, str) and value.startswith(start)):
        return False
    added = [line.strip() for line in value.removeprefix(start).split("\n") if line.strip()]
    return added == list(lines)


def _without_prompt(data: Any, at: ValuePath) -> Any:
    if at:
        return data | {at[0]: _without_prompt(data[at[0]], at[1:])}
    return {key: value for key, value in data.items() if key != "prompt"}


def _values(node: YamlNode, *, as_written: bool = False) -> Any:
    """A team's lists and `env` hold strings, so `3.10` there is returned as written, not as 3.1."""
    if isinstance(node.event, yaml.SequenceStartEvent):
        return [_values(item, as_written=True) for item in node.children.values()]
    if isinstance(node.event, yaml.MappingStartEvent):
        mapping: dict[str | int, Any] = {}
        for name, child in node.children.items():
            if name == "env" and kind_of(child.value) == "object":
                mapping[name] = {key: _values(part, as_written=True) for key, part in child.children.items()}
            else:
                mapping[name] = _values(child)
        return mapping
    if as_written and kind_of(node.value) in ("number", "boolean"):
        return node.written
    return node.value


def _node_at(node: YamlNode, at: ValuePath) -> YamlNode:
    for step in at:
        node = node.children[step]
    return node


def _is_block(node: YamlNode, event_type: type) -> bool:
    return isinstance(node.event, event_type) and not getattr(node.event, "flow_style", False)


def _parts(node: YamlNode) -> list[YamlNode]:
    return [*node.keys.values(), *node.children.values()]


def _scalar_spans(node: YamlNode) -> Iterator[tuple[Mark, Mark]]:
    if node.written is None:
        for part in _parts(node):
            yield from _scalar_spans(part)
    elif node.event.style in ("|", ">"):
        yield (node.start[0] + 1, 0), node.end  # The line that opens a block scalar can hold a comment.
    else:
        yield node.start, node.end


def _dump(value: Any, indent: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * indent, as_yaml(value))


def _indent_after_first(text: str, indent: int) -> str:
    return re.sub(r"\n(?=.)", "\n" + " " * indent, text)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
