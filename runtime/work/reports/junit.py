"""JUnit XML: a gate's own `junit`, and pytest."""

import os
import shlex
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from ....compiler.plan import Command
from ...jobs import TestState
from .report import Report


class JUnit(Report):
    """`junit` names a file, a folder of XML files or a glob."""

    def prepare(self) -> Command:
        # Only what the command then writes has a later date. Deleting could take a source file that matches.
        for file in self._files():
            os.utime(file, (0, 0))
        return self.runner.command

    def collect(self) -> None:
        written = [file for file in self._files() if file.stat().st_mtime]
        if not (written or self.runner.partial):
            raise ValueError(f"none was written at {self.runner.junit or 'the end of the test run'}")
        self.cut_short = self.runner.partial
        place_of = cache(self._place)
        for case, suites in (found for file in written for found in _cases(file)):
            if not _is_no_test(case):
                self.add(place_of(_owner(case, suites)), case.get("name", ""), _state(case))
            elif _state(case) == "failed":
                self.add_broken(place_of(".".join(filter(None, (_class(case), case.get("name"))))))

    def _files(self) -> list[Path]:
        root, pattern = self.site.folder.resolve(), os.path.normpath(self.runner.junit or "")
        named = root / pattern
        if named.is_dir():
            found = named.rglob("*.xml")
        else:
            found = root.glob(pattern) if "*" in pattern and not pattern.startswith("/") else [named]
        return [file for file in sorted(found) if file.is_file() and file.resolve().is_relative_to(root)]

    def _place(self, owner: str) -> str:
        """pytest's `tests.test_calc.TestSums` becomes `tests/test_calc.py::TestSums`, as it prints it."""
        if owner.startswith("/"):
            return self.relative(owner)
        parts = owner.split(".")
        for cut in range(len(parts), 0, -1):
            file = "/".join(parts[:cut]) + ".py"
            if os.access(self.site.folder / file, os.F_OK):
                return "::".join((file, *parts[cut:]))
        return owner


class Pytest(JUnit):
    # One bad file, or `-x` in the settings, must not hide how the other tests do.
    _WHOLE_SUITE = ("--continue-on-collection-errors", "--maxfail=0")

    def prepare(self) -> Command:
        if self._is_behind_make:
            return (*self.runner.command, "ORCHESTRATE_TARGET=$@")
        prefix = f"--junit-prefix={self.runner.folder.replace('/', '.')}"
        return (*self.runner.command, *self._WHOLE_SUITE, prefix, f"--junitxml={self.folder / 'junit.xml'}")

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        if not self._is_behind_make:
            return {}
        # pytest expands the variable, so each target that calls it leaves a report of its own.
        ours = shlex.join((*self._WHOLE_SUITE, f"--junitxml={self.folder}/${{ORCHESTRATE_TARGET}}.xml"))
        return {"PYTEST_ADDOPTS": f"{given.get('PYTEST_ADDOPTS', '')} {ours}"}

    @property
    def _is_behind_make(self) -> bool:
        return self.runner.command[0] == "make"

    def _files(self) -> list[Path]:
        return [file for file in sorted(self.folder.rglob("*.xml")) if file.is_file()]


def _cases(file: Path) -> Iterator[tuple[Element, list[str]]]:
    """Each test case with the names of the suites around it."""
    suites: list[str] = []
    try:
        for event, element in iterparse(file, ("start", "end")):
            if element.tag == "testsuite":
                suites = [*suites, element.get("name", "")] if event == "start" else suites[:-1]
            elif element.tag == "testcase" and event == "end":
                yield element, suites
                element.clear()
    except (ParseError, LookupError) as error:
        raise ValueError(f"{file.name} is not XML ({error})") from None


def _owner(case: Element, suites: list[str]) -> str:
    return _class(case) or case.get("file") or " ".join(suites) or "test"


def _class(case: Element) -> str:
    """Node calls every class "test", which tells nothing."""
    return "" if case.get("classname") == "test" else case.get("classname", "")


def _is_no_test(case: Element) -> bool:
    """pytest and Node list a file that did not load as a case. It goes when the file is mended."""
    uncollected = any(child.get("message") == "collection failure" for child in case)
    return uncollected or (case.get("classname") == "test" and case.get("name", "").startswith("/"))


def _state(case: Element) -> TestState:
    """An expected failure is marked `skipped`, by Node along with its `failure`."""
    marks = {child.tag for child in case}
    if "skipped" in marks or case.get("status") in ("notrun", "disabled"):
        return "skipped"
    return "failed" if marks & {"failure", "error"} else "passed"
