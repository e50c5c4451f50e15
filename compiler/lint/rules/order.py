"""Rules about the order of stages."""

from collections.abc import Iterator

from ...dependency_order import find_cycles, format_cycle
from ...diagnostics import Diagnostic
from ...resolve.flow import Flow
from ...resolve.outline import Outline
from ...resolve.spec import SpecValue
from ...suggestions import did_you_mean


def needs(flow: Flow) -> Iterator[Diagnostic]:
    for outline in flow.outlines:
        for stage in outline.spec["stages"]:
            yield from (found for need in stage["needs"] for found in _unknown(need, outline))
        for cycle in find_cycles(outline.needs) if outline.graph.unsure else ():
            need = next(need for need in outline.stages[cycle[0]]["needs"] if need.value == cycle[1])
            yield need.error(
                "cycle", f"`needs` goes round in a cycle: {format_cycle(cycle)}; drop one of these"
            )


def back_to(flow: Flow) -> Iterator[Diagnostic]:
    for outline in flow.outlines:
        yield from _unknown(outline.spec["back_to"], outline)
        for name, stage in outline.stages.items():
            target = stage["back_to"]
            yield from _unknown(target, outline)
            if (
                target.value in outline.stages
                and target.value != name
                and not outline.graph.may_follow(name, target.value)
            ):
                message = (
                    f"`{target.value}` does not come before `{name}`; name `{name}` or a stage that it needs"
                )
                yield target.error("back-to", message)


def _unknown(name: SpecValue, outline: Outline) -> Iterator[Diagnostic]:
    if name and name.value not in outline.stages and outline.complete:
        yield name.error(
            "unknown-stage", f"unknown stage `{name.value}`{did_you_mean(name.value, outline.stages)}"
        )
