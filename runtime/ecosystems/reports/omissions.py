"""Finds the test files of which a JUnit report shows no sign.

Many reporters leave out a file that cannot load. If a known failure already makes the command fail, the exit
status does not show the missing file either.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from ..packages import OUTPUT_FOLDERS, PACKAGE_FOLDERS
from ..table import gather
from ..toolkit.tree import is_own

_WITHOUT_ECOSYSTEM = (".swift", ".dart", ".lua", ".sh", ".bats")
_LANGUAGES = gather(lambda ecosystem: ecosystem.source_suffixes) + _WITHOUT_ECOSYSTEM
_NOT_OF_THE_SUITE = {"e2e", "cypress", "playwright", "build", "dist", *OUTPUT_FOLDERS, *PACKAGE_FOLDERS}
_TEST_FOLDERS = {"test", "tests", "spec", "specs", "__tests__"}
_TEST_STEM = re.compile(r"^test[_-]|[._-](test|spec)$|[a-z0-9](Tests?|Spec)$")
_SUPPORT_STEM = re.compile(r"helper|util|fixture|setup|support|data|base|abstract", re.I)
_TITLE = re.compile(
    r"""\b(?:it|test|specify)[( ]\s*(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n$]+)`)"""
    r"|\b(?:def|func|function|fn|void) ([Tt]est(?!Main\b)\w*)"
)
_TEST_WITHOUT_TITLE = re.compile(r"\b(?:it|test)(?:\.each|\.for|\(`)|@Test\b|#\[test\]")


def omitted_files(
    root: Path, places: Collection[str], names: Collection[str], without_tests: Collection[str]
) -> tuple[str, ...]:
    """`names` are those of the report's tests, and `places` are those of their classes, suites and files.

    `without_tests` are the places that the report lists for another reason, such as an error.
    """
    by_language: defaultdict[str | None, dict[PurePosixPath, str]] = defaultdict(dict)
    for path, text in _test_files(root):
        by_language[_language_of(path.suffix)][path] = text
    shown: dict[str | None, set[PurePosixPath]] = {}
    for language, files in by_language.items():
        shown[language] = _shown_by_path(files, places) or _shown_by_titles(files, names)
        shown[language] |= _shown_by_path(files, without_tests)

    shows_any_file = any(shown.values())
    omitted: list[str] = []
    for language, files in by_language.items():
        # If the report covers only other languages, these files belong to some other gate.
        if shown[language] or not shows_any_file:
            omitted += map(str, files.keys() - shown[language])
    return tuple(sorted(omitted))


@cache
def _language_of(suffix: str) -> str | None:
    return next((pattern for pattern in _LANGUAGES if re.fullmatch(pattern, suffix)), None)


def _test_files(root: Path) -> Iterator[tuple[PurePosixPath, str]]:
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if is_own(f"{name}/", _NOT_OF_THE_SUITE)]
        folder = PurePosixPath(Path(parent).relative_to(root))
        for name in filter(str.isprintable, names):
            path = folder / name
            has_test_name = bool(_TEST_STEM.search(path.stem))
            could_be_test = has_test_name or _TEST_FOLDERS.intersection(folder.parts)
            if not (could_be_test and _language_of(path.suffix) and (root / path).is_file()):
                continue
            text = (root / path).read_text("utf-8", errors="replace")
            has_tests = _TITLE.search(text) or _TEST_WITHOUT_TITLE.search(text)
            if has_tests or (has_test_name and not _SUPPORT_STEM.search(path.stem)):
                yield path, text


def _shown_by_path(files: Collection[PurePosixPath], places: Collection[str]) -> set[PurePosixPath]:
    """A bare word such as `cart` may be a suite's title, so a file of that name needs its folder too."""
    mentions: set[str] = set()
    for place in places:
        mentions.update(_word_sequences(re.split(r"[\s./\\:$]+", place)))
    stems = Counter(path.stem for path in files)
    shown: set[PurePosixPath] = set()
    for path in files:
        mention = path.stem
        is_distinct = stems[path.stem] == 1 and _TEST_STEM.search(path.stem)
        if path.parent.name and not is_distinct:
            mention = f"{path.parent.name}.{path.stem}"
        if mention in mentions:
            shown.add(path)
    return shown


def _word_sequences(words: list[str]) -> Iterator[str]:
    """Yields up to four neighbouring words at a time, which is enough for a folder and a dotted file name."""
    for start in range(len(words)):
        for length in range(1, 5):
            yield ".".join(words[start : start + length])


def _shown_by_titles(files: dict[PurePosixPath, str], names: Collection[str]) -> set[PurePosixPath]:
    """This serves a report that names no files. A file is shown if most of its tests' titles are."""
    # Reporters put the titles of the suites before a test's own title.
    endings: set[str] = set()
    for name in names:
        words = name.split()
        endings.update(" ".join(words[start:]) for start in range(len(words)))
    shown: set[PurePosixPath] = set()
    for path, text in files.items():
        titles = [" ".join("".join(groups).split()) for groups in _TITLE.findall(text)]
        reported = sum(title in endings for title in titles)
        if 2 * reported > len(titles) or (not titles and _TEST_WITHOUT_TITLE.search(text)):
            shown.add(path)
    return shown
