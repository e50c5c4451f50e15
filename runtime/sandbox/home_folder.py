"""Small questions about paths in the user's home folder. None fails on a path that cannot be read."""
# ruff: noqa: PTH112, PTH113

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

_XDG_DEFAULTS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_LONGEST_FILE = 1_000_000


def expand(template: str) -> Path | None:
    """The path that `~/x` or `$VARIABLE/x` stands for. None if the variable names no absolute path."""
    start, _, rest = template.partition("/")
    if start == "~":
        return Path.home() / rest
    name = start.removeprefix("$")
    value = os.environ.get(name, "")
    if value.startswith("/"):
        return Path(value, rest)
    if name in _XDG_DEFAULTS:
        return Path.home() / _XDG_DEFAULTS[name] / rest
    return None


def expand_all(*templates: str) -> list[Path]:
    return [path for path in map(expand, templates) if path]


@cache
def is_in_home(path: Path) -> bool:
    """Whether the path lies in the home folder or leads there."""
    home = Path.home()
    return path.is_relative_to(home) or Path(os.path.realpath(path)).is_relative_to(home.resolve())


def paths_named_in(text: str) -> list[Path]:
    """The paths in the home folder that a script or a settings file spells out."""
    return [Path.home() / rest.lstrip("/") for rest in _path_in_home().findall(text)]


@cache
def _path_in_home() -> re.Pattern[str]:
    spellings = "|".join(map(re.escape, (str(Path.home()), "~", "$HOME", "${HOME}", "${user.home}")))
    return re.compile(rf"(?:{spellings})\"?/([^\s\"'<>:;,()$`\0]+)")


def is_file(path: Path) -> bool:
    return os.path.isfile(path)


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)


def has_any(folder: Path, *names: str) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in names)


def text_of(file: Path, limit: int = _LONGEST_FILE) -> str:
    """The start of a regular file. Empty if there is none, or it cannot be read."""
    with suppress(OSError):
        if is_file(file):
            with file.open("rb") as stream:
                return os.fsdecode(stream.read(limit))
    return ""


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    """Empty if the folder is missing, or cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
