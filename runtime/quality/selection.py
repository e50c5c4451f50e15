"""The gates to check, as a plan that has no stage."""

from collections.abc import Sequence

from msgspec import Struct, json
from msgspec.structs import replace

from ...compiler import expressions, templates
from ...compiler.diagnostics import raise_on_errors
from ...compiler.lint.driver import check_specs
from ...compiler.lowering import lower
from ...compiler.plan import ApprovalGate, CriticGate, Gate, Plan, RequireGate, RunGate
from ...compiler.planning import require_spec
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
    """Only errors in the team and in these gates stand in the way."""
    team = require_spec(catalog, "team", team_name or "default")
    names = [part for part in parts if part not in (ACCEPTANCE, SPECS)]
    accepted = (gate.spec for gate in catalog.gates(team["acceptance"]))
    raise_on_errors(
        check_specs(catalog, [team, *accepted, *(require_spec(catalog, "gate", name) for name in names)])
    )
    plan = _lowered(catalog, team, [])
    listed = [(name, _lowered(catalog, team, [name]).gates[0]) for name in names]
    listed += [(ACCEPTANCE, gate) for gate in plan.gates if ACCEPTANCE in parts]
    required = [gate for part, gate in listed if part in profile.requires]
    gates = [gate for _, gate in listed]
    selected: list[Selected] = []
    for gate in (gate for at, gate in enumerate(gates) if gate not in gates[:at]):
        name = gate.name
        if any(other.gate.name == name for other in selected):
            name += f" ({len(selected) + 1})"
        selected.append(Selected(_outside_a_run(replace(gate, name=name), profile), gate in required))
    return plan, selected


def obstacle(gate: Gate) -> str | None:
    """Why only a run can check this gate."""
    match gate:
        case CriticGate():
            return "It needs an agent."
        case ApprovalGate():
            return "It needs a person."
        case RequireGate():
            read = expressions.names(gate.expression)
        case RunGate():
            argv = [] if isinstance(gate.command, str) else list(gate.command or ())
            read = {
                name for _, text in strings([argv, gate.env, gate.junit]) for name in templates.names(text)
            }
    return f"It reads {', '.join(sorted(read))}, which only a run has." if read else None


def _outside_a_run(gate: Gate, profile: Profile) -> Gate:
    """A condition on the state of a run has no value here, and checking too much is the safe side."""
    if gate.when and expressions.names(gate.when):
        gate = replace(gate, when=None)
    return replace(gate, known_failures=()) if isinstance(gate, RunGate) and not profile.forgives else gate


def _lowered(catalog: Catalog, team: Spec, gates: list[str]) -> Plan:
    source = Source("quality-gate.yaml", json.encode({"stages": [], "gates": gates}))
    return lower(
        Flow(Spec("blueprint", source, built_in=True), TeamResolver(catalog, team), lambda _: None), team, ()
    )
