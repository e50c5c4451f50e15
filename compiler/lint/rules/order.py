"""Rules about the order of stages."""

from collections.abc import Iterator

from ...dependency_order import find_cycles, format_cycle
from ...diagnostics import Diagnostic
from ...resolve.flow import Flow
from ...resolve.outline import Outline
from ...resolve.spec import SpecValue
from ...text.suggestions import did_you_mean


def bad_needs(flow: Flow) -> Iterator[Diagnostic]:
    for outline in flow.outlines:
        for stage in outline.spec["stages"]:
            for need in stage["needs"]:
                yield from _unknown_stage(need, outline)
        if not outline.graph.order_unknown:
            continue  # A cycle would have put its stages there.
        for cycle in find_cycles(outline.needs):
            need = next(need for need in outline.stages[cycle[0]]["needs"] if need.value == cycle[1])
            message = f"`needs` goes round in a cycle: {format_cycle(cycle)}; drop one of these"
            yield need.error("cycle", message)


def bad_back_to(flow: Flow) -> Iterator[Diagnostic]:
    for outline in flow.outlines:
        yield from _unknown_stage(outline.spec["back_to"], outline)
        for name, stage in outline.stages.items():
            yield from _unknown_stage(stage["back_to"], outline)
            target = stage["back_to"].value
            if target in outline.stages and target != name and not outline.graph.may_follow(name, target):
                message = f"`{target}` does not come before `{name}`; name `{name}` or a stage that it needs"
                yield stage["back_to"].error("back-to", message)


def _unknown_stage(name: SpecValue, outline: Outline) -> Iterator[Diagnostic]:
    if name and name.value not in outline.stages and outline.complete:
        message = f"unknown stage `{name.value}`{did_you_mean(name.value, outline.stages)}"
        yield name.error("unknown-stage", message)
