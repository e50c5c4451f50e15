"""Gets results test by test out of a command. A further test runner is one file and one line here."""

from ...jobs import Runner
from ...site import Site
from .cargo import Cargo
from .go import Go
from .junit import JUnit, Pytest
from .node import Node
from .package_scripts import PackageScripts
from .report import Report
from .unittest import Unittest

_BY_TOOL: dict[str | None, type[Report]] = {
    "pytest": Pytest,
    "unittest": Unittest,
    "node": Node,
    "go": Go,
    "cargo": Cargo,
}


def report_for(runner: Runner, site: Site) -> Report | None:
    """A report for one run of the command. A gate's own `junit` goes before what its tool offers."""
    kind = JUnit if runner.junit else _BY_TOOL.get(runner.tool)
    return kind(runner, site) if kind else None


def inquest_for(runner: Runner, site: Site) -> Report | None:
    """A report for a second run, where a failed test could hide another failure."""
    return PackageScripts(runner, site) if runner.tool == "node" and len(runner.pinned) > 1 else None
