"""A YAML file, able to say at which line and column each of its values stands."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from .. import sources
from ..diagnostics import Diagnostic, Severity, Violation, excerpt
from ..secrets import masked, secret_spans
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
"""By quote: group 1 is one character of the value that is not white space."""


class Document:
    def __init__(self, source: sources.Source) -> None:
        self.path = source.path
        self.text = ""
        self.root: YamlNode | None = None
        self.readable = False
        self._visible: dict[YamlNode, list[int]] = {}
        try:
            self._decode(source)
            self.root, faults = loader.load(self.text)
            self.readable = True
        except YamlError as fault:
            faults = [fault]
        self.faults = [self.diagnose_text(self._offset(it.mark), it.rule, it.message) for it in faults]
        nodes = {it.spoils for it in faults if it.spoils}
        self.spoilt = (
            {at for at, node in self._nodes(self.root, ()) if node in nodes} if nodes else set[ValuePath]()
        )
        """The values that mean nothing, because of one of `faults`."""

    def _decode(self, source: sources.Source) -> None:
        if source.error:
            raise YamlError("unreadable", f"the file cannot be read: {source.error}", (0, 0))
        if len(source.content) > sources.MAX_BYTES:
            raise YamlError("too-big", f"the file is over {sources.MAX_BYTES >> 20} MB; split it up", (0, 0))
        try:
            self.text = sources.decode(source.content)
        except UnicodeError:
            self.text = source.content.decode(errors="replace")
            raise self._bad_text(
                self.text.find("\ufffd"), "this is not UTF-8; save the file as UTF-8"
            ) from None
        if self.text.count("\n") > MAX_LINES:
            self.text = ""
            raise YamlError("too-big", f"the file has more than {MAX_LINES:,} lines; split it up", (0, 0))
        if found := _FORBIDDEN.search(self.text):
            raise self._bad_text(found.start(), f"YAML cannot hold the character {found[0]!a}; remove it")

    def _bad_text(self, offset: int, message: str) -> YamlError:
        return YamlError("unreadable", message, (0, max(offset, 0)))

    @property
    def data(self) -> Any:
        return self.root.value if self.root else {}

    def written(self, at: ValuePath) -> str | None:
        node = self._node(at, on_key=False)
        return node and node.written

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
        """A finding at a value, at its key, or at an offset into a string."""
        node = self._node(at, on_key=on_key)
        if node is None:
            return self.diagnose_text(0, rule, message, severity)
        if offset is not None:
            return self.diagnose_text(self._inside(node, offset), rule, message, severity)
        start = self._offset(node.start)
        return self.diagnose_text(start, rule, message, severity, end=self._offset(node.end))

    def diagnose_text(
        self, offset: int, rule: str, message: str, severity: Severity = "error", *, end: int = 0
    ) -> Diagnostic:
        """A finding at an offset into the file. It covers a word, unless `end` says more."""
        line = bisect_right(self._lines, offset)
        start, stop = self._lines[line - 1], self._lines[line] - 1
        if end <= offset and (word := _WORD.match(self.text, offset)):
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
            source=self._masked[first:last],
            source_column=first - start + 1,
        )

    @cached_property
    def ends_of_bare_text(self) -> set[int]:
        """The offset after each string that has no quotes."""
        nodes = (node for _, node in self._nodes(self.root, ()))
        return {self._offset(it.end) for it in nodes if isinstance(it.value, str) and not it.event.style}

    def line(self, number: int) -> str:
        return self.text[self._lines[number - 1] : self._lines[number]]

    def _nodes(self, node: YamlNode | None, at: ValuePath) -> Iterator[tuple[ValuePath, YamlNode]]:
        if node:
            yield at, node
            for key, child in node.children.items():
                yield from self._nodes(child, (*at, key))

    def _node(self, at: ValuePath, *, on_key: bool) -> YamlNode | None:
        """The nearest that is there. An empty value has no place of its own, so its key stands for it."""
        node, key = self.root, None
        for step in at:
            if node is None or step not in node.children:
                return node
            node, key = node.children[step], node.keys.get(step)
        return key if key and node and (on_key or (node.written == "" and node.value is None)) else node

    def _inside(self, node: YamlNode, offset: int) -> int:
        """Folding and indentation change only white space, so the nth visible character stays the nth."""
        if node not in self._visible:
            self._visible[node] = self._visible_characters(node)
        places, before = self._visible[node], len("".join((node.written or "")[:offset].split()))
        return places[min(before, len(places) - 1)] if places else self._offset(node.start)

    def _visible_characters(self, node: YamlNode) -> list[int]:
        start, end = self._offset(node.start), self._offset(node.end)
        anchor, style = _ANCHOR.match(self.text, start), getattr(node.event, "style", None) or ""
        start = anchor.end() if anchor else start
        start = self.text.find("\n", start) + 1 if style in ("|", ">") else start + len(style)
        found = re.compile(_VISIBLE.get(style, r"(\S)")).finditer(self.text, start, end)
        return [match.start() for match in found if match[1]]

    def _offset(self, mark: Mark) -> int:
        line, column = mark
        return min(self._yaml_lines[min(line, len(self._yaml_lines) - 1)] + column, len(self.text))

    @cached_property
    def _yaml_lines(self) -> list[int]:
        return [0, *(match.end() for match in _YAML_BREAK.finditer(self.text))]

    @cached_property
    def _lines(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text)), len(self.text) + 1]

    def _without_secrets(self, message: str) -> str:
        """A message may quote a value whole or cut short, and without the key that gives it away."""
        for start, _ in self.secrets:
            message = re.sub(rf"{re.escape(self.text[start : start + 8])}[^\s\"'`]*", "****", message)
        return message

    @cached_property
    def secrets(self) -> list[tuple[int, int]]:
        """Where each starts and ends."""
        return list(secret_spans(self.text))

    @cached_property
    def _masked(self) -> str:
        return masked(self.text, self.secrets)
