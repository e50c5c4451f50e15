"""Makes unittest's runner, which Django uses too, write how each test did. `sitecustomize` loads it."""
# ruff: noqa: PTH123

import json
import os
import re
import sys
import unittest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VARIABLE = "ORCHESTRATE_UNITTEST_REPORT"
original_run: "Any" = unittest.TextTestRunner.run  # pyright: ignore[reportUnknownMemberType]


def run(runner: "Any", suite: "Any") -> "Any":
    # The variable is unset during the run, so that a suite which a test runs is not reported.
    folder = os.environ.pop(VARIABLE, None)
    if folder is None:
        return original_run(runner, suite)
    started: list[Any] = []
    make_result = runner._makeResult
    runner._makeResult = lambda: recording_starts(make_result(), started)
    result = original_run(runner, suite)
    os.environ[VARIABLE] = folder
    skipped = [test for test, _ in result.skipped + result.expectedFailures if not hasattr(test, "test_case")]
    failed = [test for test, _ in result.failures + result.errors] + result.unexpectedSuccesses
    # Each test gets one line, with its worst state. Several tests may share an id.
    lines = {id(test): report_line(test, "passed") for test in started}
    by_id = {test.id(): test for test in started}
    for state, tests in (("skipped", skipped), ("failed", failed)):
        for test in tests:
            whole = getattr(test, "test_case", test)
            if id(whole) not in lines:  # Django's parallel runner reports copies.
                whole = by_id.get(whole.id(), whole)
            lines[id(whole)] = report_line(whole, state)
    with open(f"{folder}/{os.getpid()}.jsonl", "a") as report:
        report.writelines(json.dumps(line) + "\n" for line in [*lines.values(), *subtest_lines(failed)])
    return result


def subtest_lines(failed: "list[Any]") -> "list[dict[str, str]]":
    """Each failed subtest has an id of its own, so that a known failure does not excuse the others."""
    with_subtests = {test.test_case.id() for test in failed if hasattr(test, "test_case")}
    lines: list[dict[str, str]] = []
    for test in failed:
        whole = getattr(test, "test_case", test)
        if whole.id() in with_subtests:
            label = test.id()[len(whole.id()) :].strip() or "outside any subtest"
            label = re.sub(r" at 0x[0-9a-f]+", "", label)  # An object's address differs in every run.
            found = report_line(whole, "failed")
            lines.append({**found, "name": f"{found['name']}[{label}]"})
    return lines


def recording_starts(result: "Any", started: "list[Any]") -> "Any":
    start = result.startTest

    def start_test(test: "Any") -> None:
        started.append(test)
        start(test)

    result.startTest = start_test
    return result


def report_line(test: "Any", state: str) -> "dict[str, str]":
    kind = test.__class__
    if kind.__module__ == "doctest":
        return {"file": test.id(), "name": "doctest", "state": state}
    if kind.__module__ in ("unittest.loader", "unittest.suite"):  # Loading or setting up failed.
        return {"file": test.id().replace("unittest.loader._FailedTest.", ""), "name": "", "state": state}
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or kind.__module__
    return {"file": file, "name": f"{kind.__name__}::{test.id().rpartition('.')[2]}", "state": state}


unittest.TextTestRunner.run = run  # pyright: ignore[reportAttributeAccessIssue]
