"""Finds the settings that installers and git read in the home folder, and removes logins from them."""
# ruff: noqa: PTH111

import os
import re
from functools import cache
from pathlib import Path

from ...compiler.secrets import secret_spans
from ..ecosystems.table import gather
from ..ecosystems.toolkit.user_files import expand_all, is_file, text_of
from .home_folder import paths_named_in

_COPIED = {
    "GIT_CONFIG_GLOBAL": ("$XDG_CONFIG_HOME/git/config", "~/.gitconfig", "$GIT_CONFIG_GLOBAL"),
    **dict(gather(lambda ecosystem: ecosystem.replaceable_settings.items())),
}
"""Each variable makes its tool read another file instead of these. The last one takes precedence."""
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
_LOGIN_KEY = re.compile(
    r"(_auth|password|passphrase|token|secret|api[_-]?key|_key|authident|authorization)[\"']?(\s*[=:]|\s+\"|>)"
    r"(?!\s*[\"']?\$\{)|://[^/@\s]*:(?!\$\{)[^/@\s]+@|^BUNDLE_\w+__\w+: .*\w:\w",
    re.IGNORECASE,
)
"""A value such as `${NPM_TOKEN}` is no login: it only names a variable."""
_URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+@")
_INCLUDE = re.compile(r"^\s*\[include\]\s*path\s*=\s*(\S+)", re.MULTILINE | re.IGNORECASE)
_XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


@cache
def files() -> tuple[Path, ...]:
    """Returns the settings files that exist."""
    paths = expand_all(*_OTHERS)
    for locations in _COPIED.values():
        paths += expand_all(*locations)
    return tuple(path for path in dict.fromkeys(paths) if is_file(path))


def paths_named() -> list[Path]:
    """Returns what the settings refer to: certificates, included files, folders of packages."""
    of_git = expand_all(*_COPIED["GIT_CONFIG_GLOBAL"])
    named: list[Path] = []
    for file in files():
        paths = paths_named_in(text_of(file))
        if file in of_git:
            # The folders that git's settings name are other projects, as in `safe.directory`.
            paths = [path for path in (*paths, *_included(file)) if is_file(path)]
        named += paths
    return named


def holds_login(file: Path) -> bool:
    return any(map(_is_login, _XML_COMMENT.sub("", text_of(file)).splitlines()))


def without_logins(text: str) -> str:
    lines = _URL_LOGIN.sub(_without_password, text).splitlines()
    return "".join(f"{line}\n" for line in lines if not _is_login(line))


def replacements(hidden: set[Path]) -> dict[str, str]:
    """For each tool whose settings are hidden, returns its variable and the text to read instead."""
    texts: dict[str, str] = {}
    for variable, locations in _COPIED.items():
        paths = [path for path in expand_all(*locations) if path in files()]
        if not paths:
            continue
        if variable == "GIT_CONFIG_GLOBAL":
            # Git stops at a file that it may not read, so the copy takes in the files that it includes.
            if any(path in hidden for file in paths for path in (file, *_included(file))):
                texts[variable] = "".join(map(_git_settings, paths))
        elif paths[-1] in hidden:
            texts[variable] = without_logins(text_of(paths[-1]))
    return texts


def _included(file: Path) -> list[Path]:
    return [file.parent / os.path.expanduser(name) for name in _INCLUDE.findall(text_of(file))]


def _git_settings(file: Path) -> str:
    def included_text(match: re.Match[str]) -> str:
        return text_of(file.parent / os.path.expanduser(match[1]))

    return without_logins(_INCLUDE.sub(included_text, text_of(file)))


def _without_password(login: re.Match[str]) -> str:
    """A bare user name, as in `ssh://git@host`, stays."""
    return "" if ":" in login[0] or any(secret_spans(login[0])) else login[0]


def _is_login(line: str) -> bool:
    return bool(_LOGIN_KEY.search(line)) or any(secret_spans(line))
