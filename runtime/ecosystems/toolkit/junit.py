"""Reads JUnit XML. Test runners write it in different ways, and any of them may be behind a gate."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from ....compiler.plan import Command
from ...context.job_context import JobContext
from ...model.jobs import CheckCommand, TestState
from ...processes.masking import mask
from .report import Report

_JEST_LOAD_ERROR = "Test suite failed to run"
_SCRIPT_FILE = re.compile(r"\S+\.[cm]?[jt]sx?")


class JUnitReport(Report):
    """Reads the XML files that the command writes.

    `CheckCommand.junit` names a file, a folder or a glob in the checkout. Without it, a subclass tells the
    test runner to write into `self.folder`.
    """

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        super().__init__(check_command, context)
        self.names: set[str] = set()
        """The names of the tests."""
        self.places: set[str] = set()
        """The names of their classes, suites and files."""
        self.without_tests: set[str] = set()
        """The places that are listed for another reason, such as an error."""
        self._place_of = cache(self._find_place)

    def prepare(self) -> Command:
        # Old reports get the date zero. We do not delete them, because a source file could match the glob.
        for file in self._files():
            os.utime(file, (0, 0))
        return self.check_command.command

    def collect(self) -> None:
        written = [file for file in self._files() if file.stat().st_mtime]
        if not (written or self.check_command.partial):
            raise ValueError(f"none was written at {self.check_command.junit or 'the end of the test run'}")
        self.cut_short = self.check_command.partial
        for file in written:
            for case, suites in _read_cases(file):
                if case.tag == "testsuite" or _stands_for_file(case):
                    self._add_without_tests(case)
                else:
                    self._add_test(case, suites)

    def _add_without_tests(self, case: Element) -> None:
        place = _file_of(case) or "test"
        self.without_tests.add(place)
        if case.tag == "testsuite" or _state(case) == "failed":
            self.add_broken(self._place_of(place))

    def _add_test(self, case: Element, suites: list[str]) -> None:
        name = case.get("name", "")
        self.names.add(name)
        self.places.update((*suites, case.get("classname", ""), case.get("file", "")))
        place = self._place_of(_class_of(case) or case.get("file") or " ".join(suites) or "test")
        state = _state(case)
        failures = _failures(case) if state == "failed" else []
        if failures and _is_teardown(failures[0]) and mask(f"{place}::{name}") in self.rows:
            # pytest lists a failed test a second time if its teardown fails too.
            self.add(place, f"{name}[failure in teardown]", "failed")
            return
        self.add(place, name, state)
        # Each further failure, as of a subtest, gets its own id, so that the first one cannot excuse it.
        for number in range(2, len(failures) + 1):
            self.add(place, f"{name}[failure {number}]", "failed")

    def _files(self) -> list[Path]:
        if not self.check_command.junit:
            return [file for file in sorted(self.folder.rglob("*.xml")) if file.is_file()]
        root = self.context.folder.resolve()
        pattern = os.path.normpath(self.check_command.junit)
        if (root / pattern).is_dir():
            found = (root / pattern).rglob("*.xml")
        elif "*" in pattern and not pattern.startswith("/"):
            found = root.glob(pattern)
        else:
            found = [root / pattern]
        return [file for file in sorted(found) if file.is_file() and file.resolve().is_relative_to(root)]

    def _find_place(self, owner: str) -> str:
        """pytest's `tests.test_calc.TestSums` becomes `tests/test_calc.py::TestSums`, as pytest prints it."""
        if owner.startswith("/"):
            return self.relative(owner)
        parts = owner.split(".")
        for cut in range(len(parts), 0, -1):
            file = "/".join(parts[:cut]) + ".py"
            if os.access(self.context.folder / file, os.F_OK):
                return "::".join((file, *parts[cut:]))
        return owner


def _read_cases(file: Path) -> Iterator[tuple[Element, list[str]]]:
    """Yields each case, and each suite that failed outside its cases, with the suites around it."""
    suites: list[str] = []
    failures_so_far = 0
    failures_before_suite: list[int] = []
    try:
        for event, element in iterparse(file, ("start", "end")):
            if element.tag == "testsuite" and event == "start":
                suites = [*suites, element.get("name", "")]
                failures_before_suite.append(failures_so_far)
            elif element.tag == "testsuite":
                has_failed_case = failures_so_far > failures_before_suite.pop()
                counts_errors = element.get("errors", "0") not in ("0", "")
                if _failures(element) or (counts_errors and not has_failed_case):
                    failures_so_far += 1
                    yield element, suites
                suites = suites[:-1]
            elif element.tag == "testcase" and event == "end":
                if _failures(element):
                    failures_so_far += 1
                yield element, suites
                element.clear()
    except (ParseError, LookupError) as error:
        raise ValueError(f"{file.name} is not XML ({error})") from None


def _failures(element: Element) -> list[Element]:
    return [child for child in element if child.tag in ("failure", "error")]


def _class_of(case: Element) -> str:
    """Node calls every class "test", which tells nothing."""
    name = case.get("classname", "")
    return "" if name == "test" else name


def _stands_for_file(case: Element) -> bool:
    """Some runners list a file that did not load as a case. That case goes away when the file is fixed."""
    if any(child.get("message") == "collection failure" for child in case):
        return True
    owner = case.get("classname", "")
    name = case.get("name", "")
    if owner == name and _SCRIPT_FILE.fullmatch(name):
        return True
    return owner == _JEST_LOAD_ERROR or (owner == "test" and name.startswith("/"))


def _file_of(case: Element) -> str:
    owner = _class_of(case)
    name = case.get("name", "")
    return name if owner in ("", name, _JEST_LOAD_ERROR) else f"{owner}.{name}"


def _is_teardown(failure: Element) -> bool:
    return failure.get("message", "").startswith("failed on teardown")


def _state(case: Element) -> TestState:
    """An expected failure is marked `skipped`. Node's `todo` has a `failure` too, but fails nothing."""
    skips = case.findall("skipped")
    is_todo = any(skip.get("type") == "todo" for skip in skips)
    if _failures(case) and not is_todo:
        return "failed"
    if skips or case.get("status") in ("notrun", "disabled"):
        return "skipped"
    return "passed"
