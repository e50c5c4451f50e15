"""Turns a resolved flow that has no errors into its Plan."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec import convert

from . import expressions, templates
from .dependency_order import longest_chains
from .plan import DEFAULT_TOOLS, GATE_CLASSES, Gate, Inclusion, Json, Plan, Stage, Team, judging_order
from .resolve.catalog import Catalog
from .resolve.flow import Flow, FlowStage, Frame
from .resolve.spec import Spec, SpecValue, conditions, templated
from .values import as_list, strings

T = TypeVar("T")
_GATE_CLASS_BY_KEY = {key: cls for cls in GATE_CLASSES.values() for key in cls.MADE_BY}
_DEFAULT_RETRIES = 2


def lower(flow: Flow, team: Spec, roles: Iterable[str]) -> Plan:
    blueprint, resolver = flow.outline.spec, flow.resolver
    chains = longest_chains(flow.graph.needs)
    stages = {step.id: _stage(flow, step, chains[step.id]) for step in flow.steps.values()}
    used_roles = _resolve_all(resolver.role, roles)

    handoffs = [role.handoff for role in used_roles.values()]
    handoffs += [stage.handoff for stage in stages.values() if stage.handoff]
    handoffs += ["report", "verdict"]
    tools: list[str] = list(DEFAULT_TOOLS)
    for role in used_roles.values():
        tools += role.tools or ()
    return Plan(
        blueprint=blueprint.name,
        description=blueprint["description"].value or "",
        team=_team(flow.catalog, team),
        inputs=blueprint["inputs"].value or {},
        stages=stages,
        waves=flow.graph.waves(),
        inclusions={frame.id: _inclusion(frame, frame.stage) for frame in flow.frames if frame.stage},
        gates=_final_gates(flow),
        back_to=_back_to(flow),
        roles=used_roles,
        handoffs={handoff.name: handoff for handoff in _resolve_all(resolver.handoff, handoffs).values()},
        tools=_resolve_all(resolver.tool, tools),
        executors=_resolve_all(resolver.executor, flow.catalog.names("executor")),
    )


def _resolve_all(resolve: Callable[[str], T | None], names: Iterable[str]) -> dict[str, T]:
    """Leaves out the names whose specs are missing or have errors."""
    resolved: dict[str, T] = {}
    for name in names:
        if found := resolve(name):
            resolved[name] = found
    return resolved


def _team(catalog: Catalog, team: Spec) -> Team:
    workspace: Json = team["workspace"].value or {}
    computed: Json = {
        "name": team.name,
        "members": [member.key for member in team["members"]],
        "workspace": workspace | {"key_variables": _key_variables(catalog)},
    }
    return convert(team.root.value | computed, Team)


def _back_to(flow: Flow) -> tuple[str, ...]:
    """Returns the outermost blueprint's `back_to`, or else those of all the blueprints that it uses."""
    targets = [frame.start_of(frame.outline.spec["back_to"]) for frame in flow.frames]
    return targets[0] or tuple(stage for stages in targets for stage in stages)


def _key_variables(catalog: Catalog) -> list[str]:
    """Includes the keys of specs that this run does not use, since its commands would still see them."""
    entries: list[SpecValue] = []
    for spec in catalog.own:
        if spec.kind == "tool":
            entries += [spec["search"]["api_key_env"], spec["image"]["api_key_env"], spec["mcp"]["token_env"]]
        elif spec.kind in ("executor", "runtime"):
            entries += [spec["api_key_env"], spec["tls_key_env"]]
    return sorted({entry.value for entry in entries if isinstance(entry.value, str)})


def _stage(flow: Flow, step: FlowStage, chain: int) -> Stage:
    is_retried = step.role and not step.stage["once"].value
    keys: Json = {"retries": _DEFAULT_RETRIES if is_retried else 0} | step.stage.value
    gates = [_gate(flow.catalog, gate, step.frame.id) for gate in flow.catalog.gates(step.stage["gates"])]
    gates.sort(key=lambda gate: judging_order(gate["kind"]))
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
            # A `find` gate means the same in every inclusion, so the outermost blueprint's is enough.
            repeats_the_outermost = "find" in gate and (gate | {"within": ""}) in gates
            if gate not in gates and not repeats_the_outermost:
                gates.append(gate)
    return convert(gates, tuple[Gate, ...])


def _gate(catalog: Catalog, gate: SpecValue, within: str) -> Json:
    """Returns the fields of a gate's struct."""
    main = gate.entries_for(_GATE_CLASS_BY_KEY)[0]
    cls = _GATE_CLASS_BY_KEY[main.key]
    name = gate.spec.name
    if gate.at:
        # An inline gate is named by what it checks, on one line.
        text = " ".join(map(str, as_list(main.value)))
        name = " ".join(text.split())
        if isinstance(main.value, int | float):
            name = f"{main.key}: {name}"  # A number alone would say nothing.
    computed = {
        "kind": cls.__struct_config__.tag,
        cls.MADE_BY[main.key]: main.value,
        "within": within,
        "per_item": "item" in _names_read_by(gate),
    }
    return {"name": name} | _command_for_find(catalog, gate) | gate.value | computed


def _command_for_find(catalog: Catalog, gate: SpecValue) -> Json:
    """A project's own gate named `tests` gives `find: tests` its command and its options."""
    other = catalog.command_for_find(gate)
    if not other:
        return {}
    options = other.entries_for(("junit", "env", "timeout", "known_failures", "reruns"))
    return {"command": other["run"].value} | {option.key: option.value for option in options}


def _names_read_by(gate: SpecValue) -> set[str]:
    names: set[str] = set()
    for condition in (gate["when"], *conditions(gate)):
        if condition:
            names.update(expressions.names(condition.value))
    for entry in templated("gate", gate):
        for _, text in strings(entry.value):
            names.update(templates.names(text))
    return names
