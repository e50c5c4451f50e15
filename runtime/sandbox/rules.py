"""Works out the rules for a job: the home folder is hidden, and what builds need in it is opened again."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..context.job_context import JobContext
from ..ecosystems.packages import PACKAGE_FOLDERS
from ..ecosystems.table import ECOSYSTEMS, gather
from ..ecosystems.toolkit.user_files import entries_of, expand_all, is_file
from . import caches, dependencies, installs, seatbelt, tool_settings
from .access import Rules, access_to, existing, outermost_first, simplified
from .credentials import user_credentials
from .dependencies import project_files
from .home_folder import is_in_home

_SEARCH_DEPTH = 3
"""How deep to look for env files in folders that git does not list for us."""
_MAX_FOLDERS = 500
"""At each depth, that search reads at most this many folders."""
_NOT_SEARCHED = (".", *PACKAGE_FOLDERS)
_ONLY_IF_LISTED = (
    *("~/.bashrc", "~/.bash_profile", "~/.bash_login", "~/.profile", "~/.bash_history", "~/.zsh_history"),
    *("~/.zshrc", "~/.zshenv", "~/.zprofile", "~/.zlogin", "$XDG_CONFIG_HOME/fish", "~/.fly/config.yml"),
)
"""These often hold keys, so only `workspace.readable` opens them, and never a variable or a link."""


def rules_for(context: JobContext, more: Rules | None = None) -> Rules:
    """Returns the rules outermost first. `more` opens further paths."""
    rules = standing_rules(context) | existing("none", *context.hidden) | (more or {})
    rules |= existing("read", *context.readable)
    rules |= existing("write", context.folder, context.temp, context.cache or context.temp)
    return outermost_first(rules)


def standing_rules(context: JobContext) -> Rules:
    """Returns the rules that are the same for every job of a run."""
    workspace = context.workspace
    return _standing_rules(
        context.user_root, context.home, workspace.readable, workspace.writable, workspace.pass_env
    )


def for_command(program: str, env: Mapping[str, str], context: JobContext) -> Rules:
    """Opens a program that a spec names by its path, and what the spec's own variables name."""
    home = str(Path.home())
    naming_home = {name: value for name, value in env.items() if home in value}
    paths = installs.of_variables(naming_home, ())
    for folder in installs.path_entries(naming_home):
        paths += installs.of_path_entry(folder)
    if program.startswith(home):
        paths += installs.of_program(Path(program))
    standing = standing_rules(context)
    paths = [path for path in paths if access_to(path, standing) == "none"]
    return _read_rules(paths, [context.home, *context.hidden]) if paths else {}


@cache
def _standing_rules(
    user_root: Path,
    state: Path,
    readable: tuple[str, ...],
    writable: tuple[str, ...],
    passed: tuple[str, ...],
) -> Rules:
    rules: Rules = {}
    # A service account may have `/` or `/usr` as its home, and no program would start with that hidden.
    if not Path("/usr/bin").is_relative_to(Path.home().resolve()):
        rules |= existing("none", Path.home())
    rules |= _read_rules(_needed_paths(user_root, passed), [state])
    if not installs.is_shared(user_root):
        rules |= existing("read", user_root)
    env_files = [path for path in project_files(user_root) if _is_env_name(path.name) and is_file(path)]
    rules |= existing("none", state, *env_files, *_secret_files(user_root, _SEARCH_DEPTH))
    rules |= existing("none", *user_credentials(), *tool_settings.with_logins(user_root))
    rules |= existing("read", *gather(lambda ecosystem: ecosystem.own_folders))
    rules |= existing("read", *_from_spec(readable, user_root))
    rules |= _write_rules(_from_spec(writable, user_root), rules, user_root)
    rules = simplified(rules)
    if access_to(caches.cache_home().resolve(), rules) == "read":
        rules |= existing("read", caches.cache_home())  # bubblewrap lets a command add to this folder.
    if seatbelt.is_scratch(user_root.resolve()) and access_to(user_root.resolve(), rules) == "read":
        rules |= existing("read", user_root)  # The repository is in a folder that `mktemp` made.
    return rules


def _needed_paths(user_root: Path, passed: tuple[str, ...]) -> list[Path]:
    """Returns the paths that builds may need, whether or not they are in the home folder."""
    tools = [*installs.of_machine(), *installs.of_variables(os.environ, passed)]
    environments = [user_root / name for name in gather(lambda ecosystem: ecosystem.project_prefixes)]
    for environment in environments:
        tools += installs.of_path_entry(environment / "bin")
    for path in tool_settings.paths_named():
        tools += installs.of_named_path(path)
    on_path = [folder.parent for folder in installs.path_entries(os.environ)]
    prefixes = list(filter(os.path.isdir, {*on_path, *environments, Path.home() / ".local", *tools}))
    declared = dependencies.declared(project_files(user_root), user_root.resolve())
    for ecosystem in ECOSYSTEMS:
        if ecosystem.linked_sources:
            declared += ecosystem.linked_sources(prefixes)
    declared = [path for path in declared if not installs.is_shared(path)]
    return [*tools, *declared, *tool_settings.files(), *caches.user_paths()]


def _read_rules(paths: Iterable[Path], closed: list[Path]) -> Rules:
    """Returns read access to paths that we found ourselves. None of them may reveal a credential."""
    in_home = [path for path in dict.fromkeys(paths) if is_in_home(path)]
    forbidden = existing("none", *closed, *user_credentials(), *expand_all(*_ONLY_IF_LISTED))
    rules: Rules = {}
    for path, access in existing("read", *in_home).items():
        if access_to(path, forbidden) != "none" and not (_is_env_name(path.name) and is_file(path)):
            rules[path] = access
    # A search of every cache and toolchain would be slow, and they hold no project's secrets.
    only_at_top = existing("read", *caches.user_paths(), *installs.toolchains())
    for folder in [path for path, access in rules.items() if access == "read"]:
        depth = 0 if folder in only_at_top else _SEARCH_DEPTH
        rules |= existing("none", *_secret_files(folder, depth), *_login_files(folder))
        rules |= {path: "none" for path in forbidden if path.is_relative_to(folder)}
    return rules


def _secret_files(root: Path, depth: int) -> list[Path]:
    """Returns the env files down to that depth, and git's settings, where an address may hold a login."""
    found = [root / ".git/config"]
    folders = [root]
    for _ in range(depth + 1):
        subfolders: list[Path] = []
        for folder in folders[:_MAX_FOLDERS]:
            for entry in entries_of(folder):
                if _is_env_name(entry.name) and is_file(Path(entry)):
                    found.append(Path(entry))
                elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith(_NOT_SEARCHED):
                    subfolders.append(Path(entry))
        folders = subfolders
    return found


def _login_files(folder: Path) -> list[Path]:
    """Some tools keep their login beside their `bin` folder."""
    names = ("credentials", "credentials.json", "credentials.toml", "credentials.yml", "credentials.yaml")
    return [folder / name for name in names if is_file(folder / name)]


def _is_env_name(name: str) -> bool:
    return name.startswith(".env") or name.endswith(".env")


def _from_spec(paths: tuple[str, ...], user_root: Path) -> list[Path]:
    return [user_root / os.path.expanduser(path) for path in paths]  # noqa: PTH111


def _write_rules(paths: list[Path], rules: Rules, user_root: Path) -> Rules:
    for path in paths:
        if not path.suffix:  # A path with a suffix is meant as a file.
            with suppress(OSError):
                path.mkdir(parents=True, exist_ok=True)  # Only what exists can be opened.
    opened = existing("write", *paths)
    # A tool's folder inside a listed one is writable too. The repository stays read-only unless it is listed.
    around = existing("read", user_root) | opened
    for path, access in rules.items():
        if access == "read" and access_to(path, around) == "write":
            opened[path] = "write"
    return opened
