"""Finds the test files of which a JUnit report shows no sign.

Many reporters leave out a file that cannot load. Beside a known failure, the exit status does not show
it either.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ..discovery.tree import is_own

_JAVASCRIPT = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}
_SOURCE = _JAVASCRIPT | {
    *(".py", ".rb", ".go", ".rs", ".java", ".kt", ".scala", ".groovy", ".cs", ".php", ".swift", ".dart"),
    *(".exs", ".lua", ".sh", ".bats", ".t", ".c", ".cc", ".cpp"),
}
_NOT_OF_THE_SUITE = {"e2e", "cypress", "playwright", "target", "build", "dist", "venv", "__pycache__"}
_TEST_FOLDERS = {"test", "tests", "spec", "specs", "__tests__"}
_TEST_STEM = re.compile(r"^test[_-]|[._-](test|spec)$|[a-z0-9](Tests?|Spec)$")
_SUPPORT_STEM = re.compile(r"helper|util|fixture|setup|support|data|base|abstract", re.I)
_TITLE = re.compile(
    r"""\b(?:it|test|specify)[( ]\s*(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n$]+)`)"""
    r"|\b(?:def|func|function|fn|void) ([Tt]est(?!Main\b)\w*)"
)
_OTHER_TEST = re.compile(r"\b(?:it|test)(?:\.each|\.for|\(`)|@Test\b|#\[test\]")


def omitted_files(
    root: Path, places: Collection[str], names: Collection[str], without_tests: Collection[str]
) -> tuple[str, ...]:
    """`names` are those of the report's tests, and `places` those of their classes, suites and files.

    `without_tests` are the places that it lists for another reason, such as an error.
    """
    by_language: defaultdict[str, dict[PurePosixPath, str]] = defaultdict(dict)
    for path, text in _test_files(root):
        by_language[".js" if path.suffix in _JAVASCRIPT else path.suffix][path] = text
    shown: dict[str, set[PurePosixPath]] = {}
    for language, files in by_language.items():
        shown[language] = _shown_by_path(files, places) or _shown_by_titles(files, names)
        shown[language] |= _shown_by_path(files, without_tests)
    # Where the report is about other languages, a file is some other gate's.
    languages = [language for language, files in shown.items() if files] or shown
    return tuple(sorted(str(path) for each in languages for path in by_language[each].keys() - shown[each]))


def _test_files(root: Path) -> Iterator[tuple[PurePosixPath, str]]:
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if is_own(f"{name}/") and name not in _NOT_OF_THE_SUITE]
        folder = PurePosixPath(Path(parent).relative_to(root))
        for path in (folder / name for name in files if name.isprintable()):
            is_named = bool(_TEST_STEM.search(path.stem))
            could_be = path.suffix in _SOURCE and (is_named or _TEST_FOLDERS.intersection(folder.parts))
            if not (could_be and (root / path).is_file()):
                continue
            text = (root / path).read_text("utf-8", errors="replace")
            has_tests = _TITLE.search(text) or _OTHER_TEST.search(text)
            if has_tests or (is_named and not _SUPPORT_STEM.search(path.stem)):
                yield path, text


def _runs_of(words: list[str]) -> Iterator[str]:
    """Every run of up to four neighbouring words, which is enough for a folder and a dotted file name."""
    for start in range(len(words)):
        for length in range(1, 5):
            yield ".".join(words[start : start + length])


def _shown_by_path(files: Collection[PurePosixPath], places: Collection[str]) -> set[PurePosixPath]:
    """A bare word such as `cart` may be a suite's title, so a file of that name needs its folder too."""
    mentions = {mention for place in places for mention in _runs_of(re.split(r"[\s./\\:$]+", place))}
    stems = Counter(path.stem for path in files)
    shown: set[PurePosixPath] = set()
    for path in files:
        is_distinct = stems[path.stem] == 1 and _TEST_STEM.search(path.stem)
        needs_folder = path.parent.name and not is_distinct
        if (f"{path.parent.name}.{path.stem}" if needs_folder else path.stem) in mentions:
            shown.add(path)
    return shown


def _shown_by_titles(files: dict[PurePosixPath, str], names: Collection[str]) -> set[PurePosixPath]:
    """For a report that names no files. Reporters put the titles of the suites before a test's own."""
    endings = {" ".join(words[start:]) for words in map(str.split, names) for start in range(len(words))}
    shown: set[PurePosixPath] = set()
    for path, text in files.items():
        titles = [" ".join("".join(groups).split()) for groups in _TITLE.findall(text)]
        reported = sum(title in endings for title in titles)
        if 2 * reported > len(titles) or (not titles and _OTHER_TEST.search(text)):
            shown.add(path)
    return shown
