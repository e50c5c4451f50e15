"""Recognises virtual environments, whatever their folders are called."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from ...compiler.globs import parents
from ..ecosystems.table import gather
from .index import kind_of

MARKERS = gather(lambda ecosystem: ecosystem.environment_markers)
_OWN_NAMES = (*MARKERS, "bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share", "etc")
_LIBRARY = re.compile("|".join(gather(lambda ecosystem: ecosystem.environment_libraries)))


def is_environment(folder: Path) -> bool:
    return any(kind_of(folder / name) for name in MARKERS)


def environment_files(
    new: Collection[str], exists: Callable[[str], bool], tracked: Callable[[], Collection[str]]
) -> set[str]:
    """Returns the new files that belong to a virtual environment which the repository does not track.

    `tracked` is called only if there is an environment, since it may have to ask git.
    """
    prefixes: set[str] = set()
    for path in new:
        prefixes.add("")
        prefixes.update(f"{folder}/" for folder in parents(path))

    def is_marked(prefix: str) -> bool:
        return any(exists(prefix + name) for name in MARKERS)

    marked = list(filter(is_marked, prefixes))
    if not marked:
        return set()
    known: set[str] = set()
    for path in tracked():
        known.update((path, *parents(path)))
    found: set[str] = set()
    for prefix in marked:
        if any(prefix + name in known for name in MARKERS):
            continue
        inside = [path for path in new if path.startswith(prefix)]
        if prefix and prefix[:-1] not in known:
            found.update(inside)
            continue
        # This environment was made in a folder that also holds the project's own files.
        for path in inside:
            name = path.removeprefix(prefix).partition("/")[0]
            if (name in _OWN_NAMES and prefix + name not in known) or _LIBRARY.match(path, len(prefix)):
                found.add(path)
    return found
