"""Picks the unpacked wheels in uv's cache that a project may need.

uv takes no link in place of a wheel's folder, so each file gets one. For a whole cache that is too slow.
"""

import re
from pathlib import Path

from .home_folder import entries_of, text_of
from .project_files import notable_files

_BUILD_TOOLS = frozenset(
    (
        *("setuptools", "setuptools_scm", "wheel", "packaging", "pathspec", "pluggy", "tomli", "editables"),
        *("hatchling", "trove_classifiers", "flit_core", "poetry_core", "pdm_backend", "typing_extensions"),
    )
)
"""Builds need these, and no lock file lists them."""
_LONGEST_LOCK = 50_000_000


def unneeded(cache: Path, user_root: Path) -> set[str]:
    """Their folders in the cache. With no lock file, any wheel may be needed."""
    locked = _words_in("uv.lock", user_root)
    if not locked:
        return set()
    in_any_version = _BUILD_TOOLS | _words_in("pyproject.toml", user_root) - locked
    folders: set[str] = set()
    for archive in cache.glob("archive-v*/*"):
        records = [entry.name for entry in entries_of(archive) if entry.name.endswith(".dist-info")]
        name, _, version = "".join(records[:1]).lower().removesuffix(".dist-info").partition("-")
        name = name.replace(".", "_")
        if name not in in_any_version and not (name in locked and version in locked):
            folders.add(f"{archive.relative_to(cache)}/")
    return folders


def _words_in(file_name: str, user_root: Path) -> set[str]:
    """The names and versions that start a quoted text, spelt as in a wheel's name."""
    files = [path for path in notable_files(user_root) if path.name == file_name]
    text = "\n".join(text_of(file, _LONGEST_LOCK) for file in files).lower()
    return {word.replace("-", "_") for word in re.findall(r"""["']([\w.+-]+)""", text)}
