"""Recognises Python's and Conda's virtual environments, whatever their folders are called."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from ...compiler.globs import parents
from .index import kind_of

MARKERS = ("pyvenv.cfg", "conda-meta")
_OWN_NAMES = (*MARKERS, "bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share", "etc")
_LIBRARY = re.compile(r"lib(64)?/(python|pypy)[\d.]+t?/")


def is_environment(folder: Path) -> bool:
    return any(kind_of(folder / name) for name in MARKERS)


def environment_files(
    new: Collection[str], exists: Callable[[str], bool], tracked: Callable[[], Collection[str]]
) -> set[str]:
    """Those of the new files that belong to a virtual environment which the repository does not track.

    `tracked` is called only if there is an environment, since it may have to ask git.
    """
    prefixes = {"", *(f"{folder}/" for path in new for folder in parents(path))} if new else ()
    marked = [prefix for prefix in prefixes if any(exists(prefix + name) for name in MARKERS)]
    if not marked:
        return set()
    known = {name for path in tracked() for name in (path, *parents(path))}
    found: set[str] = set()
    for prefix in marked:
        if any(prefix + name in known for name in MARKERS):
            continue
        inside = [path for path in new if path.startswith(prefix)]
        if prefix and prefix[:-1] not in known:
            found.update(inside)
            continue
        # After `python -m venv .`, the environment shares its folder with the project's own files.
        for path in inside:
            name = path.removeprefix(prefix).partition("/")[0]
            if (name in _OWN_NAMES and prefix + name not in known) or _LIBRARY.match(path, len(prefix)):
                found.add(path)
    return found
