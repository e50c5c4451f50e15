"""Warnings about work that nothing and nobody checks in time."""

from collections.abc import Iterable, Iterator

from ...diagnostics import Diagnostic
from ...plan import Role
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow, FlowStage
from ...resolve.spec import Spec, SpecValue
from ...schema import spec_format
from ...suggestions import one_of
from .roles import roles_in


def ungated_writers(flow: Flow) -> Iterator[Diagnostic]:
    if flow.final_gates or flow.graph.unsure or any(it.spec["gates"].has_error for it in flow.outlines):
        return
    checked = 0
    for step in flow.steps.values():
        gates, role = step.stage["gates"], step.role
        if gates.value or gates.has_error or (role and role.function == "critic"):
            checked |= flow.graph.earlier[step.id] | flow.graph.bit[step.id]
    unchecked = (step for step in flow.steps.values() if not checked & flow.graph.bit[step.id])
    for step in (step for step in unchecked if step.writes):
        message = f"nothing checks what `{step.id}` writes; add `gates: [tests]` to it or to the blueprint"
        yield step.stage["id"].warning("ungated-writer", message)


def unmeasured_acceptance(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    acceptance = spec["acceptance"]
    opinions = [gate for gate in catalog.gates(acceptance) if gate["critic"] or gate["approval"]]
    if opinions and len(opinions) == len(acceptance.value):
        message = "acceptance rests on opinions alone; add a gate that measures, such as `tests`"
        yield acceptance.warning("unmeasured-acceptance", message, on_key=True)


def late_approvals(flow: Flow) -> Iterator[Diagnostic]:
    graph = flow.graph
    unasked = graph.bits(step.id for step in _unapproved_actions(flow))
    places = [
        (step.stage["gates"], graph.earlier[step.id] | graph.bit[step.id]) for step in flow.steps.values()
    ]
    for gates, done in [*places, (flow.final_gates, unasked)] if unasked else ():
        for gate in _approvals(flow, gates) if done & unasked else ():
            action = next(graph.members(done & unasked))
            message = f"`{action}` has acted before this is asked; put the approval on a stage that it needs"
            yield gate.warning("late-approval", message)


def unattended_tools(flow: Flow) -> Iterator[Diagnostic]:
    team = flow.resolver.team
    if not team or team["autonomy"].value != "autonomous":
        return
    risks = [f"`{step.id}` acts on the outside world" for step in _unapproved_actions(flow)]
    for role in filter(None, map(flow.resolver.role, roles_in(flow))):
        if able := _risky_tools(flow, role):
            risks.append(f"`{role.name}` is given {' and '.join(able)}")
    if risks:
        message = (
            f"nobody is asked, and {one_of(risks, most=4)}; use `approve`, or `notify` if someone watches"
        )
        yield team["autonomy"].warning("unattended-tools", message)


def _risky_tools(flow: Flow, role: Role) -> list[str]:
    """Those that write or reach outside. A built-in role may write and use a shell without a warning."""
    if not role.tools:
        return []
    built_in = spec_format.schema("tool")["properties"]["built_in"]
    risky = set(built_in["x-outside"])
    if flow.resolver.card(role.name)["tools"].spec.built_in:
        risky.remove("bash")
    elif role.access == "write":
        risky.update(built_in["x-write"])
    sets = filter(None, map(flow.resolver.tool, role.tools))
    return [each.name for each in sets if not each.built_in or risky.intersection(each.built_in)]


def _unapproved_actions(flow: Flow) -> list[FlowStage]:
    actions = [
        step for step in flow.steps.values() if step.stage["once"].value and step.id not in flow.graph.unsure
    ]
    if not actions:
        return []
    asking = flow.graph.bits(step.id for step in flow.steps.values() if _approvals(flow, step.stage["gates"]))
    return [step for step in actions if not flow.graph.earlier[step.id] & asking]


def _approvals(flow: Flow, listed: Iterable[SpecValue]) -> list[SpecValue]:
    return [entry for entry in listed if any(gate["approval"] for gate in flow.catalog.gates([entry]))]
