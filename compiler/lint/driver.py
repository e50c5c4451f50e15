"""Runs the rules: on each spec alone, then on each blueprint with the teams that run it."""

import re
from collections.abc import Collection, Iterable, Iterator

from ..diagnostics import Diagnostic, sorted_unique
from ..errors import UserError
from ..globs import IsFolder
from ..resolve.catalog import Catalog
from ..resolve.flow import Flow
from ..resolve.outline import TooBig
from ..resolve.references import reachable_names
from ..resolve.spec import Spec
from ..resolve.team import TeamResolver
from ..schema import spec_format
from .overrides import blame_overrides
from .rules import FLOW_RULES, SPEC_RULES, files

Chosen = Collection[tuple[str, str]] | None
"""The kinds and names of the specs to lint. None means all of them."""

_SILENCE = re.compile(r"#\s*orchestrate:\s*ignore(?:\[([^\]]*)\]|(?![\w\[-]))")


def findings(catalog: Catalog, is_folder: IsFolder, chosen: Chosen) -> list[Diagnostic]:
    """Returns all that `orchestrate lint` reports. A comment can silence a warning, but not an error."""

    def depends_on_chosen(*specs: Spec) -> bool:
        if chosen is None:
            return True
        blueprints = {("blueprint", spec["blueprint"].value) for spec in specs}
        return not (reachable_names(catalog, specs) | blueprints).isdisjoint(chosen)

    _reject_unknown_files(catalog, chosen)
    found: list[Diagnostic] = []
    for blueprint, team, teams_own in _pairings(catalog):
        if depends_on_chosen(blueprint, team):
            in_use = teams_own or not blueprint.built_in
            found += check_pair(catalog, blueprint, team, is_folder, teams_own=teams_own, in_use=in_use)
    found += check_specs(catalog, filter(depends_on_chosen, catalog.own))
    documents = {spec.document.path: spec.document for spec in catalog.own}
    reported: list[Diagnostic] = []
    for finding in found:
        if finding.severity == "error" or not _is_silenced(
            finding, documents[finding.file].line(finding.line)
        ):
            reported.append(finding)
    reported += _misspelt_folders(catalog, chosen)
    return sorted_unique(reported)


def check_specs(catalog: Catalog, specs: Iterable[Spec]) -> list[Diagnostic]:
    """Checks each spec on its own. Built-in specs are skipped."""
    own = [spec for spec in specs if not spec.built_in]
    found: list[Diagnostic] = []
    for spec in own:
        found += spec.errors
    for spec in own:
        for rule, kinds in SPEC_RULES.items():
            if spec.kind in kinds:
                found += rule(spec, catalog)
    return found


def check_pair(
    catalog: Catalog,
    blueprint: Spec,
    team: Spec,
    is_folder: IsFolder,
    *,
    teams_own: bool = True,
    in_use: bool = True,
) -> Iterator[Diagnostic]:
    """Checks a blueprint as this team would run it. See `Flow` and `blame_overrides` for the options."""

    def check(specs: Catalog) -> list[Diagnostic]:
        try:
            flow = Flow(blueprint, TeamResolver(specs, team), is_folder, teams_own=teams_own)
        except TooBig as error:
            return [error.diagnostic]
        found: list[Diagnostic] = []
        for rule in FLOW_RULES:
            found += rule(flow)
        return found

    return blame_overrides(check, catalog, blueprint, team, in_use=in_use)


def blueprint_of(team: Spec) -> str:
    return team["blueprint"].value or spec_format.schema("team")["properties"]["blueprint"]["default"]


def _pairings(catalog: Catalog) -> Iterator[tuple[Spec, Spec, bool]]:
    """Yields each team with its own blueprint, then the other blueprints with the default team.

    The third value says whether the blueprint is the team's own. The built-in specs are known to fit
    together, so they are checked only if the repository replaces one of them.
    """
    default_team = catalog.find("team", "default")
    teams = [spec for spec in catalog.own if spec.kind == "team"]
    blueprints = [spec for spec in catalog.own if spec.kind == "blueprint"]
    if catalog.overrides_built_in_part():
        blueprints = catalog.every("blueprint")
        if default_team and default_team not in teams:
            teams.append(default_team)
    paired: set[Spec] = set()
    for team in teams:
        if team["blueprint"].has_error:
            continue
        if blueprint := catalog.find("blueprint", blueprint_of(team)):
            paired.add(blueprint)
            yield blueprint, team, True
    for blueprint in blueprints:
        team = catalog.built_in("team", "default") if blueprint.built_in else default_team
        if team and blueprint not in paired:
            yield blueprint, team, False


def _reject_unknown_files(catalog: Catalog, chosen: Chosen) -> None:
    """A file that does not exist is a mistyped path, unless it is a deleted spec that others refer to."""
    missing = {(kind, name) for kind, name in chosen or () if not catalog.find(kind, name)}
    missing -= {(kind, source.name) for kind, source in catalog.directory.strays}
    if not missing:
        return
    missing -= reachable_names(catalog, catalog.own)
    missing -= {("blueprint", blueprint_of(team)) for team in catalog.every("team")}
    if missing:
        kind, name = min(missing)
        raise UserError(f"There is no file for the {kind} `{name}`.", "Check the path, or leave it out.")


def _misspelt_folders(catalog: Catalog, chosen: Chosen) -> Iterator[Diagnostic]:
    for kind, source in catalog.directory.strays:
        if chosen is None or (kind, source.name) in chosen:
            for finding in files.misspelt_folder(kind, source):
                if not _is_silenced(finding, finding.source):
                    yield finding


def _is_silenced(finding: Diagnostic, line: str) -> bool:
    comment = _SILENCE.search(line)
    if comment is None:
        return False
    rules = comment[1]
    return rules is None or finding.rule in re.split(r"[\s,]+", rules)
