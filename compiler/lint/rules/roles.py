"""Rules about what roles are asked to do, and by which executor."""

from collections.abc import Iterator

from ...capabilities import unmet_requirement
from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow
from ...resolve.references import GATE_ROLE_KEYS
from ...resolve.spec import Spec, SpecValue
from ...resolve.team import TeamResolver


def critics(flow: Flow) -> Iterator[Diagnostic]:
    for name in _judges(flow):
        role = flow.resolver.role(name.value)
        if not role:
            continue
        handoff = flow.resolver.handoff(role.handoff)
        if role.function != "critic":
            message = f"`{role.name}` is a {role.function}; name a role whose `function` is critic"
            yield name.error("not-a-critic", message)
        elif handoff and "verdict" not in handoff.family:
            message = (
                f"`{role.name}` hands on `{handoff.name}`, which gives no verdict; let that extend `verdict`"
            )
            yield name.error("not-a-critic", message)


def own_executor(spec: Spec, catalog: Catalog) -> Iterator[Diagnostic]:
    if spec.root.entries_for(("tools", "executor")):
        yield from _beyond_executor(TeamResolver(catalog), spec.name)


def teams_executor(flow: Flow) -> Iterator[Diagnostic]:
    for name in roles_in(flow):
        yield from _beyond_executor(flow.resolver, name)


def roles_in(flow: Flow) -> list[str]:
    """Returns the roles that the stages, the gates and the team name."""
    names = [step.stage["role"].value for step in flow.steps.values() if step.stage["role"]]
    names += [judge.value for judge in _judges(flow)]
    if flow.resolver.team:
        names += [member.key for member in flow.resolver.team["members"]]
    return list(dict.fromkeys(names))


def _judges(flow: Flow) -> list[SpecValue]:
    """Returns each place that names a role to judge work: a stage's `plan_first`, or a gate."""
    judges: list[SpecValue] = []
    listed_gates: list[SpecValue] = []
    for outline in flow.outlines:
        for stage in outline.stages.values():
            judges += stage.entries_for(["plan_first"])
            listed_gates += stage["gates"]
    for gate in flow.catalog.gates(listed_gates + flow.final_gates):
        judges += gate.entries_for(GATE_ROLE_KEYS)
    return judges


def _beyond_executor(resolver: TeamResolver, name: str) -> Iterator[Diagnostic]:
    """Reports a role whose `tools` its executor cannot give or enforce."""
    role = resolver.role(name)
    if not role or role.tools is None:
        return
    teams_choice = resolver.team["executor"].value if resolver.team else None
    executor = resolver.executor(role.executor or teams_choice)
    if not executor:
        return
    if reason := unmet_requirement(role, executor):
        yield resolver.card(name)["tools"].error("executor-cannot", reason)
