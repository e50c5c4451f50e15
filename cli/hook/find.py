"""Checks `find`, whose arguments are an expression, and predicts the paths that it passes to `xargs`."""

from collections.abc import Sequence
from itertools import takewhile

from .arguments import Match
from .errors import require
from .programs import FIND
from .working_directory import WorkingDirectory, may_match

Test = tuple[str, str]


def split_find(words: Sequence[str], cwd: WorkingDirectory) -> tuple[list[str], list[Test]]:
    """Checks the arguments. Returns the starting points, and each word of the expression with its value."""
    starts = list(takewhile(lambda word: word not in FIND and not word.startswith("-"), words))
    for start in starts:
        cwd.locate(start)
    tests: list[Test] = []
    rest = iter(words[len(starts) :])
    for word in rest:
        require(word in FIND and not isinstance(word, Match), f"the expression {word}")
        value = next(rest, Match()) if FIND[word] else ""
        require(not isinstance(value, Match), "an unsure value")
        tests.append((word, value))
    return starts or ["."], tests


def found_by(words: Sequence[str], cwd: WorkingDirectory) -> list[str]:
    """Returns every path that `find` would print, and possibly more."""
    starts, tests = split_find(words, cwd)
    require(not any(word.startswith("-print") for word, _ in tests[:-1]), "it prints more than once")
    require(not any(word in ("-ls", "-printf") for word, _ in tests), "it prints more than paths")
    patterns = _required_names(tests)
    paths = list(starts)
    for start in starts:
        for path, entry in cwd.beneath(start):
            if all(may_match(entry.name, pattern) for pattern in patterns):
                paths.append(path)
    return paths


def _required_names(tests: list[Test]) -> list[str]:
    """Returns the `-name` patterns that every printed path must match."""
    if any(word in ("-o", "-or", "(") for word, _ in tests):
        return []
    patterns: list[str] = []
    previous = ""
    for word, value in tests:
        if word == "-name" and previous not in ("!", "-not"):
            patterns.append(value)
        previous = word
    return patterns
