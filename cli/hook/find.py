"""`find`, whose arguments are an expression, and whose output `xargs` may take for files to read."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from .arguments import Match
from .errors import require
from .programs import FIND
from .working_directory import WorkingDirectory, may_match

Test = tuple[str, str]


def split_find(words: Sequence[str], cwd: WorkingDirectory) -> tuple[list[str], list[Test]]:
    """Where it starts, and each part of its expression with any value."""
    starts = list(takewhile(lambda word: word not in FIND and not word.startswith("-"), words))
    for start in starts:
        cwd.locate(start)
    tests: list[Test] = []
    rest = iter(words[len(starts) :])
    for word in rest:
        require(word in FIND and not isinstance(word, Match), f"the expression {word}")
        tests.append((word, next(rest, Match()) if FIND[word] else ""))
        require(not isinstance(tests[-1][1], Match), "an unsure value")
    return starts or ["."], tests


def found_by(words: Sequence[str], cwd: WorkingDirectory) -> list[str]:
    """At least the paths that it prints."""
    starts, tests = split_find(words, cwd)
    require(not any(word.startswith("-print") for word, _ in tests[:-1]), "it prints more than once")
    require(not any(word in ("-ls", "-printf") for word, _ in tests), "it prints more than paths")
    patterns = _required_names(tests)
    entries = (entry for start in starts for entry in cwd.beneath(start))
    return starts + [path for path, entry in entries if all(may_match(entry.name, it) for it in patterns)]


def _required_names(tests: list[Test]) -> list[str]:
    if any(word in ("-o", "-or", "(") for word, _ in tests):
        return []
    pairs = pairwise([("", ""), *tests])
    return [name for (before, _), (word, name) in pairs if word == "-name" and before not in ("!", "-not")]
