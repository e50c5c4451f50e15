"""Loads the scenarios to play, and defines the result of playing one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from ...compiler.api import compile_plan, open_catalog
from ...compiler.api.planning import require_spec
from ...compiler.diagnostics import Diagnostic, raise_on_errors
from ...compiler.errors import UserError
from ...compiler.lint.driver import check_specs
from ...compiler.plan import Plan
from ...compiler.resolve.catalog import Catalog
from ...compiler.resolve.spec import Spec, SpecValue
from ..queries.summary import Summary


class Scenario(Struct, frozen=True):
    spec: Spec
    plan: Plan


class Mismatch(Struct, frozen=True):
    place: Diagnostic
    expected: Any = None
    actual: Any = None


class ScenarioResult(Struct, frozen=True):
    name: str
    mismatches: tuple[Mismatch, ...]
    run: Summary | None = None
    """None if the run could not start."""

    @property
    def passed(self) -> bool:
        return not self.mismatches


def script_error(entry: SpecValue, message: str, *, on_key: bool = False) -> Mismatch:
    """Returns a mismatch which says that the script does not fit the run."""
    return Mismatch(entry.error("script", message, on_key=on_key))


def load(root: Path, specs: Path | None, names: Sequence[str]) -> list[Scenario]:
    """Returns the named scenarios, or else all of the repository's own. Raises if one of them is broken."""
    catalog = open_catalog(root, specs)
    chosen = [_find_by_name_or_file(catalog, name) for name in dict.fromkeys(names)] or _repository_scenarios(
        catalog
    )
    raise_on_errors(check_specs(catalog, chosen))
    scenarios: list[Scenario] = []
    for spec in chosen:
        plan = compile_plan(root, specs, blueprint=spec["blueprint"].value, team=spec["team"].value)
        scenarios.append(Scenario(spec, plan))
    return scenarios


def _find_by_name_or_file(catalog: Catalog, name: str) -> Spec:
    files = {Path(spec.document.path).resolve(): spec for spec in catalog.every("scenario")}
    return files.get(Path(name).resolve()) or require_spec(catalog, "scenario", name)


def _repository_scenarios(catalog: Catalog) -> list[Spec]:
    own = [spec for spec in catalog.every("scenario") if not spec.built_in]
    if own:
        return own
    raise UserError(
        "This repository has no scenarios.",
        "Write one in specs/scenarios/NAME.yaml, or try a built-in one: orchestrate test pipeline",
    )
