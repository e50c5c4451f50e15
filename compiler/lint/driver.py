"""Runs the rules: on each spec alone, then on each blueprint with the teams that run it."""

import re
from collections.abc import Collection, Iterable, Iterator

from ..diagnostics import Diagnostic, sorted_unique
from ..errors import UserError
from ..globs import IsFolder
from ..resolve.catalog import Catalog
from ..resolve.flow import Flow
from ..resolve.outline import TooBig
from ..resolve.references import reachable_specs
from ..resolve.spec import Spec
from ..resolve.team import TeamResolver
from ..schema import spec_format
from .overrides import blame_overrides
from .rules import FLOW_RULES, SPEC_RULES, files

Chosen = Collection[tuple[str, str]] | None
"""Kinds and names. None: everything."""

_SILENCE = re.compile(r"#\s*orchestrate:\s*ignore(?:\[([^\]]*)\]|(?![\w\[-]))")


def findings(catalog: Catalog, is_folder: IsFolder, chosen: Chosen) -> list[Diagnostic]:
    def concerned(*specs: Spec) -> bool:
        if chosen is None:
            return True
        named = {("blueprint", spec["blueprint"].value) for spec in specs}
        return not (reachable_specs(catalog, specs)[1] | named).isdisjoint(chosen)

    _refuse_unknown(catalog, chosen)
    found: list[Diagnostic] = []
    for blueprint, team, teams_own in _pairings(catalog):
        if concerned(blueprint, team):
            in_use = teams_own or not blueprint.built_in
            found += check_pair(catalog, blueprint, team, is_folder, teams_own=teams_own, in_use=in_use)
    found += check_specs(catalog, filter(concerned, catalog.own))
    documents = {spec.document.path: spec.document for spec in catalog.own}
    audible = [
        it for it in found if it.severity == "error" or not _silenced(it, documents[it.file].line(it.line))
    ]
    return sorted_unique([*audible, *_strays(catalog, chosen)])


def check_specs(catalog: Catalog, specs: Iterable[Spec]) -> list[Diagnostic]:
    own = [spec for spec in specs if not spec.built_in]
    faults = [fault for spec in own for fault in spec.faults]
    rules = [(rule, spec) for spec in own for rule, kinds in SPEC_RULES.items() if spec.kind in kinds]
    return faults + [found for rule, spec in rules for found in rule(spec, catalog)]


def check_pair(
    catalog: Catalog,
    blueprint: Spec,
    team: Spec,
    is_folder: IsFolder,
    *,
    teams_own: bool = True,
    in_use: bool = True,
) -> Iterator[Diagnostic]:
    def check(specs: Catalog) -> list[Diagnostic]:
        try:
            flow = Flow(blueprint, TeamResolver(specs, team), is_folder, teams_own=teams_own)
        except TooBig as error:
            return [error.diagnostic]
        return [found for rule in FLOW_RULES for found in rule(flow)]

    return blame_overrides(check, catalog, blueprint, team, in_use=in_use)


def blueprint_of(team: Spec) -> str:
    return team["blueprint"].value or spec_format.schema("team")["properties"]["blueprint"]["default"]


def _pairings(catalog: Catalog) -> Iterator[tuple[Spec, Spec, bool]]:
    """Each team with its own blueprint, then the other blueprints with the default team.

    Built-in specs are sound together, so they need a look only if the repository replaces a part of them.
    """
    default, replacing = catalog.find("team", "default"), catalog.overrides_built_in_part()
    teams = [spec for spec in catalog.own if spec.kind == "team"]
    taken: set[Spec] = set()
    for team in dict.fromkeys([*teams, default] if default and replacing else teams):
        if not team["blueprint"].has_error and (blueprint := catalog.find("blueprint", blueprint_of(team))):
            taken.add(blueprint)
            yield blueprint, team, True
    others = catalog.every("blueprint") if replacing else [it for it in catalog.own if it.kind == "blueprint"]
    for blueprint in (blueprint for blueprint in others if blueprint not in taken):
        team = catalog.built_in("team", "default") if blueprint.built_in else default
        if team:
            yield blueprint, team, False


def _refuse_unknown(catalog: Catalog, chosen: Chosen) -> None:
    """A file that is gone is worth checking only if something names it."""
    strays = {(kind, source.name) for kind, source in catalog.directory.strays}
    if gone := {each for each in chosen or () if not catalog.find(*each)} - strays:
        teams = {("blueprint", blueprint_of(team)) for team in catalog.every("team")}
        for kind, name in sorted(gone - reachable_specs(catalog, catalog.own)[1] - teams):
            raise UserError(f"There is no file for the {kind} `{name}`.", "Check the path, or leave it out.")


def _strays(catalog: Catalog, chosen: Chosen) -> Iterator[Diagnostic]:
    for kind, source in catalog.directory.strays:
        if chosen is None or (kind, source.name) in chosen:
            yield from (it for it in files.misspelt_folder(kind, source) if not _silenced(it, it.source))


def _silenced(found: Diagnostic, line: str) -> bool:
    comment = _SILENCE.search(line)
    return comment is not None and (comment[1] is None or found.rule in re.split(r"[\s,]+", comment[1]))
