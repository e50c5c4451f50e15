"""The choices that the Setup tab offers, all taken from the catalog and the schemas."""

import os
from pathlib import Path

from msgspec import Struct

from ...compiler.api import open_catalog
from ...compiler.plan import DEFAULT_TOOLS, Json, Role
from ...compiler.resolve.catalog import Catalog
from ...compiler.resolve.team import TeamResolver
from ...compiler.schema import spec_format
from ...runtime.control.live_flag import live_allowed
from ..views.page import visible


class Choice(Struct, frozen=True):
    name: str
    description: str = ""
    built_in: bool = True


class SetupOptions(Struct, frozen=True, kw_only=True):
    repository: str
    live: bool
    teams: list[Choice]
    blueprints: list[Choice]
    gates: list[Choice]
    executors: list[Choice]
    tools: list[Choice]
    default_tools: tuple[str, ...]
    roles: list[Role]
    schema: Json
    """The JSON Schema of a team."""


def setup_options(root: Path) -> SetupOptions:
    catalog = open_catalog(root)
    return SetupOptions(
        repository=visible(root.name),
        live=live_allowed(os.environ),
        teams=_choices(catalog, "team"),
        blueprints=_choices(catalog, "blueprint"),
        gates=_choices(catalog, "gate"),
        executors=_choices(catalog, "executor"),
        tools=_choices(catalog, "tool"),
        default_tools=DEFAULT_TOOLS,
        roles=[role for role in map(TeamResolver(catalog).role, catalog.names("role")) if role],
        schema=spec_format.schema("team"),
    )


def _choices(catalog: Catalog, kind: str) -> list[Choice]:
    return [Choice(spec.name, spec["description"].value or "", spec.built_in) for spec in catalog.every(kind)]
