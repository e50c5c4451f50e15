"""Whether a run that has ended is worth resuming, and with which options."""

from collections.abc import Iterator

from .jobs import Failure
from .state import Run

_MOST_TESTS_COMPARED = 20


def retry_options(run: Run) -> tuple[str, ...]:
    """Returns the options with which `resume` continues an ended run, or none if it has nothing to retry."""
    if run.status == "failed" and failed_on_old_tests(run):
        return ("--known-failures", "--retry-blocked")
    if run.status in ("passed", "failed") and run.stuck_tasks:
        return ("--retry-blocked",)
    return ()


def failed_on_old_tests(run: Run) -> bool:
    """Whether tests that were red before the run are part of why it failed."""
    if run.settings.known_failures:
        return False
    old_tests: list[str] = []
    for red in run.red_at_base.values():
        old_tests += red.tests[:_MOST_TESTS_COMPARED]
    return any(_names_one_of(failure, old_tests) for failure in _gate_failures(run))


def _gate_failures(run: Run) -> Iterator[Failure]:
    """Yields the failures of gates that left a task stuck or the final tree red."""
    for task in run.all_tasks():
        if task.state != "stuck":
            continue
        if task.failures[-1].category == "gate":
            yield task.failures[-1]
        if task.assignment.repair:
            yield task.assignment.cause or Failure("gate", task.assignment.item["brief"])
    for gate in run.final_gates:
        if gate.passed is False:
            yield Failure("gate", gate.detail, gate.code, gate.items)


def _names_one_of(failure: Failure, tests: list[str]) -> bool:
    if not failure.code:
        # Version 0.1.0 stored the ids of tests only as part of the text.
        return any(test in failure.detail for test in tests)
    return any(item.text in tests for item in failure.items)
