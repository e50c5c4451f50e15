"""`cargo test`, whose stable releases report only in text."""

import re

from ....compiler.plan import Command
from ...context.job_context import JobContext
from ...model.jobs import CheckCommand, TestState
from .report import Report

_TARGET = re.compile(r"\s+(?:Running .*/([\w-]+)-[0-9a-f]{16}\)?|Doc-tests (\S+))$")
_TEST = re.compile(r"test (.{1,1000}?)(?: - should panic)? \.\.\. (.*)")
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\).*")
_CUT_SHORT = re.compile(r"error: could not compile|\s*process didn't exit successfully")
_STATES: dict[str, TestState] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


class CargoReport(Report):
    BY_LINE = True
    _crate = ""
    _running = ""
    _quoting = False
    """Within the output of failed tests, which may look like anything."""

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        super().__init__(check_command, context)
        self._doc_tests: list[tuple[str, str, str, int, TestState]] = []

    def prepare(self) -> Command:
        return (*self.runner.command, "--no-fail-fast", "--color=never")

    def watch(self, line: str) -> str:
        if line == "failures:" or line.startswith("test result: "):
            self._quoting = line == "failures:"
        elif target := _TARGET.match(line):
            self._crate, self._quoting = target[1] or target[2], False
        elif not self._quoting:
            self.cut_short |= bool(_CUT_SHORT.match(line))
            self._on_progress(line)
        return f"{line}\n"

    def _on_progress(self, line: str) -> None:
        """With one thread, what a test prints can come between its name and its result."""
        if test := _TEST.search(line):
            self._running, line = test[1], test[2]
        if self._running and (state := _STATES.get(line.partition(",")[0])):
            if doc := _DOC_TEST.fullmatch(self._running):
                self._doc_tests.append((self._crate, doc[2] or "crate", doc[1], int(doc[3]), state))
            else:
                self.add(self._crate, self._running, state)
            self._running = ""

    def collect(self) -> None:
        """Any edit changes the line of a doc test, so the line only orders those of one item."""
        for crate, item, _, _, state in sorted(self._doc_tests):
            self.add(crate, f"{item}[doc]", state)
