"""Tells which changed files are tests, or decide how tests run. A critic and the report point them out."""

import re
from collections.abc import Iterable
from functools import cache

from .table import gather

_USUAL_NAMES = r"(^|/)(tests?|specs?|__tests__|testdata)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$"


def test_related_paths(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(path for path in paths if _pattern().search(path))


@cache
def _pattern() -> re.Pattern[str]:
    of_languages = "|".join(gather(lambda ecosystem: ecosystem.test_paths))
    return re.compile(f"{_USUAL_NAMES}|(^|/)({of_languages})$")
