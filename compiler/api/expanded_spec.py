"""Expands one spec for `orchestrate show`: with its defaults, and with all that it extends or uses."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import fields

from .. import sources
from ..diagnostics import raise_on_errors
from ..lint.driver import check_specs
from ..plan import Json
from ..resolve.catalog import Catalog
from ..resolve.references import reachable_specs
from ..resolve.spec import Spec
from ..resolve.team import TeamResolver
from ..values import kind_of
from .planning import plan_for, require_spec

_INTERNAL_FIELDS = ("chain", "within")


def expand_spec(catalog: Catalog, spec: Spec, root: Path, team: str | None, *, terse: bool) -> Json:
    """`terse` leaves out what is empty, and the defaults of stages and gates. Raises BrokenSpecs."""
    resolver = TeamResolver(catalog, require_spec(catalog, "team", team or "default"))
    start = [spec]
    if spec.kind == "role" and resolver.team:
        start.append(resolver.team)  # A team's `members` can override the role.
    raise_on_errors(check_specs(catalog, reachable_specs(catalog, start)))
    parts = {"name": spec.name, "description": spec["description"].value or ""}
    parts |= _resolved_parts(resolver, spec, root, team)
    return {key: _to_json(value, terse) for key, value in parts.items() if not (terse and _is_empty(value))}


def _resolved_parts(resolver: TeamResolver, spec: Spec, root: Path, team: str | None) -> Json:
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
    return {
        field.name: getattr(value, field.name)
        for field in fields(value)
        if field.name not in _INTERNAL_FIELDS
    }


def _to_json(value: Any, terse: bool) -> Any:
    if isinstance(value, Struct):
        return {key: _to_json(part, terse) for key, part in _shown_fields(value, terse).items()}
    if kind_of(value) == "array":
        return [_to_json(part, terse) for part in value]
    if kind_of(value) == "object":
        return {key: _to_json(part, terse) for key, part in value.items()}
    return to_builtins(value)


def _shown_fields(value: Struct, terse: bool) -> Json:
    tag = value.__struct_config__.tag
    shown = _fields(value)
    if tag:
        shown = {"kind": tag} | shown
    if not terse:
        return shown
    defaults: Json = {}
    if tag or "needs" in shown:  # Gates and stages have many options, whose defaults would fill the page.
        defaults = {field.name: field.default for field in fields(value)}
    return {key: part for key, part in shown.items() if not _is_empty(part) and part != defaults.get(key)}


def _is_empty(value: Any) -> bool:
    return value in (None, "", (), [], {})
