"""`go test -json`."""

from collections import defaultdict

import msgspec

from ....compiler.plan import Command
from ...context.job_context import JobContext
from ...model.jobs import CheckCommand, TestState
from ...processes.output import Tail
from .report import Report

_STATES: dict[str, TestState] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""


class GoReport(Report):
    BY_LINE = True

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        super().__init__(check_command, context)
        self._printed: defaultdict[tuple[str, str], Tail] = defaultdict(Tail)
        self._with_failed_test: set[str] = set()

    def prepare(self) -> Command:
        return (*self.runner.command, "-json")

    def watch(self, line: str) -> str:
        """As without `-json`, a test's output is shown only if it fails."""
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError:
            return f"{line}\n"
        if not event.test:
            return self._on_package(event)
        if event.action not in _STATES:
            self._printed[event.package, event.test].write(event.output)
            return ""
        # The subtests of a table are its parameters.
        test, _, case = event.test.partition("/")
        self.add(event.package, f"{test}[{case}]" if case else test, _STATES[event.action])
        printed = self._printed.pop((event.package, event.test), Tail())
        if event.action == "fail":
            self._with_failed_test.add(event.package)
        return printed.text if event.action == "fail" else ""

    def _on_package(self, event: _Event) -> str:
        if event.action != "fail":
            return event.output
        unfinished = [key for key in self._printed if key[0] == event.package]
        self.cut_short |= bool(unfinished)
        if event.package not in self._with_failed_test:
            self.add_broken(event.package)
        return "".join(self._printed.pop(key).text for key in unfinished)
