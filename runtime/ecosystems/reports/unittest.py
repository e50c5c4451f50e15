"""Python's unittest and Django's runner, through `startup/teamwright_unittest.py`."""

from collections.abc import Mapping

from .report import Report, lines_in


class UnittestReport(Report):
    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        return {"ORCHESTRATE_UNITTEST_REPORT": str(self.folder)}

    def collect(self) -> None:
        files = [file for file in self.folder.glob("*.jsonl") if file.is_file()]
        if not files:
            raise ValueError("none was written at the end of the test run")
        for line in (line for file in files for line in lines_in(file.read_bytes())):
            if line.name:
                self.add(self.relative(line.file), line.name, line.state)
            elif line.state == "failed":
                self.add_broken(line.file)
