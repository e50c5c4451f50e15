"""A loaded YAML file, which turns the path of a value into a diagnostic with a line and a column."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from .. import sources
from ..diagnostics import Diagnostic, Severity, Violation, excerpt
from ..text.secrets import masked, secret_spans
from ..values import ValuePath
from . import loader
from .loader import Mark, YamlError, YamlNode

MAX_LINES = 200_000
_FORBIDDEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_YAML_BREAK = re.compile("[\n\x85\u2028\u2029]")
_ANCHOR = re.compile(r"(&\S+\s+)?")
_WORD = re.compile(r"""[\w-]+|"[^"\n]*"|'[^'\n]*'|.?""")
_VISIBLE = {
    '"': r"\\[ntrvfNLP_\s]|(\\x..|\\u....|\\U........|\\.|\S)",
    "'": r"(''|\S)",
}
"""A pattern for each style of quotes. Group 1 matches the source of one character that is not white space."""


class Document:
    def __init__(self, source: sources.Source) -> None:
        self.path = source.path
        self.text = ""
        self.root: YamlNode | None = None
        self.readable = False
        """False if the file could not be loaded at all."""
        self._visible_offsets: dict[YamlNode, list[int]] = {}
        try:
            self._decode(source)
            self.root, errors = loader.load(self.text)
            self.readable = True
        except YamlError as error:
            errors = [error]
        self.errors = [
            self.diagnose_text(self._offset(error.mark), error.rule, error.message) for error in errors
        ]
        """The errors in the YAML itself."""
        self.garbled: set[ValuePath] = set()
        """The paths of the values that those errors leave meaningless."""
        if garbled_nodes := {error.garbled for error in errors if error.garbled}:
            self.garbled = {at for at, node in self._walk(self.root, ()) if node in garbled_nodes}

    def _decode(self, source: sources.Source) -> None:
        if source.error:
            raise YamlError("unreadable", f"the file cannot be read: {source.error}", (0, 0))
        if len(source.content) > sources.MAX_BYTES:
            raise YamlError("too-big", f"the file is over {sources.MAX_BYTES >> 20} MB; split it up", (0, 0))
        try:
            self.text = sources.decode(source.content)
        except UnicodeError:
            self.text = source.content.decode(errors="replace")
            first_bad = self.text.find("\ufffd")
            raise self._unreadable(first_bad, "this is not UTF-8; save the file as UTF-8") from None
        if self.text.count("\n") > MAX_LINES:
            self.text = ""
            raise YamlError("too-big", f"the file has more than {MAX_LINES:,} lines; split it up", (0, 0))
        if found := _FORBIDDEN.search(self.text):
            raise self._unreadable(found.start(), f"YAML cannot hold the character {found[0]!a}; remove it")

    def _unreadable(self, offset: int, message: str) -> YamlError:
        return YamlError("unreadable", message, (0, max(offset, 0)))

    @property
    def data(self) -> Any:
        return self.root.value if self.root else {}

    def written(self, at: ValuePath) -> str | None:
        """Returns the source text of the scalar at this path, such as `3.10`."""
        node = self._find_node(at, on_key=False)
        return node.written if node else None

    def locate(self, violation: Violation) -> Diagnostic:
        return self.diagnose(violation.at, violation.rule, violation.message, on_key=violation.on_key)

    def diagnose(
        self,
        at: ValuePath,
        rule: str,
        message: str,
        severity: Severity = "error",
        *,
        offset: int | None = None,
        on_key: bool = False,
    ) -> Diagnostic:
        """Returns a diagnostic at a value, at its key, or at an offset into a string."""
        node = self._find_node(at, on_key=on_key)
        if node is None:
            return self.diagnose_text(0, rule, message, severity)
        if offset is not None:
            return self.diagnose_text(self._offset_in_scalar(node, offset), rule, message, severity)
        start = self._offset(node.start)
        return self.diagnose_text(start, rule, message, severity, end=self._offset(node.end))

    def diagnose_text(
        self, offset: int, rule: str, message: str, severity: Severity = "error", *, end: int = 0
    ) -> Diagnostic:
        """Returns a diagnostic at an offset into the file. It underlines up to `end`, or else one word."""
        line = bisect_right(self._line_starts, offset)
        start, stop = self._line_starts[line - 1], self._line_starts[line] - 1
        word = _WORD.match(self.text, offset)
        if word and end <= offset:
            end = word.end()
        first, last = excerpt(start, stop, offset)
        return Diagnostic(
            file=self.path,
            line=line,
            column=offset - start + 1,
            length=max(1, min(end, stop) - offset),
            rule=rule,
            severity=severity,
            message=self._without_secrets(message),
            source=self._masked_text[first:last],
            source_column=first - start + 1,
        )

    @cached_property
    def ends_of_bare_text(self) -> set[int]:
        """The offset after each string that has no quotes."""
        ends: set[int] = set()
        for _, node in self._walk(self.root, ()):
            if isinstance(node.value, str) and not node.event.style:
                ends.add(self._offset(node.end))
        return ends

    def line(self, number: int) -> str:
        return self.text[self._line_starts[number - 1] : self._line_starts[number]]

    def _walk(self, node: YamlNode | None, at: ValuePath) -> Iterator[tuple[ValuePath, YamlNode]]:
        if node:
            yield at, node
            for key, child in node.children.items():
                yield from self._walk(child, (*at, key))

    def _find_node(self, at: ValuePath, *, on_key: bool) -> YamlNode | None:
        """Returns the node at a path or its key. For a path that is absent, returns the nearest ancestor."""
        node, key = self.root, None
        for step in at:
            if node is None or step not in node.children:
                return node
            node, key = node.children[step], node.keys.get(step)
        # An empty value has no text to point at, so its key is used instead.
        is_empty = node is not None and node.written == "" and node.value is None
        if key and (on_key or is_empty):
            return key
        return node

    def _offset_in_scalar(self, node: YamlNode, offset: int) -> int:
        """Converts an offset into a string's value to an offset into the file.

        Folding and indentation change only white space, so the nth visible character stays the nth.
        """
        if node not in self._visible_offsets:
            self._visible_offsets[node] = self._find_visible_characters(node)
        offsets = self._visible_offsets[node]
        if not offsets:
            return self._offset(node.start)
        text_before = (node.written or "")[:offset]
        visible_before = len("".join(text_before.split()))
        return offsets[min(visible_before, len(offsets) - 1)]

    def _find_visible_characters(self, node: YamlNode) -> list[int]:
        start, end = self._offset(node.start), self._offset(node.end)
        if anchor := _ANCHOR.match(self.text, start):
            start = anchor.end()
        style = getattr(node.event, "style", None) or ""
        if style in ("|", ">"):
            start = self.text.find("\n", start) + 1
        else:
            start += len(style)  # This skips an opening quote.
        pattern = re.compile(_VISIBLE.get(style, r"(\S)"))
        return [match.start() for match in pattern.finditer(self.text, start, end) if match[1]]

    def _offset(self, mark: Mark) -> int:
        line, column = mark
        line = min(line, len(self._yaml_line_starts) - 1)
        return min(self._yaml_line_starts[line] + column, len(self.text))

    @cached_property
    def _yaml_line_starts(self) -> list[int]:
        """libyaml also breaks lines at three Unicode characters, which editors do not."""
        return [0, *(match.end() for match in _YAML_BREAK.finditer(self.text))]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text)), len(self.text) + 1]

    def _without_secrets(self, message: str) -> str:
        """Masks by the first characters of each secret, since a message may quote only part of a value."""
        for start, _ in self.secrets:
            message = re.sub(rf"{re.escape(self.text[start : start + 8])}[^\s\"'`]*", "****", message)
        return message

    @cached_property
    def secrets(self) -> list[tuple[int, int]]:
        """The start and end offset of each secret in the file."""
        return list(secret_spans(self.text))

    @cached_property
    def _masked_text(self) -> str:
        return masked(self.text, self.secrets)
