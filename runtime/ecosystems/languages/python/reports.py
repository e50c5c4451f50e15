"""Reads the results of pytest, and of unittest and Django's runner."""

import shlex
from collections.abc import Mapping

from .....compiler.plan import Command
from ...toolkit.junit import JUnitReport
from ...toolkit.report import Report, lines_in

_WHOLE_SUITE = ("--continue-on-collection-errors", "--maxfail=0")
"""One bad file, or `-x` in the settings, must not hide how the other tests do."""


class PytestReport(JUnitReport):
    def prepare(self) -> Command:
        command = self.check_command.command
        if self._is_behind_make:
            return (*command, "ORCHESTRATE_TARGET=$@")
        prefix = f"--junit-prefix={self.check_command.folder.replace('/', '.')}"
        return (*command, *_WHOLE_SUITE, prefix, f"--junitxml={self.folder / 'junit.xml'}")

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        if not self._is_behind_make:
            return {}
        # pytest expands the variable, so each target that calls pytest leaves a report of its own.
        options = shlex.join((*_WHOLE_SUITE, f"--junitxml={self.folder}/${{ORCHESTRATE_TARGET}}.xml"))
        return {"PYTEST_ADDOPTS": f"{given.get('PYTEST_ADDOPTS', '')} {options}"}

    @property
    def _is_behind_make(self) -> bool:
        return self.check_command.command[0] == "make"


class UnittestReport(Report):
    """Reads what `startup/teamwright_unittest.py` writes."""

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        return {"ORCHESTRATE_UNITTEST_REPORT": str(self.folder)}

    def collect(self) -> None:
        files = [file for file in self.folder.glob("*.jsonl") if file.is_file()]
        if not files:
            raise ValueError("none was written at the end of the test run")
        for file in files:
            for line in lines_in(file.read_bytes()):
                if line.name:
                    self.add(self.relative(line.file), line.name, line.state)
                elif line.state == "failed":
                    self.add_broken(line.file)
