"""Draws a preview as Mermaid or Graphviz DOT. Nodes have numbers as ids, so names appear only in labels."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from .formatting import first_line
from .page import visible
from .preview_data import Preview, StageOutline

_END = "final"


class Edge(Struct, frozen=True):
    source: str
    target: str
    on_failure: bool = False


def mermaid(preview: Preview) -> str:
    lines = ["flowchart TD"]
    for node, label in _nodes(preview):
        text = "<br/>".join(map(_escape_mermaid, label))
        lines.append(f'  {node}["{text}"]')
    for edge in _edges(preview):
        arrow = "-. on failure .->" if edge.on_failure else "-->"
        lines.append(f"  {edge.source} {arrow} {edge.target}")
    return "\n".join(lines) + "\n"


def dot(preview: Preview) -> str:
    lines = [f"digraph {_quote_dot([preview.blueprint])} {{", "  node [shape=box, style=rounded];"]
    for node, label in _nodes(preview):
        lines.append(f"  {node} [label={_quote_dot(label)}];")
    for edge in _edges(preview):
        style = ' [label="on failure", style=dashed, constraint=false]' if edge.on_failure else ""
        lines.append(f"  {edge.source} -> {edge.target}{style};")
    lines.append("}")
    return "\n".join(lines) + "\n"


DIAGRAMS: dict[str, Callable[[Preview], str]] = {"mermaid": mermaid, "dot": dot}


def _nodes(preview: Preview) -> Iterator[tuple[str, list[str]]]:
    """Yields the id of each node, and the lines of its label."""
    for number, stage in enumerate(preview.stages):
        yield f"s{number}", _label(stage)
    gates = [f"gate {_shorten(gate.name)}" for gate in preview.gates]
    yield _END, ["final tree", *gates]


def _label(stage: StageOutline) -> list[str]:
    details = [stage.role or f"$ {stage.run}"]
    if stage.for_each:
        details.append(f"for each of {stage.for_each}")
    if stage.when:
        details.append(f"when {stage.when}")
    for gate in stage.gates:
        details.append(f"gate {gate}")
    return [stage.id, *map(_shorten, details)]


def _edges(preview: Preview) -> Iterator[Edge]:
    nodes = {stage.id: f"s{number}" for number, stage in enumerate(preview.stages)}
    needed: set[str] = set()
    for stage in preview.stages:
        needed.update(stage.needs)
        for need in stage.needs:
            yield Edge(nodes[need], nodes[stage.id])
    for stage in preview.stages:
        if stage.id not in needed:
            yield Edge(nodes[stage.id], _END)
    for stage in preview.stages:
        for target in stage.back_to:
            yield Edge(nodes[stage.id], nodes[target], on_failure=True)
    for target in preview.back_to:
        yield Edge(_END, nodes[target], on_failure=True)


def _shorten(text: str) -> str:
    return visible(first_line(text, 60))


def _escape_mermaid(text: str) -> str:
    def as_entities(match: re.Match[str]) -> str:
        return "".join(f"#{ord(character)};" for character in match[0])

    return re.sub(r"[^\w .,/?=+-]|_{2,}", as_entities, text)


def _quote_dot(lines: Sequence[str]) -> str:
    """Graphviz reads HTML entities in a label, as well as backslashes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(visible(line).translate(escapes) for line in lines) + '"'
