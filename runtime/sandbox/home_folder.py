"""Tells which paths lie in the user's home folder, and finds such paths in a text."""

import os
import re
from functools import cache
from pathlib import Path


@cache
def is_in_home(path: Path) -> bool:
    """Whether the path lies in the home folder or leads there."""
    home = Path.home()
    return path.is_relative_to(home) or Path(os.path.realpath(path)).is_relative_to(home.resolve())


def paths_named_in(text: str) -> list[Path]:
    """Returns the paths in the home folder that a script or a settings file spells out."""
    return [Path.home() / rest.lstrip("/") for rest in _path_in_home().findall(text)]


@cache
def _path_in_home() -> re.Pattern[str]:
    spellings = "|".join(map(re.escape, (str(Path.home()), "~", "$HOME", "${HOME}", "${user.home}")))
    return re.compile(rf"(?:{spellings})\"?/([^\s\"'<>:;,()$`\0]+)")
