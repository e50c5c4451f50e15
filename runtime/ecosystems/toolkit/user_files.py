"""Reads the user's files outside any checkout. Nothing here fails on a path that cannot be read."""
# Before Python 3.14, the `Path` methods raise on a path that may not be read, and `os.path` does not.
# ruff: noqa: PTH112, PTH113

import os
from contextlib import suppress
from pathlib import Path

_XDG_DEFAULTS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_MAX_BYTES = 1_000_000


def expand_all(*locations: str) -> list[Path]:
    """Expands `~/x` and `$VARIABLE/x`. A location is left out if its variable names no absolute path."""
    paths: list[Path] = []
    for location in locations:
        start, _, rest = location.partition("/")
        variable = start.removeprefix("$")
        if start == "~":
            paths.append(Path.home() / rest)
        elif os.environ.get(variable, "").startswith("/"):
            paths.append(Path(os.environ[variable], rest))
        elif variable in _XDG_DEFAULTS:
            paths.append(Path.home() / _XDG_DEFAULTS[variable] / rest)
    return paths


def is_file(path: Path) -> bool:
    return os.path.isfile(path)


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)


def has_any(folder: Path, *names: str) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in names)


def text_of(file: Path, limit: int = _MAX_BYTES) -> str:
    """Returns the start of a regular file, or an empty text."""
    with suppress(OSError):
        if is_file(file):
            with file.open("rb") as stream:
                return os.fsdecode(stream.read(limit))
    return ""


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
