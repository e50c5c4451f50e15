"""Finds what tests lost as they moved between files. A patch shows that as a deletion and an addition."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from ...compiler.text.wording import at_most
from ..ecosystems.changed_tests import test_related_paths

_MAX_LOST_LINES = 100
_MAX_LINE_CHARACTERS = 300
_MAX_COMPARED_LINES = 200_000


def lost_lines_note(patch: TextIO) -> str:
    """Lists the lines that one test file lost for good while another gained lines, if there are any."""
    removed: list[tuple[str, str]] = []
    added: Counter[str] = Counter()
    files_that_gained: set[str] = set()
    for path, sign, line in islice(_changed_test_lines(patch), _MAX_COMPARED_LINES):
        if sign == "-":
            removed.append((path, line))
        else:
            added[line] += 1
            files_that_gained.add(path)
    lost: list[str] = []
    for path, line in removed:
        if added[line]:
            added[line] -= 1
        elif files_that_gained != {path}:
            lost.append(f"{path}: {line[:_MAX_LINE_CHARACTERS]}")
    if not (lost and files_that_gained):
        return ""
    title = "These lines left a test file, and came back nowhere in the tests word for word:"
    return "\n".join(["", title, *at_most(_MAX_LOST_LINES, lost), ""])


def _changed_test_lines(patch: TextIO) -> Iterator[tuple[str, str, str]]:
    """Yields the file, the sign and the text of each line that was added to a test or removed from one."""
    paths: list[str] = []
    in_header = is_test = False
    for line in patch:
        if line.startswith("diff --git "):
            paths, in_header = [], True
        elif in_header and line.startswith(("--- ", "+++ ")) and line[4:].strip() != "/dev/null":
            paths.append(line[4:].strip().strip('"')[len("a/") :])
        elif in_header and line.startswith("@@"):
            in_header, is_test = False, bool(test_related_paths(paths))
        elif not in_header and is_test and line[0] in "+-" and line[1:].strip():
            yield paths[-1], line[0], line[1:].strip()
