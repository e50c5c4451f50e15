"""Finds the settings that installers and git read in the home folder, such as the address of a registry."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from ..ecosystems.table import gather
from ..ecosystems.toolkit.user_files import expand_all, is_file, text_of
from . import git_settings
from .home_folder import paths_named_in
from .logins import holds_login, without_logins

_REPLACEABLE = dict(gather(lambda ecosystem: ecosystem.replaceable_settings.items()))
_OTHERS = (
    *(
        "$XDG_CONFIG_HOME/git/ignore",
        "$XDG_CONFIG_HOME/git/attributes",
        "~/.editorconfig",
        "~/.tool-versions",
    ),
    *("~/.asdfrc", "$XDG_CONFIG_HOME/mise/config.toml", "$XDG_CONFIG_HOME/mise/settings.toml"),
    *gather(lambda ecosystem: ecosystem.settings_files),
)


@cache
def files() -> tuple[Path, ...]:
    """Returns the settings files that exist."""
    paths = git_settings.files() + expand_all(*_OTHERS)
    for locations in _REPLACEABLE.values():
        paths += expand_all(*locations)
    return tuple(path for path in dict.fromkeys(paths) if is_file(path))


def paths_named() -> list[Path]:
    """Returns what the settings refer to: certificates, included files, folders of packages."""
    named: list[Path] = []
    for file in files():
        paths = paths_named_in(text_of(file))
        if file in git_settings.files():
            # The folders that git's settings name are other projects, as in `safe.directory`.
            paths = list(filter(is_file, paths))
        named += paths
    return named


@cache
def with_logins(user_root: Path) -> list[Path]:
    """Returns the settings files that hold a login, and so stay hidden."""
    candidates = (*files(), *paths_named(), *git_settings.included_files(user_root))
    return [path for path in candidates if holds_login(text_of(path))]


def replacements(user_root: Path, hidden: Collection[Path]) -> dict[str, str]:
    """For each tool that cannot use the user's own settings, returns its variable and the text to read."""
    texts: dict[str, str] = {}
    for variable, locations in _REPLACEABLE.items():
        paths = [path for path in expand_all(*locations) if path in files()]
        if paths and paths[-1] in hidden:
            texts[variable] = without_logins(text_of(paths[-1]))
    for_git = git_settings.flat_copy(user_root, hidden)
    if for_git is not None:
        texts["GIT_CONFIG_GLOBAL"] = for_git
    return texts
