"""The ways into the compiler. The passes are loaded only if the cache has no answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .cache import remembered
from .diagnostics import BrokenSpecs, Diagnostic
from .paths import IsFolder
from .plan import Plan, Runtime, Workspace
from .refusal import Refusal
from .sources import BUILT_IN, Shelf, read_shelf

if TYPE_CHECKING:
    from .catalog import Catalog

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
    """Raises a Refusal for an unknown name, and BrokenSpecs for errors in the specs that the plan uses."""
    shelves = _shelves(root, specs)

    def work(is_folder: IsFolder) -> Plan:
        from .catalog import Catalog
        from .planning import plan_for

        return plan_for(Catalog(*shelves), is_folder, blueprint, team)

    return remembered(root.absolute(), ("plan", specs, blueprint, team), shelves, Plan, work)


def compile_runtime(root: Path, specs: Path | None, name: str) -> Runtime | None:
    """None for a local one. Raises as `compile_plan` does."""
    from .planning import runtime_for

    return runtime_for(open_catalog(root, specs), name)


def compile_workspace(root: Path, specs: Path | None, team: str) -> Workspace:
    """A team's `workspace`, whatever errors its blueprint has. Raises as `compile_plan` does."""
    shelves = _shelves(root, specs)

    def work(_: IsFolder) -> Workspace:
        from .catalog import Catalog
        from .planning import workspace_for

        return workspace_for(Catalog(*shelves), team)

    return remembered(root.absolute(), ("workspace", specs, team), shelves, Workspace, work)


def lint(root: Path, specs: Path | None = None, files: Sequence[Path] = ()) -> list[Diagnostic]:
    """Every finding. With `files`: those in these files, and in the specs that rest on them."""
    shelves = _shelves(root, specs)
    folder = (specs or root / "specs").absolute()
    chosen = None
    if files:
        from .selection import select

        chosen = select(folder, shelves[0], [Path(file) for file in files])

    def work(is_folder: IsFolder) -> list[Diagnostic]:
        from .catalog import Catalog
        from .linting import findings

        return findings(Catalog(*shelves), is_folder, chosen)

    return remembered(root.absolute(), ("lint", folder, chosen), shelves, list[Diagnostic], work)


def open_catalog(root: Path, specs: Path | None = None) -> "Catalog":
    """The repository's specs, laid over the built-in ones."""
    from .catalog import Catalog

    return Catalog(*_shelves(root, specs))


def _shelves(root: Path, specs: Path | None) -> tuple[Shelf, Shelf]:
    if specs and not specs.is_dir():
        raise Refusal(
            f"There is no folder {specs}.", "Give --specs the folder that holds blueprints/ and roles/."
        )
    return read_shelf(specs or root / "specs"), read_shelf(BUILT_IN)
