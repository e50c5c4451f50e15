"""One spec as a run sees it: with its defaults, and with all that it extends or uses."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import fields

from . import sources
from .diagnostics import raise_on_errors
from .lint.driver import check_specs
from .plan import Json
from .planning import plan_for, require_spec
from .resolve.catalog import Catalog
from .resolve.references import reachable_specs
from .resolve.spec import Spec
from .resolve.team import TeamResolver
from .values import kind_of

_INTERNAL = ("chain", "within")


def expand_spec(catalog: Catalog, spec: Spec, root: Path, team: str | None, *, terse: bool) -> Json:
    """`terse` leaves out what is empty, and the defaults of stages and gates. Raises BrokenSpecs."""
    resolver = TeamResolver(catalog, require_spec(catalog, "team", team or "default"))
    used, _ = reachable_specs(
        catalog, [spec, resolver.team] if spec.kind == "role" and resolver.team else [spec]
    )
    raise_on_errors(check_specs(catalog, used))
    head = {"name": spec.name, "description": spec["description"].value or ""}
    parts = head | _parts(resolver, spec, root, team)
    return {key: _plain(it, terse) for key, it in parts.items() if not (terse and _is_empty(it))}


def _parts(resolver: TeamResolver, spec: Spec, root: Path, team: str | None) -> Json:
    is_folder = partial(sources.is_folder, root)
    match spec.kind:
        case "blueprint":
            plan = plan_for(resolver.catalog, is_folder, spec.name, team)
            stages = list(plan.stages.values())
            return {"inputs": plan.inputs, "stages": stages, "gates": plan.gates, "back_to": plan.back_to}
        case "team":
            plan = plan_for(resolver.catalog, is_folder, None, spec.name)
            members = {name: plan.roles[name] for name in plan.team.members}
            return (
                {"blueprint": plan.blueprint} | _fields(plan.team) | {"members": members, "gates": plan.gates}
            )
        case "role" | "handoff" | "executor" | "tool":
            return _fields(getattr(resolver, spec.kind)(spec.name))
        case _:
            return spec.root.value


def _fields(value: Struct) -> Json:
    return {it.name: getattr(value, it.name) for it in fields(value) if it.name not in _INTERNAL}


def _plain(value: Any, terse: bool) -> Any:
    if isinstance(value, Struct):
        return {key: _plain(each, terse) for key, each in _worth_showing(value, terse).items()}
    if kind_of(value) == "array":
        return [_plain(each, terse) for each in value]
    if kind_of(value) == "object":
        return {key: _plain(each, terse) for key, each in value.items()}
    return to_builtins(value)


def _worth_showing(value: Struct, terse: bool) -> Json:
    tag = value.__struct_config__.tag
    shown: Json = ({"kind": tag} if tag else {}) | _fields(value)
    # A blueprint has many stages and gates, and each has many options.
    defaults = {it.name: it.default for it in fields(value)} if tag or "needs" in shown else {}
    return {
        key: it for key, it in shown.items() if not (terse and (_is_empty(it) or it == defaults.get(key)))
    }


def _is_empty(value: Any) -> bool:
    return value in (None, "", (), [], {})
