"""Makes one file of the user's git settings that works in the sandbox.

Under Landlock, a hidden path gives "permission denied". Git stops at that if the path is an included file or
a template folder, so sandboxed git reads a flat copy of the settings that names neither.
"""

import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..ecosystems.toolkit.user_files import expand_all, is_file, text_of
from ..git.command import Git
from .home_folder import paths_named_in
from .logins import without_logins

_LOCATIONS = ("$XDG_CONFIG_HOME/git/config", "~/.gitconfig", "$GIT_CONFIG_GLOBAL")
_NAMES_OTHER_FILES = re.compile(r"\[include|templatedir|hookspath", re.IGNORECASE)
_FOLDER_KEYS = ("init.templatedir", "core.hookspath")


class _Setting(NamedTuple):
    file: Path
    key: str
    value: str


def files() -> list[Path]:
    """Returns the user's global settings files. The last one takes precedence."""
    return [path for path in dict.fromkeys(expand_all(*_LOCATIONS)) if is_file(path)]


def included_files(user_root: Path) -> list[Path]:
    """Returns the files that git includes in the user's repository."""
    if not _names_other_files():
        return []
    return list({setting.file for setting in _settings(user_root)}.difference(files()))


def flat_copy(user_root: Path, hidden: Collection[Path]) -> str | None:
    """Returns the text to read instead, or None if git can read the user's own files.

    `hidden` are the files whose logins must be left out.
    """
    if not (_names_other_files() or any(file in hidden for file in files())):
        return None
    sections: list[str] = []
    for file, key, value in _settings(user_root):
        if key.startswith(("include.", "includeif.")) or (key in _FOLDER_KEYS and paths_named_in(value)):
            continue
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        header = f"{section} {_quoted(subsection)}" if subsection else section
        # A setting takes one line, so that a login in its header or its value removes no other setting.
        line = f"[{header}] {name} = {_quoted(value)}\n"
        sections.append(without_logins(line) if file in hidden else line)
    return "".join(sections)


def _names_other_files() -> bool:
    return any(_NAMES_OTHER_FILES.search(text_of(file)) for file in files())


@cache
def _settings(user_root: Path) -> list[_Setting]:
    """Git does the reading, in the user's repository, so conditional includes apply as they do there."""
    settings: list[_Setting] = []
    for file in files():
        listing = Git(user_root).attempt(
            "config", "--file", file, "--includes", "--show-origin", "--list", "-z"
        )
        fields = os.fsdecode(listing.stdout).split("\0")
        for origin, entry in zip(fields[::2], fields[1::2], strict=False):
            key, has_value, value = entry.partition("\n")
            settings.append(_Setting(Path(origin.removeprefix("file:")), key, value if has_value else "true"))
    return settings


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
