"""JUnit XML: a gate's own `junit`, and pytest."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from ....compiler.plan import Command
from ...model.jobs import TestState
from ...processes.masking import mask
from .omissions import omitted_files
from .report import Report

_FAILURES = ("failure", "error")
_JEST_UNLOADED = "Test suite failed to run"
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")


class JUnitReport(Report):
    """`junit` names a file, a folder of XML files or a glob."""

    def prepare(self) -> Command:
        # Only what the command then writes has a later date. Deleting could take a source file that matches.
        for file in self._files():
            os.utime(file, (0, 0))
        return self.runner.command

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        # Without it, jest-junit leaves out a file that cannot load.
        return {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}

    def collect(self) -> None:
        written = [file for file in self._files() if file.stat().st_mtime]
        if not (written or self.runner.partial):
            raise ValueError(f"none was written at {self.runner.junit or 'the end of the test run'}")
        self.cut_short = self.runner.partial
        place_of = cache(self._place)
        places: set[str] = set()
        names: set[str] = set()
        without_tests: set[str] = set()
        for case, suites in (found for file in written for found in _cases(file)):
            name = case.get("name", "")
            if case.tag == "testsuite" or _is_no_test(case):
                place = _unloaded(case) or "test"
                without_tests.add(place)
                if case.tag == "testsuite" or _state(case) == "failed":
                    self.add_broken(place_of(place))
            else:
                places.update((*suites, case.get("classname", ""), case.get("file", "")))
                names.add(name)
                self._add_case(place_of(_owner(case, suites)), case)
        if self.runner.junit:
            self.unreported = omitted_files(self.context.folder, places, names, without_tests)

    def _add_case(self, place: str, case: Element) -> None:
        """A further failure of one test, as in a subtest, gets an id, so that it cannot hide in the first."""
        name, state = case.get("name", ""), _state(case)
        failures = [child for child in case if child.tag in _FAILURES] if state == "failed" else []
        if failures and _is_teardown(failures[0]) and mask(f"{place}::{name}") in self.rows:
            # pytest lists a failed test a second time if its teardown fails too.
            self.add(place, f"{name}[failure in teardown]", "failed")
            return
        self.add(place, name, state)
        for number in range(2, len(failures) + 1):
            self.add(place, f"{name}[failure {number}]", "failed")

    def _files(self) -> list[Path]:
        root, pattern = self.context.folder.resolve(), os.path.normpath(self.runner.junit or "")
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
            if os.access(self.context.folder / file, os.F_OK):
                return "::".join((file, *parts[cut:]))
        return owner


class PytestReport(JUnitReport):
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
    """Each case, and each suite that failed outside its cases, with the names of the suites around it."""
    suites: list[str] = []
    failed_cases = 0
    failed_before: list[int] = []
    try:
        for event, element in iterparse(file, ("start", "end")):
            if element.tag == "testsuite" and event == "start":
                suites = [*suites, element.get("name", "")]
                failed_before.append(failed_cases)
            elif element.tag == "testsuite":
                has_failed_case = failed_cases > failed_before.pop()
                counts_errors = element.get("errors", "0") not in ("0", "")
                if any(child.tag in _FAILURES for child in element) or (
                    counts_errors and not has_failed_case
                ):
                    failed_cases += 1
                    yield element, suites
                suites = suites[:-1]
            elif element.tag == "testcase" and event == "end":
                failed_cases += any(child.tag in _FAILURES for child in element)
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
    """Some runners list a file that did not load as a case. That case goes when the file is fixed."""
    owner, name = case.get("classname", ""), case.get("name", "")
    if any(child.get("message") == "collection failure" for child in case):
        return True
    is_file = owner == name and bool(_SCRIPT.fullmatch(name))
    return is_file or owner == _JEST_UNLOADED or (owner == "test" and name.startswith("/"))


def _unloaded(case: Element) -> str:
    """The file that such a case stands for."""
    owner, name = _class(case), case.get("name", "")
    return name if owner in ("", name, _JEST_UNLOADED) else f"{owner}.{name}"


def _is_teardown(failure: Element) -> bool:
    return failure.get("message", "").startswith("failed on teardown")


def _state(case: Element) -> TestState:
    """An expected failure is marked `skipped`. Node's `todo` has its `failure` too, and fails nothing."""
    marks = {child.tag for child in case}
    is_todo = any(child.tag == "skipped" and child.get("type") == "todo" for child in case)
    if marks.intersection(_FAILURES) and not is_todo:
        return "failed"
    return "skipped" if "skipped" in marks or case.get("status") in ("notrun", "disabled") else "passed"
