"""Picks the unpacked wheels in uv's cache that a project may need.

uv does not accept a link in place of a wheel's folder, so each file in it gets a link. That would be too
slow for a whole cache.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ...toolkit.user_files import entries_of, text_of

_BUILD_TOOLS = frozenset(
    (
        *("setuptools", "setuptools_scm", "wheel", "packaging", "pathspec", "pluggy", "tomli", "editables"),
        *("hatchling", "trove_classifiers", "flit_core", "poetry_core", "pdm_backend", "typing_extensions"),
    )
)
"""Builds need these, and no lock file lists them."""
_MAX_LOCK_BYTES = 50_000_000


def unneeded_wheels(cache: Path, project_files: Sequence[Path]) -> set[str]:
    """Returns their folders in the cache. Without a lock file, any wheel may be needed."""
    locked = _words_in("uv.lock", project_files)
    if not locked:
        return set()
    in_any_version = _BUILD_TOOLS | (_words_in("pyproject.toml", project_files) - locked)
    folders: set[str] = set()
    for archive in cache.glob("archive-v*/*"):
        name, version = _name_and_version(archive)
        if name not in in_any_version and not (name in locked and version in locked):
            folders.add(f"{archive.relative_to(cache)}/")
    return folders


def _name_and_version(archive: Path) -> tuple[str, str]:
    for entry in entries_of(archive):
        if entry.name.endswith(".dist-info"):
            name, _, version = entry.name.lower().removesuffix(".dist-info").partition("-")
            return name.replace(".", "_"), version
    return "", ""


def _words_in(file_name: str, project_files: Sequence[Path]) -> set[str]:
    """Returns the names and versions that start a quoted text, spelt as in a wheel's name."""
    files = [path for path in project_files if path.name == file_name]
    text = "\n".join(text_of(file, _MAX_LOCK_BYTES) for file in files).lower()
    return {word.replace("-", "_") for word in re.findall(r"""["']([\w.+-]+)""", text)}
