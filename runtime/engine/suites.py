"""A suite's results, test by test, against the base's."""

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
    known_failures: Sequence[Sequence[str] | Literal["base"]]
    retires: Sequence[str]


class SuiteResult(Struct, frozen=True, kw_only=True):
    green: bool
    is_empty: bool = False
    """A report was asked for, and no test in it ran."""
    failing: tuple[str, ...] = ()
    tolerated: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()


def failing(outcome: Checked) -> tuple[str, ...]:
    return tuple(test for test, state in (outcome.tests or {}).items() if state in _RED)


def assess(outcome: Checked, rules: SuiteRules) -> SuiteResult:
    if outcome.tests is None:
        return SuiteResult(green=bool(outcome.passed))
    red = failing(outcome)
    # Old failures are no excuse for a suite that cannot even be loaded.
    tolerated = _known(outcome, rules) if {"passed", "failed"}.intersection(outcome.tests.values()) else ()
    if tolerated and rules.base:
        red += _unloaded(rules.base, outcome)
    gone = _missing(rules.base, outcome) if rules.base else []
    retired = {test for test in gone if _listed(test, rules.retires)}
    missing = tuple(test for test in gone if test not in retired)
    explained = outcome.passed or (bool(red) and not outcome.unexplained)
    return SuiteResult(
        green=explained and len(tolerated) == len(red) and not missing,
        is_empty=all(state == "skipped" for state in outcome.tests.values()),
        failing=tuple(sorted(set(red).difference(tolerated))),
        tolerated=tolerated,
        missing=missing,
        retired=tuple(sorted(retired)),
    )


def no_worse(outcome: Checked, earlier: Checked, rules: SuiteRules) -> bool:
    """For a red outcome: the gate was red already, and nothing that worked has stopped working."""
    before, after = assess(earlier, rules), assess(outcome, rules)
    if (
        before.green
        or earlier.passed is None
        or (outcome.unexplained and earlier.tests and not earlier.unexplained)
    ):
        return False
    broke = any(_has_broken(test, earlier, outcome) for test in after.failing)
    return not broke and set(after.missing) <= set(before.missing)


def newly_red(outcome: Checked, earlier: Checked) -> tuple[str, ...]:
    """The ids under which a test fails that did not fail before."""
    return tuple(test for test in failing(outcome) if not _was_as_red(test, earlier, outcome))


def _known(outcome: Checked, rules: SuiteRules) -> tuple[str, ...]:
    base = rules.base
    named = [pattern for given in rules.known_failures if given != "base" for pattern in given]

    def is_known(test: str) -> bool:
        if base and any(state in _RED for state in base.states_of(test)):
            is_excused = "base" in rules.known_failures or _listed(test, named)
            return is_excused and _was_as_red(test, base, outcome)
        if base and "base" in rules.known_failures and _was_as_red(test, base, outcome):
            return True
        return _listed(test, named)

    return tuple(filter(is_known, failing(outcome)))


def _was_as_red(test: str, earlier: Checked, outcome: Checked) -> bool:
    """Tests that share an id are told apart by their order. If their number has changed, they are counted."""
    before, now = earlier.states_of(test), outcome.states_of(test)
    if earlier.rows is None:  # An older version kept one state for an id and all its failures.
        before = before or earlier.states_of(_SUBTEST.sub("", _FURTHER_FAILURE.sub("", test)))
        return any(state in _RED for state in before)
    if len(before) == len(now):
        return all(old in _RED for old, new in zip(before, now, strict=True) if new in _RED)
    return sum(state in _RED for state in now) <= sum(state in _RED for state in before)


def _has_broken(test: str, earlier: Checked, outcome: Checked) -> bool:
    return "passed" in earlier.states_of(test) and not _was_as_red(test, earlier, outcome)


def _unloaded(base: Checked, outcome: Checked) -> tuple[str, ...]:
    """A test file that is newly absent from the report may be a further cause of the exit status."""
    if base.rows is None:  # An older version did not look for them.
        return ()
    paths = sorted(set(outcome.unreported).difference(base.unreported))
    return tuple(f"{path}::(not in the report, so it may not load)" for path in paths)


def _missing(base: Checked, outcome: Checked) -> list[str]:
    if not (base.rows or outcome.rows) or base.rows is None or outcome.rows is None:
        return _gone(base.tests or {}, outcome.tests or {})
    before, now = _times_run(base), _times_run(outcome)
    gone = _gone(_as_states(before), _as_states(now))
    # A row may have moved to another file, so the count for its name has to fall too.
    lost_names = _by_name(before) - _by_name(now)
    thinned = [
        test for test in base.rows if now.get(test, 0) < before[test] and _name(_function(test)) in lost_names
    ]
    return list(dict.fromkeys(gone + thinned))


def _times_run(outcome: Checked) -> dict[str, int]:
    tests = (test for test in outcome.tests or () if not _FURTHER_FAILURE.search(test))
    counts = dict.fromkeys(outcome.tests or (), 0)
    return counts | {test: sum(state in _RAN for state in outcome.states_of(test)) for test in tests}


def _as_states(times_run: Mapping[str, int]) -> Tests:
    return {test: "passed" if times else "skipped" for test, times in times_run.items()}


def _by_name(times_run: Mapping[str, int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for test, times in times_run.items():
        counts[_name(_function(test))] += times
    return counts


def _gone(base: Tests, now: Tests) -> list[str]:
    """Tests that ran at the base and no longer do. One that moved, or has other parameters, still runs."""
    ran = [test for test, state in base.items() if state in ("passed", "failed")]
    if all(now.get(test) in ("passed", "failed") for test in ran):
        return []
    running = {_function(test) for test, state in now.items() if state in ("passed", "failed")}
    arrivals = Counter(map(_name, running.difference(map(_function, ran))))
    for function in dict.fromkeys(map(_function, ran)):
        if function not in running and arrivals[_name(function)] > 0:
            arrivals[_name(function)] -= 1
            running.add(function)
    return [test for test in ran if now.get(test) == "skipped" or _function(test) not in running]


def _function(test: str) -> str:
    place, separator, name = _FURTHER_FAILURE.sub("", test).partition("::")
    return place + separator + (name.partition("[")[0] if name.endswith("]") else name)


def _name(function: str) -> str:
    return function.rpartition("::")[2]


def _listed(test: str, patterns: Iterable[str]) -> bool:
    """A pattern is an id as the report or the runner spells it, or the end of one, with `*` for any text."""
    spellings = [_dotted(test), _dotted(_FURTHER_FAILURE.sub("", test)), _dotted(_function(test))]
    globs = (glob for pattern in patterns for glob in _globs(pattern))
    return any(fnmatchcase(spelling, glob) for glob in globs for spelling in spellings)


def _globs(pattern: str) -> tuple[str, ...]:
    """A path or a class covers the tests in it. A bare name is a test's, even if a file shares it."""
    glob = f"*{_dotted(pattern)}".replace("[", "[[]").replace("?", "[?]")
    return (glob,) if pattern.isidentifier() else (glob, f"{glob}.*")


def _dotted(test: str) -> str:
    dotted = re.sub(r"\.+", ".", _SEPARATORS.sub(".", test)).strip(".")
    return dotted if dotted.startswith("*") else f".{dotted}"
