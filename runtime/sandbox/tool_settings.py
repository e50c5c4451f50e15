"""The settings files that installers and git read in the home folder, such as the address of a registry."""
# ruff: noqa: PTH111

import os
import re
from functools import cache
from pathlib import Path

from ...compiler.secrets import secret_spans
from .home_folder import expand_all, is_file, paths_named_in, text_of

_COPIED = {
    "GIT_CONFIG_GLOBAL": ("$XDG_CONFIG_HOME/git/config", "~/.gitconfig", "$GIT_CONFIG_GLOBAL"),
    "NPM_CONFIG_USERCONFIG": ("~/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig"),
    "PIP_CONFIG_FILE": ("~/.pip/pip.conf", "$XDG_CONFIG_HOME/pip/pip.conf", "$PIP_CONFIG_FILE"),
}
"""A variable that makes its tool read another file, and the files that the tool reads, the strongest last."""
_OTHERS = (
    *("$XDG_CONFIG_HOME/git/ignore", "$XDG_CONFIG_HOME/git/attributes", "$XDG_CONFIG_HOME/uv/uv.toml"),
    *("$XDG_CONFIG_HOME/pypoetry/config.toml", "$XDG_CONFIG_HOME/pdm/config.toml", "~/.pydistutils.cfg"),
    *("$XDG_CONFIG_HOME/pnpm/rc", "$XDG_CONFIG_HOME/pnpm/config.yaml", "~/.yarnrc", "~/.yarnrc.yml"),
    *("~/.bunfig.toml", "~/.cargo/config", "~/.cargo/config.toml", "~/.cargo/env", "$XDG_CONFIG_HOME/go/env"),
    *("$CARGO_HOME/config", "$CARGO_HOME/config.toml", "~/.m2/settings.xml", "~/.m2/toolchains.xml"),
    *("~/.gradle/gradle.properties", "$GRADLE_USER_HOME/gradle.properties", "~/.gemrc", "~/.bundle/config"),
    *("~/.condarc", "~/.asdfrc", "$XDG_CONFIG_HOME/mise/config.toml", "$XDG_CONFIG_HOME/mise/settings.toml"),
    *("~/.editorconfig", "~/.testcontainers.properties"),
    *("~/.tool-versions", "~/.python-version", "~/.node-version", "~/.nvmrc", "~/.ruby-version"),
    *("~/Library/Application Support/pip/pip.conf", "~/Library/Application Support/go/env"),
    *("~/Library/Application Support/pypoetry/config.toml", "~/Library/Preferences/pnpm/rc"),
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
    """Those that exist."""
    paths = expand_all(*(path for paths in _COPIED.values() for path in paths), *_OTHERS)
    return tuple(path for path in dict.fromkeys(paths) if is_file(path))


def paths_named() -> list[Path]:
    """What the settings refer to: certificates, included files, folders of packages."""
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
    """For each tool whose settings are among the hidden files, its variable and the text to read instead."""
    texts: dict[str, str] = {}
    for variable, templates in _COPIED.items():
        paths = [path for path in expand_all(*templates) if path in files()]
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
