"""Compares a suite's results with the base's, test by test: which fail, which may, and which are gone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from msgspec import Struct

from ..model.jobs import Checked, TestState

Tests = Mapping[str, TestState]
_SEPARATORS = re.compile(r"\.py(?=::|$)|::|/")
_FURTHER_FAILURE = re.compile(r"\[failure [\w ]+\]$")
"""How an id ends if it stands for a test's second failure."""
_SUBTEST = re.compile(r"\[(outside any subtest|[(\[].*[)\]])\]$")
"""How the id of a failed subtest of unittest ends."""
_RAN = ("passed", "failed")
_RED = ("failed", "broken")


class SuiteRules(Struct, frozen=True):
    base: Checked | None
    """The same check's outcome on the base."""
    known_failures: Sequence[Sequence[str] | Literal["base"]]
    """What the gate and the run each allow to stay red: patterns of tests, or all that is red at the base."""
    retires: Sequence[str]
    """Patterns of the tests that may be removed."""


class SuiteResult(Struct, frozen=True, kw_only=True):
    green: bool
    is_empty: bool = False
    """A report was asked for, and no test in it ran."""
    failing: tuple[str, ...] = ()
    tolerated: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()


def assess(outcome: Checked, rules: SuiteRules) -> SuiteResult:
    if outcome.tests is None:
        return SuiteResult(green=bool(outcome.passed))
    red = outcome.failing_tests
    # Old failures are no excuse for a suite that cannot even be loaded.
    any_ran = any(state in _RAN for state in outcome.tests.values())
    tolerated = _known_failures(outcome, rules) if any_ran else ()
    if tolerated and rules.base:
        red += _files_not_loaded(rules.base, outcome)

    gone = _missing_tests(rules.base, outcome) if rules.base else []
    retired = {test for test in gone if _matches_any(test, rules.retires)}
    missing = tuple(test for test in gone if test not in retired)
    exit_status_is_explained = outcome.passed or (bool(red) and not outcome.unexplained)
    return SuiteResult(
        green=exit_status_is_explained and len(tolerated) == len(red) and not missing,
        is_empty=all(state == "skipped" for state in outcome.tests.values()),
        failing=tuple(sorted(set(red).difference(tolerated))),
        tolerated=tolerated,
        missing=missing,
        retired=tuple(sorted(retired)),
    )


def no_worse(outcome: Checked, earlier: Checked, rules: SuiteRules) -> bool:
    """For a red outcome: whether the gate was red already, and nothing that worked has stopped working."""
    before, after = assess(earlier, rules), assess(outcome, rules)
    if before.green or earlier.passed is None:
        return False
    if outcome.unexplained and earlier.tests and not earlier.unexplained:
        return False
    for test in after.failing:
        if "passed" in earlier.states_of(test) and not _was_as_red(test, earlier, outcome):
            return False
    return set(after.missing) <= set(before.missing)


def newly_red(outcome: Checked, earlier: Checked) -> tuple[str, ...]:
    """Returns the ids under which a test fails that did not fail before."""
    return tuple(test for test in outcome.failing_tests if not _was_as_red(test, earlier, outcome))


def _known_failures(outcome: Checked, rules: SuiteRules) -> tuple[str, ...]:
    base = rules.base
    excuses_base = "base" in rules.known_failures
    patterns: list[str] = []
    for given in rules.known_failures:
        if given != "base":
            patterns += given

    def is_known(test: str) -> bool:
        if base and _count_red(base.states_of(test)):
            # Where tests share an id, excusing the one that was red must not excuse the others.
            is_excused = excuses_base or _matches_any(test, patterns)
            return is_excused and _was_as_red(test, base, outcome)
        if base and excuses_base and _was_as_red(test, base, outcome):
            return True
        return _matches_any(test, patterns)

    return tuple(test for test in outcome.failing_tests if is_known(test))


def _was_as_red(test: str, earlier: Checked, outcome: Checked) -> bool:
    """Tests that share an id are told apart by their order. If their number has changed, they are counted."""
    before, now = earlier.states_of(test), outcome.states_of(test)
    if earlier.rows is None:
        # An older version kept one state for an id and all its failures.
        plain_id = _SUBTEST.sub("", _FURTHER_FAILURE.sub("", test))
        return _count_red(before or earlier.states_of(plain_id)) > 0
    if len(before) == len(now):
        return all(old in _RED for old, new in zip(before, now, strict=True) if new in _RED)
    return _count_red(now) <= _count_red(before)


def _count_red(states: Iterable[TestState]) -> int:
    return sum(state in _RED for state in states)


def _files_not_loaded(base: Checked, outcome: Checked) -> tuple[str, ...]:
    """A test file that is newly absent from the report may be a further cause of the exit status."""
    if base.rows is None:
        # An older version did not look for such files.
        return ()
    paths = sorted(set(outcome.unreported).difference(base.unreported))
    return tuple(f"{path}::(not in the report, so it may not load)" for path in paths)


def _missing_tests(base: Checked, outcome: Checked) -> list[str]:
    """Returns the ids that no longer run, and those that several tests share and fewer now run under."""
    if base.rows is None or outcome.rows is None or not (base.rows or outcome.rows):
        return _no_longer_run(base.tests or {}, outcome.tests or {})
    before, now = _times_run(base), _times_run(outcome)
    missing = _no_longer_run(_as_states(before), _as_states(now))
    # A test may have moved to another file, so the count for its bare name has to fall too.
    lost_names = _times_run_by_name(before) - _times_run_by_name(now)
    for test in base.rows:
        if now.get(test, 0) < before[test] and _name(_function(test)) in lost_names:
            missing.append(test)
    return list(dict.fromkeys(missing))


def _times_run(outcome: Checked) -> dict[str, int]:
    counts: dict[str, int] = {}
    for test in outcome.tests or ():
        if _FURTHER_FAILURE.search(test):
            counts[test] = 0
        else:
            counts[test] = sum(state in _RAN for state in outcome.states_of(test))
    return counts


def _as_states(times_run: Mapping[str, int]) -> Tests:
    return {test: "passed" if times else "skipped" for test, times in times_run.items()}


def _times_run_by_name(times_run: Mapping[str, int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for test, times in times_run.items():
        counts[_name(_function(test))] += times
    return counts


def _no_longer_run(base: Tests, now: Tests) -> list[str]:
    """Returns the tests that ran only at the base. One that moved, or has other parameters, still runs."""
    ran = [test for test, state in base.items() if state in _RAN]
    if all(now.get(test) in _RAN for test in ran):
        return []
    old_functions = dict.fromkeys(_function(test) for test in ran)
    running = {_function(test) for test, state in now.items() if state in _RAN}
    # Each new function can account for one old function of the same name, which has moved.
    new_names = Counter(_name(function) for function in running if function not in old_functions)
    for function in old_functions:
        if function not in running and new_names[_name(function)] > 0:
            new_names[_name(function)] -= 1
            running.add(function)
    return [test for test in ran if now.get(test) == "skipped" or _function(test) not in running]


def _function(test: str) -> str:
    """Returns the id without its parameters: `a.py::test_x` for `a.py::test_x[1]`."""
    place, separator, name = _FURTHER_FAILURE.sub("", test).partition("::")
    if name.endswith("]"):
        name = name.partition("[")[0]
    return place + separator + name


def _name(function: str) -> str:
    return function.rpartition("::")[2]


def _matches_any(test: str, patterns: Iterable[str]) -> bool:
    """A pattern is an id as the report or the runner spells it, or the end of one, with `*` for any text."""
    spellings = [_dotted(test), _dotted(_FURTHER_FAILURE.sub("", test)), _dotted(_function(test))]
    for pattern in patterns:
        for glob in _globs(pattern):
            if any(fnmatchcase(spelling, glob) for spelling in spellings):
                return True
    return False


def _globs(pattern: str) -> tuple[str, ...]:
    """A path or a class covers the tests in it. A bare name is a test's, even if a file shares it."""
    glob = f"*{_dotted(pattern)}".replace("[", "[[]").replace("?", "[?]")
    return (glob,) if pattern.isidentifier() else (glob, f"{glob}.*")


def _dotted(test: str) -> str:
    """Gives the runners' and the reports' ids one spelling: `.tests.a.test_x` for `tests/a.py::test_x`."""
    dotted = re.sub(r"\.+", ".", _SEPARATORS.sub(".", test)).strip(".")
    return dotted if dotted.startswith("*") else f".{dotted}"
