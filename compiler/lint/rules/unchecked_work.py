"""Warnings about work that no gate or person checks before it takes effect."""

from collections.abc import Iterable, Iterator

from ...diagnostics import Diagnostic
from ...plan import GATE_CLASSES, Role
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow, FlowStage
from ...resolve.spec import Spec, SpecValue
from ...schema import spec_format
from ...text.suggestions import list_choices
from .roles import roles_in


def ungated_writers(flow: Flow) -> Iterator[Diagnostic]:
    if flow.final_gates or flow.graph.order_unknown:
        return
    if any(outline.spec["gates"].has_error for outline in flow.outlines):
        return
    checked = 0
    for step in flow.steps.values():
        gates, role = step.stage["gates"], step.role
        if gates.value or gates.has_error or (role and role.function == "critic"):
            checked |= flow.graph.earlier[step.id] | flow.graph.bit[step.id]
    for step in flow.steps.values():
        if step.writes and not checked & flow.graph.bit[step.id]:
            message = (
                f"nothing checks what `{step.id}` writes; add `gates: [tests]` to it or to the blueprint"
            )
            yield step.stage["id"].warning("ungated-writer", message)


def unmeasured_acceptance(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    acceptance = spec["acceptance"]
    opinions = [gate for gate in catalog.gates(acceptance) if _is_opinion(gate)]
    if opinions and len(opinions) == len(acceptance.value):
        message = "acceptance rests on opinions alone; add a gate that measures, such as `tests`"
        yield acceptance.warning("unmeasured-acceptance", message, on_key=True)


def _is_opinion(gate: SpecValue) -> bool:
    return any(kind.IS_OPINION and gate.entries_for(kind.MADE_BY) for kind in GATE_CLASSES.values())


def late_approvals(flow: Flow) -> Iterator[Diagnostic]:
    """Warns of an approval that is asked only after a `once` stage has acted without one."""
    graph = flow.graph
    unapproved = graph.bits(step.id for step in _unapproved_actions(flow))
    if not unapproved:
        return
    for step in flow.steps.values():
        finished = graph.earlier[step.id] | graph.bit[step.id]
        yield from _warn_of_approvals(flow, step.stage["gates"], unapproved & finished)
    yield from _warn_of_approvals(flow, flow.final_gates, unapproved)


def _warn_of_approvals(flow: Flow, gates: Iterable[SpecValue], acted: int) -> Iterator[Diagnostic]:
    """`acted` is the set of unapproved stages that have run before these gates."""
    if not acted:
        return
    action = next(flow.graph.members(acted))
    for gate in _approvals(flow, gates):
        message = f"`{action}` has acted before this is asked; put the approval on a stage that it needs"
        yield gate.warning("late-approval", message)


def unattended_tools(flow: Flow) -> Iterator[Diagnostic]:
    team = flow.resolver.team
    if not team or team["autonomy"].value != "autonomous":
        return
    risks = [f"`{step.id}` acts on the outside world" for step in _unapproved_actions(flow)]
    for name in roles_in(flow):
        role = flow.resolver.role(name)
        tools = _risky_tools(flow, role) if role else []
        if tools:
            risks.append(f"`{name}` is given {' and '.join(tools)}")
    if risks:
        listed = list_choices(risks, most=4)
        message = f"nobody is asked, and {listed}; use `approve`, or `notify` if someone watches"
        yield team["autonomy"].warning("unattended-tools", message)


def _risky_tools(flow: Flow, role: Role) -> list[str]:
    """Returns the tool sets that write or reach outside. A built-in role may write and use a shell."""
    if not role.tools:
        return []
    built_in = spec_format.schema("tool")["properties"]["built_in"]
    risky = set(built_in["x-outside"])
    if flow.resolver.card(role.name)["tools"].spec.built_in:
        risky.remove("bash")
    elif role.access == "write":
        risky.update(built_in["x-write"])
    tool_sets = filter(None, map(flow.resolver.tool, role.tools))
    return [tools.name for tools in tool_sets if not tools.built_in or risky.intersection(tools.built_in)]


def _unapproved_actions(flow: Flow) -> list[FlowStage]:
    """Returns the `once` stages that come after no approval."""
    actions = [
        step
        for step in flow.steps.values()
        if step.stage["once"].value and step.id not in flow.graph.order_unknown
    ]
    if not actions:
        return []
    asking = flow.graph.bits(step.id for step in flow.steps.values() if _approvals(flow, step.stage["gates"]))
    return [step for step in actions if not flow.graph.earlier[step.id] & asking]


def _approvals(flow: Flow, listed: Iterable[SpecValue]) -> list[SpecValue]:
    return [entry for entry in listed if any(gate["approval"] for gate in flow.catalog.gates([entry]))]
