"""What every kind of report has in common."""

import os
import tempfile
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
_WORST_LAST: tuple[TestState, ...] = ("passed", "skipped", "failed", "broken")


class ReportLine(Struct):
    """What our own reporters write for each test."""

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


class Report:
    BY_LINE = False
    """Its results are in the command's output, which goes through `watch`."""

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        self.runner, self.context = check_command, context
        self.rows: dict[str, list[TestState]] = {}
        """The states of the tests that have each id, in the report's order."""
        self.unreported: tuple[str, ...] = ()
        self.cut_short = False
        """Something else may have failed, such as a build, so the failed tests are not the whole story."""

    @property
    def failed(self) -> list[str]:
        return [test for test, states in self.rows.items() if _worst(states) in ("failed", "broken")]

    def pinned(self) -> dict[str, str]:
        """The files that define the command, made to report."""
        return self.runner.pinned

    def prepare(self) -> Command:
        """The command, made to report."""
        return self.runner.command

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """Those that make it report, where it would have the `given` ones."""
        return {}

    def watch(self, line: str) -> str:
        """Takes a line of output, and gives what a person should read in its place."""
        return f"{line}\n"

    def collect(self) -> None:
        """Reads what the command left. Raises one of `UNREADABLE` where that is missing or unsound."""

    def add(self, place: str, name: str, state: TestState) -> None:
        self.rows.setdefault(mask(f"{place}::{name}"), []).append(state)

    def add_broken(self, place: str) -> None:
        self.add(place, "(outside any test)", "broken")

    def relative(self, path: str) -> str:
        """The same in every checkout."""
        return os.path.relpath(Path(self.context.folder, path).resolve(), self.context.folder.resolve())

    @cached_property
    def folder(self) -> Path:
        """New for each run, and outside the checkout, so that no earlier report can be in it."""
        return Path(tempfile.mkdtemp(prefix="report-", dir=self.context.temp))
