"""The base class for reading a test command's results, test by test."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from ....compiler.plan import Command
from ...context.job_context import JobContext
from ...model.jobs import CheckCommand, Checked, TestState, pack_tests
from ...processes.masking import mask

UNREADABLE = (ValueError, DecodeError, OSError)
"""What `Report.collect` may raise."""
_WORST_LAST: tuple[TestState, ...] = ("passed", "skipped", "failed", "broken")


class Report:
    """The results of one run of one command.

    Before the run, `pinned`, `prepare` and `variables` may ask the test runner for its results. A subclass
    then calls `add` for each test: from `watch` if the results are in the output, or from `collect` if they
    are in files. For JUnit XML, subclass `JUnitReport`.
    """

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        self.check_command = check_command
        self.context = context
        self.rows: dict[str, list[TestState]] = {}
        """For each test id, the states of the tests that have it, in the report's order."""
        self.unreported: tuple[str, ...] = ()
        """The test files that the report seems to leave out."""
        self.cut_short = False
        """Something besides the failed tests may have failed too, such as a build."""

    def pinned(self) -> dict[str, str]:
        """Returns the files that define the command, changed so that it reports."""
        return self.check_command.pinned

    def prepare(self) -> Command:
        """Returns the command, changed so that it reports."""
        return self.check_command.command

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """Returns the variables that make the command report. It would otherwise have the `given` ones."""
        return {}

    def watch(self, line: str) -> str:
        """Takes a line of output, without its newline, and returns the text to show in its place."""
        return f"{line}\n"

    def collect(self) -> None:
        """Reads what the command left. Raises one of `UNREADABLE` if that is missing or malformed."""

    def combine(self, first: Checked, second: Checked) -> Checked:
        """Returns the result of both runs, where this is the report of an `Ecosystem.second_run`."""
        differs = (second.tests, second.rows) != (first.tests, first.rows)
        return replace(first, unexplained=second.unexplained or differs)

    def add(self, place: str, name: str, state: TestState) -> None:
        """Records a test. Its `place`, such as a file or a class, must be the same in every checkout.

        Where the runner prints only names, give its own name as the place.
        """
        self.rows.setdefault(mask(f"{place}::{name}"), []).append(state)

    def add_broken(self, place: str) -> None:
        """Records a failure outside any test, such as a file that does not load."""
        self.add(place, "(outside any test)", "broken")

    def relative(self, path: str) -> str:
        """Returns the path from the checkout's root."""
        return os.path.relpath(Path(self.context.folder, path).resolve(), self.context.folder.resolve())

    @property
    def reads_output(self) -> bool:
        """Whether the subclass has its own `watch`. Other output is not split into lines."""
        return type(self).watch is not Report.watch

    @property
    def failed(self) -> list[str]:
        return [test for test, states in self.rows.items() if _worst(states) in ("failed", "broken")]

    @cached_property
    def folder(self) -> Path:
        """A place for report files. It is new and outside the checkout, so it holds no earlier report."""
        import tempfile  # It is slow to load, and every command loads this module.

        return Path(tempfile.mkdtemp(prefix="report-", dir=self.context.temp))


class ReportLine(Struct):
    """The line of JSON that our own reporter scripts write for each test."""

    file: str
    name: str
    state: TestState


def lines_in(data: bytes) -> list[ReportLine]:
    return json.Decoder(ReportLine).decode_lines(data)


def with_tests(checked: Checked, rows: Mapping[str, Sequence[TestState]]) -> Checked:
    """An id that several tests share is listed in the worst of their states."""
    tests: dict[str, TestState] = {test: _worst(states) for test, states in rows.items()}
    shared = {test: tuple(states) for test, states in rows.items() if len(states) > 1}
    return replace(checked, report=pack_tests(tests), rows=shared)


def _worst(states: Iterable[TestState]) -> TestState:
    return max(states, key=_WORST_LAST.index)
