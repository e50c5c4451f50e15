"""The files of a repository, as a language sees them when it looks for commands."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec import Struct

from ...model.jobs import CheckCommand

Found = Iterator[tuple[str, CheckCommand]]
"""Commands, each after its kind: tests, lint, types, build or coverage."""

_VENDORED = ("vendor", "third_party", "site-packages")
_SAMPLES = ("examples", "example", "templates", "testdata", "fixtures", "__fixtures__")
_NOT_PRODUCT = r"(^|/)(docs?|website|tests?|__tests__|e2e|bench(marks?)?|demos?|samples?)/"


class Tree(Struct, frozen=True):
    paths: frozenset[str]
    read: Callable[[str], bytes]
    user_root: Path
    """The user's own folder, for what git does not track, such as a virtual environment."""
    package_folders: tuple[str, ...]

    def has(self, *paths: str) -> bool:
        """Whether the tree has any of the paths."""
        return not self.paths.isdisjoint(paths)

    def text(self, path: str) -> str:
        """Returns an empty text for a file that the tree lacks."""
        return self.read(path).decode("utf-8-sig", errors="replace") if path in self.paths else ""

    def ending_in(self, ending: str) -> list[str]:
        """Returns the project's own paths with that ending. See `is_own`."""
        paths = [path for path in self.paths if path.endswith(ending)]
        return sorted(path for path in paths if is_own(path, self.package_folders))

    def named(self, name: str) -> list[str]:
        """Returns the project's own files of that name, in any folder."""
        return [path for path in self.ending_in(name) if path.rpartition("/")[2] == name]


def is_own(path: str, skipped: Collection[str]) -> bool:
    """Whether the path is outside hidden, vendored and sample folders, and those with a `skipped` name."""
    for folder in path.split("/")[:-1]:
        if folder.startswith(".") or folder in skipped or folder in _VENDORED or folder in _SAMPLES:
            return False
    return True


def is_product(path: str) -> bool:
    """Whether the path is outside the folders for docs, tests, benchmarks and demos."""
    return not re.search(_NOT_PRODUCT, path)
