"""What confined code may do with each path, whichever mechanism enforces it."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from ..site import Site
from . import caches

Access = Literal["none", "read", "write"]
Rules = dict[Path, Access]
"""Real paths that exist, outermost first. The innermost rule holds; a path under none is read-only."""

_CREDENTIALS = (
    *(".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker/config.json", ".oci", ".vault-token"),
    *(".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli"),
    *(".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".pgpass"),
    *(".config/pypoetry/auth.toml", ".terraform.d/credentials.tfrc.json", ".cache/huggingface/token"),
    *(".codex", ".claude", ".claude.json", ".gemini", ".local/share/opencode", ".config/opencode"),
)
_ENV_FILE_DEPTH = 3


def rules_for(site: Site, more: Rules | None = None) -> Rules:
    rules = _standing_rules(site.user_root, site.home, site.workspace.readable, site.workspace.writable)
    rules = rules | existing("none", *site.hidden) | (more or {})
    rules |= existing("read", *site.readable)
    rules |= existing("write", site.folder, site.temp, site.cache or site.temp)
    return dict(sorted(rules.items(), key=lambda rule: len(rule[0].parts)))


def _writable(user_root: Path, writable: tuple[str, ...]) -> Rules:
    """The package caches, and what `workspace.writable` lists."""
    listed = [user_root / Path(path).expanduser() for path in writable]
    paths = [path for path in (*caches.needed(user_root), *listed) if path.is_absolute()]
    for path in (path for path in paths if not path.suffix):  # One with a suffix is meant as a file.
        with suppress(OSError):
            path.mkdir(parents=True, exist_ok=True)  # Only what exists can be opened.
    return existing("write", *caches.shared(), *paths)


@cache
def _standing_rules(
    user_root: Path, home: Path, readable: tuple[str, ...], writable: tuple[str, ...]
) -> Rules:
    secrets = [*_credentials(), *_env_files(user_root, _ENV_FILE_DEPTH), user_root / ".git/config"]
    # The hook that redirects imports is read by confined interpreters, wherever this package is installed.
    own_code = Path(__file__).parent.parent / "work/startup"
    closed = existing("read", user_root, own_code) | existing("none", home, *secrets)
    listed = [user_root / Path(path).expanduser() for path in readable]
    return closed | existing("read", *listed) | _writable(user_root, writable)


def _credentials() -> list[Path]:
    paths = [Path.home() / path for path in _CREDENTIALS]
    paths += [Path(os.environ[name]) for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR") if os.environ.get(name)]
    with suppress(OSError):
        # Without a login in it, this file only names the registry, which setup needs.
        npmrc = Path.home() / ".npmrc"
        paths += [npmrc] if any(key in npmrc.read_bytes() for key in (b"_auth", b"_password")) else []
    return paths


def _env_files(folder: Path, depth: int) -> list[Path]:
    found: list[Path] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".env") and entry.is_file():
                found.append(Path(entry))
            elif depth and entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "node_")):
                found += _env_files(Path(entry), depth - 1)
    return found


def access_to(path: Path, rules: Rules) -> Access:
    """The access that holds for a real path."""
    for candidate in (path, *path.parents):
        if candidate in rules:
            return rules[candidate]
    return "read"


def existing(access: Access, *paths: Path) -> Rules:
    return {path.resolve(): access for path in paths if os.access(path, os.F_OK)}
