"""Moves an error in a built-in spec to the repository's spec that causes it, where the user can fix it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..diagnostics import Diagnostic
from ..resolve.catalog import Catalog
from ..resolve.references import reachable_specs
from ..resolve.spec import Spec

Check = Callable[[Catalog], list[Diagnostic]]
"""Returns the findings on one blueprint with one team."""


def blame_overrides(
    check: Check, catalog: Catalog, *start: Spec, in_use: bool = True
) -> Iterator[Diagnostic]:
    """Yields the findings of `check`. `start` is the blueprint and its team.

    For a built-in blueprint that is not `in_use`, it yields only the first error, as a warning.
    """
    for found in check(catalog):
        if in_use and found.file in catalog.own_paths:
            yield found
        elif found.severity == "error":
            yield _report_at_cause(found, _find_cause(found, check, catalog, start), start[0], in_use=in_use)
            if not in_use:
                return


def _find_cause(found: Diagnostic, check: Check, catalog: Catalog, start: tuple[Spec, ...]) -> Spec | None:
    """Returns the override without which the error goes away, or else the first own spec in use."""
    own = [spec for spec in reachable_specs(catalog, start) if not spec.built_in]
    for spec in own:
        is_override = spec not in start and catalog.built_in(spec.kind, spec.name)
        if is_override and found not in check(catalog.without(spec)):
            return spec
    return own[0] if own else None


def _report_at_cause(found: Diagnostic, cause: Spec | None, blueprint: Spec, *, in_use: bool) -> Diagnostic:
    if cause is None:
        return found
    place = f"{'/'.join(Path(found.file).parts[-2:])}:{found.line}"
    message = f"this {cause.kind} breaks the blueprint `{blueprint.name}`, at {place}: {found.message}"
    entry = cause["members"] or cause.root
    report = entry.error if in_use else entry.warning
    return report("breaks-built-in", message, on_key=True)
