"""Works out the rules for a job: the home folder is hidden, and what builds need in it is opened again."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..context.job_context import JobContext
from ..ecosystems.table import ECOSYSTEMS, gather
from ..ecosystems.toolkit.user_files import expand_all, has_any, is_file
from . import caches, credentials, dependencies, installs, tool_settings
from .access import Rules, access_to, existing, outermost_first, simplified
from .dependencies import project_files
from .home_folder import is_in_home

_ENV_FILE_DEPTH = 3
"""How deep to look for `.env*` files in folders that git does not list for us."""
_MANIFESTS = [ecosystem.manifest for ecosystem in ECOSYSTEMS if ecosystem.manifest]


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
    env_files = [path for path in project_files(user_root) if path.name.startswith(".env") and is_file(path)]
    rules |= existing("none", state, *env_files, *credentials.of_project(user_root, _ENV_FILE_DEPTH))
    rules |= existing("none", *_credentials(), *settings_with_logins())
    rules |= existing("read", *gather(lambda ecosystem: ecosystem.own_folders))
    rules |= existing("read", *_from_spec(readable, user_root))
    rules |= _write_rules(_from_spec(writable, user_root), rules, user_root)
    rules = simplified(rules)
    if access_to(caches.cache_home().resolve(), rules) == "read":
        rules |= existing("read", caches.cache_home())  # bubblewrap lets a command add to this folder.
    return rules


@cache
def settings_with_logins() -> list[Path]:
    candidates = (*tool_settings.files(), *tool_settings.paths_named())
    return [path for path in candidates if tool_settings.holds_login(path)]


def _credentials() -> list[Path]:
    return credentials.of_user() + expand_all(*gather(lambda ecosystem: ecosystem.credentials))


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
    forbidden = existing("none", *closed, *_credentials())
    rules: Rules = {}
    for path, access in existing("read", *in_home).items():
        if access_to(path, forbidden) != "none" and not (path.name.startswith(".env") and is_file(path)):
            rules[path] = access
    # A search of every cache and toolchain would be slow, so only projects are searched in depth.
    for folder in [path for path, access in rules.items() if access == "read"]:
        is_project = has_any(folder, *_MANIFESTS)
        rules |= existing("none", *credentials.of_project(folder, _ENV_FILE_DEPTH if is_project else 0))
        rules |= {path: "none" for path in forbidden if path.is_relative_to(folder)}
    return rules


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
