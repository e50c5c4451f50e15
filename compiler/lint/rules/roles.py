"""Rules about what roles are asked to do, and by which executor."""

from collections.abc import Iterator

from ...capabilities import unmet_requirement
from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow
from ...resolve.spec import Spec, SpecValue
from ...resolve.team import TeamResolver


def critics(flow: Flow) -> Iterator[Diagnostic]:
    for name in _judges(flow):
        role = flow.resolver.role(name.value)
        handoff = flow.resolver.handoff(role.handoff) if role else None
        if role and role.function != "critic":
            yield name.error(
                "not-a-critic", f"`{role.name}` is a {role.function}; name a role whose `function` is critic"
            )
        elif role and handoff and "verdict" not in handoff.family:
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
    """Those that stages, gates and the team name."""
    names = [
        each.value for each in (*(step.stage["role"] for step in flow.steps.values()), *_judges(flow)) if each
    ]
    members = [member.key for member in flow.resolver.team["members"]] if flow.resolver.team else []
    return list(dict.fromkeys(names + members))


def _judges(flow: Flow) -> list[SpecValue]:
    stages = [stage for outline in flow.outlines for stage in outline.stages.values()]
    gates = flow.catalog.gates([*(gate for stage in stages for gate in stage["gates"]), *flow.final_gates])
    return [name for name in (*(it["plan_first"] for it in stages), *(it["critic"] for it in gates)) if name]


def _beyond_executor(resolver: TeamResolver, name: str) -> Iterator[Diagnostic]:
    if not (role := resolver.role(name)) or role.tools is None:
        return
    executor = resolver.executor(
        role.executor or (resolver.team["executor"].value if resolver.team else None)
    )
    if executor and (why := unmet_requirement(role, executor)):
        yield resolver.card(name)["tools"].error("executor-cannot", why)
