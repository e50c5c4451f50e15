"""Errors in built-in specs. Only a spec of the repository can cause one, so it is reported there."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..diagnostics import Diagnostic
from ..resolve.catalog import Catalog
from ..resolve.references import reachable_specs
from ..resolve.spec import Spec

Check = Callable[[Catalog], list[Diagnostic]]
"""The findings on one blueprint with one team."""


def blame_overrides(
    check: Check, catalog: Catalog, *start: Spec, in_use: bool = True
) -> Iterator[Diagnostic]:
    """For a built-in blueprint that is not `in_use`, the first error is all there is to say, as a warning."""
    for found in check(catalog):
        if in_use and found.file in catalog.own_paths:
            yield found
        elif found.severity == "error":
            yield _moved(found, _cause(found, check, catalog, start), start[0], in_use=in_use)
            if not in_use:
                return


def _cause(found: Diagnostic, check: Check, catalog: Catalog, start: tuple[Spec, ...]) -> Spec | None:
    """The replacement without which the error is gone."""
    own = [spec for spec in reachable_specs(catalog, start)[0] if not spec.built_in]
    replacing = [spec for spec in own if spec not in start and catalog.built_in(spec.kind, spec.name)]
    return next(
        (spec for spec in replacing if found not in check(catalog.without(spec))), own[0] if own else None
    )


def _moved(found: Diagnostic, cause: Spec | None, blueprint: Spec, *, in_use: bool) -> Diagnostic:
    if cause is None:
        return found
    place = f"{'/'.join(Path(found.file).parts[-2:])}:{found.line}"
    message = f"this {cause.kind} breaks the blueprint `{blueprint.name}`, at {place}: {found.message}"
    entry = cause["members"] if cause["members"] else cause.root
    return (entry.error if in_use else entry.warning)("breaks-built-in", message, on_key=True)
