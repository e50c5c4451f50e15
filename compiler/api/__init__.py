"""The entry points of the compiler: compile a plan, lint, or open the catalog of specs.

The passes are imported inside the functions, so that an answer from the cache loads none of them.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import BrokenSpecs, Diagnostic
from ..errors import UserError
from ..globs import IsFolder
from ..plan import Plan, Runtime, Workspace
from ..sources import BUILT_IN, SpecDirectory, read_spec_directory
from .cache import cached

if TYPE_CHECKING:
    from ..resolve.catalog import Catalog

__all__ = [
    "BrokenSpecs",
    "Diagnostic",
    "compile_plan",
    "compile_runtime",
    "compile_workspace",
    "find_root",
    "lint",
    "open_catalog",
]


def find_root(cwd: Path) -> Path:
    """Returns the nearest folder that has `.git`, or else `cwd`."""
    cwd = cwd.absolute()
    for folder in (cwd, *cwd.parents):
        if (folder / ".git").exists():
            return folder
    return cwd


def compile_plan(
    root: Path, specs: Path | None = None, *, blueprint: str | None = None, team: str | None = None
) -> Plan:
    """Raises a UserError for an unknown name, and BrokenSpecs for errors in the specs that the plan uses."""
    directories = _read_directories(root, specs)

    def compute(is_folder: IsFolder) -> Plan:
        from ..resolve.catalog import Catalog
        from .planning import plan_for

        return plan_for(Catalog(*directories), is_folder, blueprint, team)

    return cached(root.absolute(), ("plan", specs, blueprint, team), directories, Plan, compute)


def compile_runtime(root: Path, specs: Path | None, name: str) -> Runtime | None:
    """Returns None for a local runtime. Raises as `compile_plan` does."""
    from .planning import runtime_for

    return runtime_for(open_catalog(root, specs), name)


def compile_workspace(root: Path, specs: Path | None, team: str) -> Workspace:
    """Returns a team's `workspace`, even if its blueprint has errors. Raises as `compile_plan` does."""
    directories = _read_directories(root, specs)

    def compute(_: IsFolder) -> Workspace:
        from ..resolve.catalog import Catalog
        from .planning import workspace_for

        return workspace_for(Catalog(*directories), team)

    return cached(root.absolute(), ("workspace", specs, team), directories, Workspace, compute)


def lint(root: Path, specs: Path | None = None, files: Sequence[Path] = ()) -> list[Diagnostic]:
    """Returns every finding, or with `files` only those in these files and the specs that depend on them."""
    directories = _read_directories(root, specs)
    folder = (specs or root / "specs").absolute()
    chosen = None
    if files:
        from ..lint.selection import select

        own_specs, _ = directories
        chosen = select(folder, own_specs, [Path(file) for file in files])

    def compute(is_folder: IsFolder) -> list[Diagnostic]:
        from ..lint.driver import findings
        from ..resolve.catalog import Catalog

        return findings(Catalog(*directories), is_folder, chosen)

    return cached(root.absolute(), ("lint", folder, chosen), directories, list[Diagnostic], compute)


def open_catalog(root: Path, specs: Path | None = None) -> "Catalog":
    """Returns the repository's specs together with the built-in ones."""
    from ..resolve.catalog import Catalog

    return Catalog(*_read_directories(root, specs))


def _read_directories(root: Path, specs: Path | None) -> tuple[SpecDirectory, SpecDirectory]:
    if specs and not specs.is_dir():
        raise UserError(
            f"There is no folder {specs}.", "Give --specs the folder that holds blueprints/ and roles/."
        )
    return read_spec_directory(specs or root / "specs"), read_spec_directory(BUILT_IN)
