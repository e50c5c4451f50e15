"""Gets results test by test out of a command. A further test runner is one file and one line here."""

from ...context.job_context import JobContext
from ...model.jobs import CheckCommand
from .cargo import CargoReport
from .go import GoReport
from .junit import JUnitReport, PytestReport
from .node import NodeReport
from .package_scripts import PackageScriptsReport
from .report import Report
from .unittest import UnittestReport

_BY_TOOL: dict[str | None, type[Report]] = {
    "pytest": PytestReport,
    "unittest": UnittestReport,
    "node": NodeReport,
    "go": GoReport,
    "cargo": CargoReport,
}


def report_for(check_command: CheckCommand, context: JobContext) -> Report | None:
    """A report for one run of the command. A gate's own `junit` goes before what its tool offers."""
    kind = JUnitReport if check_command.junit else _BY_TOOL.get(check_command.tool)
    return kind(check_command, context) if kind else None


def second_run_report(check_command: CheckCommand, context: JobContext) -> Report | None:
    """A report for a second run, where a failed test could hide another failure."""
    return (
        PackageScriptsReport(check_command, context)
        if check_command.tool == "node" and len(check_command.pinned) > 1
        else None
    )
