"""The preview as Mermaid and as Graphviz DOT. Nodes are numbered, so names appear only as escaped labels."""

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
    nodes = (f'  {node}["{"<br/>".join(map(_for_mermaid, label))}"]' for node, label in _nodes(preview))
    arrows = {False: "-->", True: "-. on failure .->"}
    edges = (f"  {edge.source} {arrows[edge.on_failure]} {edge.target}" for edge in _edges(preview))
    return "\n".join(["flowchart TD", *nodes, *edges, ""])


def dot(preview: Preview) -> str:
    nodes = (f"  {node} [label={_for_dot(label)}];" for node, label in _nodes(preview))
    styles = {False: "", True: ' [label="on failure", style=dashed, constraint=false]'}
    edges = (f"  {edge.source} -> {edge.target}{styles[edge.on_failure]};" for edge in _edges(preview))
    opening = [f"digraph {_for_dot([preview.blueprint])} {{", "  node [shape=box, style=rounded];"]
    return "\n".join([*opening, *nodes, *edges, "}", ""])


DIAGRAMS: dict[str, Callable[[Preview], str]] = {"mermaid": mermaid, "dot": dot}


def _nodes(preview: Preview) -> Iterator[tuple[str, list[str]]]:
    for number, stage in enumerate(preview.stages):
        yield f"s{number}", _label(stage)
    yield _END, ["final tree", *(f"gate {_brief(gate.name)}" for gate in preview.gates)]


def _label(stage: StageOutline) -> list[str]:
    details = [
        stage.role or f"$ {stage.run}",
        stage.for_each and f"for each of {stage.for_each}",
        stage.when and f"when {stage.when}",
        *(f"gate {gate}" for gate in stage.gates),
    ]
    return [stage.id, *(_brief(it) for it in details if it)]


def _edges(preview: Preview) -> Iterator[Edge]:
    node = {stage.id: f"s{number}" for number, stage in enumerate(preview.stages)}
    needed = {id for stage in preview.stages for id in stage.needs}
    for stage in preview.stages:
        yield from (Edge(node[id], node[stage.id]) for id in stage.needs)
    yield from (Edge(node[id], _END) for id in node if id not in needed)
    for stage in preview.stages:
        yield from (Edge(node[stage.id], node[id], on_failure=True) for id in stage.back_to)
    yield from (Edge(_END, node[id], on_failure=True) for id in preview.back_to)


def _brief(text: str) -> str:
    return visible(first_line(text, 60))


def _for_mermaid(text: str) -> str:
    return re.sub(r"[^\w .,/?=+-]|_{2,}", lambda found: "".join(f"#{ord(it)};" for it in found[0]), text)


def _for_dot(lines: Sequence[str]) -> str:
    """Graphviz reads HTML entities in a label, as well as backslashes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(visible(line).translate(escapes) for line in lines) + '"'
