"""Chooses the report that gets results, test by test, out of a command."""

from collections.abc import Mapping

from ...context.job_context import JobContext
from ...model.jobs import CheckCommand
from ..table import ECOSYSTEMS
from ..toolkit.junit import JUnitReport
from ..toolkit.report import Report
from .omissions import omitted_files


class _GateReport(JUnitReport):
    """The report of a gate with `junit`. Its writer is unknown, so it may leave out whole files."""

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        # Without this, jest-junit leaves out a file that cannot load.
        return {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}

    def collect(self) -> None:
        super().collect()
        self.unreported = omitted_files(self.context.folder, self.places, self.names, self.without_tests)


def report_for(command: CheckCommand, context: JobContext) -> Report | None:
    """Returns a report for one run of the command. A gate's own `junit` takes precedence over its tool."""
    if command.junit:
        return _GateReport(command, context)
    for ecosystem in ECOSYSTEMS:
        if command.tool and command.tool in ecosystem.reports:
            return ecosystem.reports[command.tool](command, context)
    return None


def second_run_report(command: CheckCommand, context: JobContext) -> Report | None:
    """Returns a report for running a red command again, if a failed test could hide another failure."""
    for ecosystem in ECOSYSTEMS:
        if ecosystem.second_run and (report := ecosystem.second_run(command, context)):
            return report
    return None
