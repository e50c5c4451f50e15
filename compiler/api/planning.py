"""Checks the specs that one run uses, and makes its Plan."""

from msgspec import convert
from msgspec.structs import replace

from ..diagnostics import Diagnostic, errors, raise_on_errors
from ..errors import UserError
from ..globs import IsFolder
from ..lint.driver import blueprint_of, check_pair, check_specs
from ..lowering import lower
from ..plan import Plan, Runtime, Workspace
from ..resolve.catalog import Catalog
from ..resolve.flow import Flow
from ..resolve.references import reachable_specs
from ..resolve.spec import Spec
from ..resolve.team import TeamResolver
from ..text.suggestions import closest, list_choices
from .criteria import DEFAULT_JUDGE


def plan_for(
    catalog: Catalog, is_folder: IsFolder, blueprint_name: str | None, team_name: str | None
) -> Plan:
    team = require_spec(catalog, "team", team_name or "default")
    has_blueprint = not team["blueprint"].has_error and catalog.find("blueprint", blueprint_of(team))
    if not (blueprint_name or has_blueprint):
        # The team's own error explains more than "there is no blueprint" would.
        raise_on_errors(check_specs(catalog, [team]))
    blueprint = require_spec(catalog, "blueprint", blueprint_name or blueprint_of(team))
    used = reachable_specs(catalog, [blueprint, team])
    raise_on_errors([*check_pair(catalog, blueprint, team, is_folder), *check_specs(catalog, used)])
    resolver = TeamResolver(catalog, team)
    roles = {spec.name for spec in used if spec.kind == "role"} | _standby_roles(resolver)
    plan = lower(Flow(blueprint, resolver, is_folder), team, sorted(roles))
    # `--provider` can choose any executor, so a broken one is an error only once it is chosen.
    broken: dict[str, tuple[Diagnostic, ...]] = {}
    for spec in catalog.every("executor"):
        if found := errors(check_specs(catalog, [spec])):
            broken[spec.name] = tuple(found)
    usable = {name: executor for name, executor in plan.executors.items() if name not in broken}
    return replace(plan, executors=usable, broken_executors=broken)


def runtime_for(catalog: Catalog, name: str) -> Runtime | None:
    spec = require_spec(catalog, "runtime", name)
    raise_on_errors(check_specs(catalog, [spec]))
    if spec["kind"].value != "temporal":
        return None
    return convert(spec.root.value | {"name": name}, Runtime)


def workspace_for(catalog: Catalog, team_name: str) -> Workspace:
    team = require_spec(catalog, "team", team_name)
    raise_on_errors(check_specs(catalog, [team]))
    return convert(team["workspace"].value or {}, Workspace)


def require_spec(catalog: Catalog, kind: str, name: str) -> Spec:
    """Returns the spec that a user asked for by name, or raises a UserError that lists the choices."""
    if spec := catalog.find(kind, name):
        return spec
    near = closest(name, catalog.names(kind))
    raise UserError(
        f"There is no {kind} `{name}`." + (f" Did you mean `{near}`?" if near else ""),
        f"Choose from: {list_choices(catalog.names(kind), most=40)}. Your own go in specs/{kind}s/NAME.yaml.",
    )


def _standby_roles(resolver: TeamResolver) -> set[str]:
    """Returns the valid roles that a run may need later: those an item could name, and `--accept`'s judge."""
    catalog = resolver.catalog
    names: set[str] = set()
    for spec in catalog.every("role"):
        role = resolver.role(spec.name)
        may_be_needed = role and (role.function == "worker" or spec.name == DEFAULT_JUDGE)
        if may_be_needed and not errors(check_specs(catalog, reachable_specs(catalog, [spec]))):
            names.add(spec.name)
    return names
