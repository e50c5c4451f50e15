"""Selects the gates to check, and compiles them into a plan that has no stages."""

from collections.abc import Sequence

from msgspec import Struct, json
from msgspec.structs import replace

from ...compiler import expressions, templates
from ...compiler.api.planning import require_spec
from ...compiler.diagnostics import raise_on_errors
from ...compiler.lint.driver import check_specs
from ...compiler.lowering import lower
from ...compiler.plan import Gate, Plan, RequireGate, RunGate
from ...compiler.resolve.catalog import Catalog
from ...compiler.resolve.flow import Flow
from ...compiler.resolve.spec import Spec
from ...compiler.resolve.team import TeamResolver
from ...compiler.sources import Source
from ...compiler.values import strings
from .policy import ACCEPTANCE, SPECS, Profile


class Selected(Struct, frozen=True):
    gate: Gate
    required: bool


def select(
    catalog: Catalog, team_name: str | None, parts: Sequence[str], profile: Profile
) -> tuple[Plan, list[Selected]]:
    """Only errors in the team and in the selected gates are raised. Other specs may be broken."""
    team = require_spec(catalog, "team", team_name or "default")
    names = [part for part in parts if part not in (ACCEPTANCE, SPECS)]
    acceptance_specs = [gate.spec for gate in catalog.gates(team["acceptance"])]
    named_specs = [require_spec(catalog, "gate", name) for name in names]
    raise_on_errors(check_specs(catalog, [team, *acceptance_specs, *named_specs]))

    plan = _compile_gates(catalog, team, [])
    listed = [(name, _compile_gates(catalog, team, [name]).gates[0]) for name in names]
    if ACCEPTANCE in parts:
        listed += [(ACCEPTANCE, gate) for gate in plan.gates]
    required = [gate for part, gate in listed if part in profile.requires]

    seen: list[Gate] = []
    selected: list[Selected] = []
    for _, gate in listed:
        if gate in seen:
            continue
        seen.append(gate)
        name = gate.name
        if any(other.gate.name == name for other in selected):
            name += f" ({len(selected) + 1})"
        standalone = _for_use_outside_a_run(replace(gate, name=name), profile)
        selected.append(Selected(standalone, required=gate in required))
    return plan, selected


def why_it_needs_a_run(gate: Gate) -> str | None:
    """Returns the reason if only a run can check this gate."""
    if isinstance(gate, RequireGate):
        variables = expressions.names(gate.expression)
    elif isinstance(gate, RunGate):
        variables = _template_variables(gate)
    elif gate.roles():
        return "It needs an agent."
    elif gate.IS_OPINION:
        return "It needs a person."
    else:
        return "It needs a run's change."
    return f"It reads {', '.join(sorted(variables))}, which only a run has." if variables else None


def _template_variables(gate: RunGate) -> set[str]:
    # A command that is one string goes to the shell, and is not a template.
    argv = [] if isinstance(gate.command, str) else list(gate.command or ())
    variables: set[str] = set()
    for _, text in strings([argv, gate.env, gate.junit]):
        variables.update(templates.names(text))
    return variables


def _for_use_outside_a_run(gate: Gate, profile: Profile) -> Gate:
    # A condition on the state of a run cannot be evaluated here, and it is safer to check the gate anyway.
    if gate.when and expressions.names(gate.when):
        gate = replace(gate, when=None)
    if isinstance(gate, RunGate) and not profile.forgives:
        gate = replace(gate, known_failures=())
    return gate


def _compile_gates(catalog: Catalog, team: Spec, gates: list[str]) -> Plan:
    source = Source("quality-gate.yaml", json.encode({"stages": [], "gates": gates}))
    blueprint = Spec("blueprint", source, built_in=True)
    flow = Flow(blueprint, TeamResolver(catalog, team), lambda _: None)
    return lower(flow, team, ())
