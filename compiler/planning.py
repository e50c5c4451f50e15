"""Checks the specs that one run uses, and makes its Plan."""

from msgspec import convert
from msgspec.structs import replace

from .criteria import DEFAULT_JUDGE
from .diagnostics import errors, raise_on_errors
from .errors import UserError
from .globs import IsFolder
from .lint.driver import blueprint_of, check_pair, check_specs
from .lowering import lower
from .plan import Plan, Runtime, Workspace
from .resolve.catalog import Catalog
from .resolve.flow import Flow
from .resolve.references import reachable_specs
from .resolve.spec import Spec
from .resolve.team import TeamResolver
from .suggestions import closest, one_of


def plan_for(
    catalog: Catalog, is_folder: IsFolder, blueprint_name: str | None, team_name: str | None
) -> Plan:
    team = require_spec(catalog, "team", team_name or "default")
    has_blueprint = not team["blueprint"].has_error and catalog.find("blueprint", blueprint_of(team))
    if not (blueprint_name or has_blueprint):
        raise_on_errors(check_specs(catalog, [team]))
    blueprint = require_spec(catalog, "blueprint", blueprint_name or blueprint_of(team))
    used, _ = reachable_specs(catalog, [blueprint, team])
    raise_on_errors([*check_pair(catalog, blueprint, team, is_folder), *check_specs(catalog, used)])
    resolver = TeamResolver(catalog, team)
    roles = {spec.name for spec in used if spec.kind == "role"} | _reserves(resolver)
    plan = lower(Flow(blueprint, resolver, is_folder), team, sorted(roles))
    faults = {spec.name: errors(check_specs(catalog, [spec])) for spec in catalog.every("executor")}
    return replace(
        plan,
        executors={name: executor for name, executor in plan.executors.items() if not faults[name]},
        broken_executors={name: tuple(found) for name, found in faults.items() if found},
    )


def runtime_for(catalog: Catalog, name: str) -> Runtime | None:
    spec = require_spec(catalog, "runtime", name)
    raise_on_errors(check_specs(catalog, [spec]))
    return convert(spec.root.value | {"name": name}, Runtime) if spec["kind"].value == "temporal" else None


def workspace_for(catalog: Catalog, team_name: str) -> Workspace:
    team = require_spec(catalog, "team", team_name)
    raise_on_errors(check_specs(catalog, [team]))
    return convert(team["workspace"].value or {}, Workspace)


def require_spec(catalog: Catalog, kind: str, name: str) -> Spec:
    """The spec that a user asks for by name."""
    if spec := catalog.find(kind, name):
        return spec
    near = closest(name, catalog.names(kind))
    raise UserError(
        f"There is no {kind} `{name}`." + (f" Did you mean `{near}`?" if near else ""),
        f"Choose from: {one_of(catalog.names(kind), most=40)}. Your own go in specs/{kind}s/NAME.yaml.",
    )


def _reserves(resolver: TeamResolver) -> set[str]:
    """The roles that an item could name, and the one that judges `--accept`."""
    catalog = resolver.catalog
    reserves = [
        it
        for it in catalog.every("role")
        if (role := resolver.role(it.name)) and (role.function == "worker" or it.name == DEFAULT_JUDGE)
    ]
    return {
        spec.name
        for spec in reserves
        if not errors(check_specs(catalog, reachable_specs(catalog, [spec])[0]))
    }
