"""From a flow without errors to its Plan."""

from collections.abc import Iterable
from typing import get_args

from msgspec import convert

from . import expressions, templates
from .dependency_order import longest_chains
from .plan import DEFAULT_TOOLS, Gate, Inclusion, Json, Plan, Stage, Team
from .resolve.catalog import Catalog
from .resolve.flow import Flow, FlowStage, Frame
from .resolve.spec import Spec, SpecValue, conditions, templated
from .values import as_list, strings

_KINDS = {key: kind for kind in get_args(Gate) for key in kind.MADE_BY}
"""By the key that makes a gate what it is."""
_CHEAPEST_FIRST = [kind.__struct_config__.tag for kind in get_args(Gate)]


def lower(flow: Flow, team: Spec, roles: Iterable[str]) -> Plan:
    blueprint, resolver = flow.outline.spec, flow.resolver
    chains = longest_chains(flow.graph.needs)
    stages = {step.id: _stage(flow, step, chains[step.id]) for step in flow.steps.values()}
    cards = {name: role for name in roles if (role := resolver.role(name))}
    handoffs = [each.handoff for each in (*cards.values(), *stages.values())] + ["report", "verdict"]
    tools = [*DEFAULT_TOOLS, *(name for role in cards.values() for name in role.tools or ())]
    restarts = [frame.start_of(frame.outline.spec["back_to"]) for frame in flow.frames]
    written: Json = team["workspace"].value or {}
    workspace = written | {"key_variables": _key_variables(flow.catalog)}
    derived: Json = {
        "name": team.name,
        "members": [member.key for member in team["members"]],
        "workspace": workspace,
    }
    return Plan(
        blueprint=blueprint.name,
        description=blueprint["description"].value or "",
        team=convert(team.root.value | derived, Team),
        inputs=blueprint["inputs"].value or {},
        stages=stages,
        waves=flow.graph.waves(),
        inclusions={frame.id: _inclusion(frame, frame.stage) for frame in flow.frames if frame.stage},
        gates=_final_gates(flow),
        back_to=restarts[0] or tuple(stage for stages in restarts for stage in stages),
        roles=cards,
        handoffs={handoff.name: handoff for name in handoffs if (handoff := resolver.handoff(name))},
        tools={name: found for name in tools if (found := resolver.tool(name))},
        executors={
            name: found for name in flow.catalog.names("executor") if (found := resolver.executor(name))
        },
    )


def _key_variables(catalog: Catalog) -> list[str]:
    """Also those of specs that this run does not use, since its commands would see them all the same."""
    entries: list[SpecValue] = []
    for spec in catalog.own:
        if spec.kind == "tool":
            entries += [spec["search"]["api_key_env"], spec["image"]["api_key_env"], spec["mcp"]["token_env"]]
        elif spec.kind in ("executor", "runtime"):
            entries += [spec["api_key_env"], spec["tls_key_env"]]
    return sorted({entry.value for entry in entries if isinstance(entry.value, str)})


def _stage(flow: Flow, step: FlowStage, chain: int) -> Stage:
    keys: Json = {"retries": 2 if step.role and not step.stage["once"].value else 0} | step.stage.value
    gates = [_gate(flow.catalog, gate, step.frame.id) for gate in flow.catalog.gates(step.stage["gates"])]
    gates.sort(key=lambda gate: _CHEAPEST_FIRST.index(gate["kind"]))
    keys |= {"id": step.id, "within": step.frame.id, "needs": step.needs, "back_to": step.back_to}
    return convert(keys | {"chain": chain, "gates": gates}, Stage)


def _inclusion(frame: Frame, stage: SpecValue) -> Inclusion:
    return Inclusion(
        id=frame.id,
        within=frame.within,
        blueprint=frame.outline.spec.name,
        inputs=stage["with"].value or {},
        defaults=frame.defaults,
        when=stage["when"].value,
    )


def _final_gates(flow: Flow) -> tuple[Gate, ...]:
    listed_in = [(frame.outline.spec["gates"], frame.id) for frame in flow.frames] + [(flow.acceptance, "")]
    gates: list[Json] = []
    for entries, within in listed_in:
        for entry in flow.catalog.gates(entries):
            gate = _gate(flow.catalog, entry, within)
            repeats_the_outermost = "find" in gate and gate | {"within": ""} in gates
            if gate not in gates and not repeats_the_outermost:
                gates.append(gate)
    return convert(gates, tuple[Gate, ...])


def _gate(catalog: Catalog, gate: SpecValue, within: str) -> Json:
    main = gate.entries_for(_KINDS)[0]
    kind = _KINDS[main.key]
    name = " ".join(" ".join(map(str, as_list(main.value))).split()) if gate.at else gate.spec.name
    own = {"kind": kind.__struct_config__.tag, kind.MADE_BY[main.key]: main.value}
    own |= {"within": within, "per_item": "item" in _names_in(gate)}
    return {"name": name} | _own_command(catalog, gate) | gate.value | own


def _own_command(catalog: Catalog, gate: SpecValue) -> Json:
    if not (other := catalog.command_for_find(gate)):
        return {}
    options = other.entries_for(("junit", "env", "timeout", "known_failures", "reruns"))
    return {"command": other["run"].value} | {option.key: option.value for option in options}


def _names_in(gate: SpecValue) -> set[str]:
    found = [expressions.names(it.value) for it in (gate["when"], *conditions(gate)) if it]
    found += [templates.names(text) for it in templated("gate", gate) for _, text in strings(it.value)]
    return set[str]().union(*found)
