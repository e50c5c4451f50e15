"""Which changed files are tests, or decide how tests run. A critic and the report point them out."""

import re
from collections.abc import Iterable

_ABOUT_TESTS = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$"
    r"|(^|/)(conftest\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|package\.json|Cargo\.toml|Makefile)$"
    r"|(^|/)(\.mocharc|(jest|vitest|vite)\.config)\.\w+$"
)


def test_related_paths(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(_ABOUT_TESTS.search, paths))
