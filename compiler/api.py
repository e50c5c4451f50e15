"""The ways into the compiler. The passes are loaded only if the cache has no answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .cache import cached
from .diagnostics import BrokenSpecs, Diagnostic
from .errors import UserError
from .globs import IsFolder
from .plan import Plan, Runtime, Workspace
from .sources import BUILT_IN, SpecDirectory, read_spec_directory

if TYPE_CHECKING:
    from .resolve.catalog import Catalog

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
    """The nearest folder that has `.git`, or else `cwd`."""
    cwd = cwd.absolute()
    return next((folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists()), cwd)


def compile_plan(
    root: Path, specs: Path | None = None, *, blueprint: str | None = None, team: str | None = None
) -> Plan:
    """Raises a UserError for an unknown name, and BrokenSpecs for errors in the specs that the plan uses."""
    directories = _directories(root, specs)

    def work(is_folder: IsFolder) -> Plan:
        from .planning import plan_for
        from .resolve.catalog import Catalog

        return plan_for(Catalog(*directories), is_folder, blueprint, team)

    return cached(root.absolute(), ("plan", specs, blueprint, team), directories, Plan, work)


def compile_runtime(root: Path, specs: Path | None, name: str) -> Runtime | None:
    """None for a local one. Raises as `compile_plan` does."""
    from .planning import runtime_for

    return runtime_for(open_catalog(root, specs), name)


def compile_workspace(root: Path, specs: Path | None, team: str) -> Workspace:
    """A team's `workspace`, whatever errors its blueprint has. Raises as `compile_plan` does."""
    directories = _directories(root, specs)

    def work(_: IsFolder) -> Workspace:
        from .planning import workspace_for
        from .resolve.catalog import Catalog

        return workspace_for(Catalog(*directories), team)

    return cached(root.absolute(), ("workspace", specs, team), directories, Workspace, work)


def lint(root: Path, specs: Path | None = None, files: Sequence[Path] = ()) -> list[Diagnostic]:
    """Every finding. With `files`: those in these files, and in the specs that rest on them."""
    directories = _directories(root, specs)
    folder = (specs or root / "specs").absolute()
    chosen = None
    if files:
        from .lint.selection import select

        chosen = select(folder, directories[0], [Path(file) for file in files])

    def work(is_folder: IsFolder) -> list[Diagnostic]:
        from .lint.driver import findings
        from .resolve.catalog import Catalog

        return findings(Catalog(*directories), is_folder, chosen)

    return cached(root.absolute(), ("lint", folder, chosen), directories, list[Diagnostic], work)


def open_catalog(root: Path, specs: Path | None = None) -> "Catalog":
    """The repository's specs, laid over the built-in ones."""
    from .resolve.catalog import Catalog

    return Catalog(*_directories(root, specs))


def _directories(root: Path, specs: Path | None) -> tuple[SpecDirectory, SpecDirectory]:
    if specs and not specs.is_dir():
        raise UserError(
            f"There is no folder {specs}.", "Give --specs the folder that holds blueprints/ and roles/."
        )
    return read_spec_directory(specs or root / "specs"), read_spec_directory(BUILT_IN)
