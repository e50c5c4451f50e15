"""The files in which commands are looked for."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from ...model.jobs import CheckCommand

Found = Iterator[tuple[str, CheckCommand]]
"""Runners, each with its kind: tests, lint, types, build or coverage."""

_NOT_ITS_OWN = frozenset(
    (
        *("node_modules", "site-packages", "vendor", "third_party"),
        *("examples", "example", "templates", "testdata", "fixtures", "__fixtures__"),
    )
)

_NO_PRODUCT = re.compile(r"(^|/)(docs?|website|tests?|__tests__|e2e|bench(marks?)?|demos?|samples?)/")


class Tree(Struct, frozen=True):
    paths: frozenset[str]
    read: Callable[[str], bytes]
    user_root: Path

    def has(self, *paths: str) -> bool:
        return not self.paths.isdisjoint(paths)

    def text(self, path: str) -> str:
        return self.read(path).decode("utf-8-sig", errors="replace") if path in self.paths else ""

    def own(self, ending: str) -> list[str]:
        """The paths that end so, less those in hidden, vendored and sample folders."""
        return sorted(path for path in self.paths if path.endswith(ending) and is_own(path))

    def named(self, name: str) -> list[str]:
        return [path for path in self.own(name) if path.rpartition("/")[2] == name]


def is_own(path: str) -> bool:
    return not any(folder in _NOT_ITS_OWN or folder.startswith(".") for folder in path.split("/")[:-1])


def is_product(path: str) -> bool:
    return not _NO_PRODUCT.search(path)
