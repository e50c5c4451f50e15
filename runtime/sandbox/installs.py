"""Finds the tools that are installed in the home folder, from PATH and the other variables.

Each `of_...` function returns the paths that the sandbox has to open for its argument.
"""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ..ecosystems.packages import COPIED_FOLDERS
from ..ecosystems.table import ECOSYSTEMS, gather
from ..ecosystems.toolkit.user_files import entries_of, expand_all, has_any, is_file, is_folder, text_of
from ..processes.masking import looks_secret
from .home_folder import is_in_home, paths_named_in

_TOOLCHAINS = (
    *("~/.asdf", "$XDG_DATA_HOME/mise", "$XDG_STATE_HOME/mise", "$XDG_DATA_HOME/fonts"),
    *("~/.docker/cli-plugins", "~/.docker/run", "~/.docker/desktop/docker.sock"),
    *gather(lambda ecosystem: ecosystem.toolchains),
)
"""Launchers look here when no variable names another place."""
_SHARED = (
    *("~", "~/.local", "~/.local/share", "~/.local/state", "~/.config", "~/.var", "~/snap"),
    *("$XDG_CONFIG_HOME", "$XDG_DATA_HOME", "$XDG_STATE_HOME", "~/Library", "~/Library/Application Support"),
    *("~/Desktop", "~/Documents", "~/Downloads"),
    *gather(lambda ecosystem: ecosystem.shared_folders),
)
"""These hold much besides any one tool, so they are never opened whole."""
_PROGRAM_FOLDERS = ("bin", "sbin", ".bin", "shims", "condabin", "libexec")
_BESIDE_PROGRAMS = ("bin", "lib", "lib64", "libexec", "include", *COPIED_FOLDERS)
_INSTALL_MARKERS = (
    "shims",
    "libexec",
    "Cellar",
    "bin/cache",
    *gather(lambda ecosystem: ecosystem.install_markers),
)
"""Some tools are installed by `git clone`. These paths tell them from the user's projects and dotfiles."""
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_SCRIPT_SUFFIXES = gather(lambda ecosystem: ecosystem.script_suffixes)
_SCRIPT_BYTES = 4096
"""We look for paths only this far into a wrapper script."""

_LIBRARY_VARIABLES = gather(lambda ecosystem: ecosystem.library_variables)
_IGNORED_BY_LANGUAGES = gather(lambda ecosystem: ecosystem.ignored_variables)
_IGNORED_VARIABLES = re.compile(
    r"_|PATH|CDPATH|HOME|ENV|BASH_ENV|ZDOTDIR|ZSH\w*|FPATH|MAIL|XAUTHORITY|KUBECONFIG|NETRC|TMPDIR|TE?MP"
    r"|PROMPT_COMMAND|PS\d|BASH_FUNC_.*"
    r"|\w*(PWD|CWD|HIST|STARTUP|WORKSPACE|PROJECT|DOTFILES|ENV_FILE|DOTENV)\w*"
    r"|(XDG|DIRENV|ORCHESTRATE|AWS|SSH|VSCODE)_\w*|GIT_(DIR|WORK_TREE)"
)
"""These tell where the user has been, or name the shell's own files."""


def toolchains() -> list[Path]:
    return expand_all(*_TOOLCHAINS)


def of_machine() -> list[Path]:
    """Returns what the programs on PATH need, and what Teamwright's own helper scripts need."""
    paths = toolchains()
    paths += [Path(__file__).parent.parent, Path(sys.prefix), Path(sys.base_prefix)]
    paths += of_program(Path(sys.executable))
    for folder in path_entries(os.environ):
        paths += of_path_entry(folder)
    return paths


def path_entries(env: Mapping[str, str]) -> list[Path]:
    entries = dict.fromkeys(env.get("PATH", "").split(os.pathsep))
    return [Path(entry) for entry in entries if entry.startswith("/") and entry not in _SYSTEM_FOLDERS]


@cache
def of_path_entry(folder: Path) -> tuple[Path, ...]:
    """Returns the install that the folder belongs to, and those that its links and scripts lead to."""
    paths = list(_install_around(folder))
    seen: set[Path] = set()
    for entry in entries_of(folder):
        paths += _reached_from(Path(entry), seen)
    for ecosystem in ECOSYSTEMS:
        if ecosystem.base_programs:
            for base in ecosystem.base_programs(folder):
                paths += _install_around(base)
    return tuple(dict.fromkeys(paths))


@cache
def of_program(program: Path) -> tuple[Path, ...]:
    return (program, *_install_around(program.parent), *_reached_from(program, set()))


def of_variables(env: Mapping[str, str], passed: tuple[str, ...]) -> list[Path]:
    """`passed` are the patterns of `pass_env`. A variable that is withheld opens nothing."""
    paths: list[Path] = []
    for name, value in env.items():
        is_ignored = _IGNORED_VARIABLES.fullmatch(name) or _matches(name, _IGNORED_BY_LANGUAGES)
        if (is_ignored or looks_secret(name, value)) and not _matches(name, passed):
            continue
        # A value may be one path with spaces in it, a list of paths, or options such as `-I/path`.
        whole = [Path(entry) for entry in value.split(os.pathsep) if entry.startswith("/")]
        for path in dict.fromkeys((*whole, *paths_named_in(value))):
            if _matches(name, _LIBRARY_VARIABLES) and not is_shared(path):
                paths.append(path)
            else:
                paths += of_named_path(path)
    return paths


def of_named_path(path: Path) -> tuple[Path, ...]:
    """Returns what to open for a path that a variable or a setting names."""
    if not is_in_home(path):
        return ()
    if is_file(path):
        return of_program(path) if os.access(path, os.X_OK) else (path,)
    is_socket = os.access(path, os.F_OK) and path.is_socket()
    return (path,) if is_socket or _holds_one_tool(path) else ()


@cache
def is_shared(folder: Path) -> bool:
    real = Path(os.path.realpath(folder))
    return any(shared.is_relative_to(real) for shared in _shared_folders())


def _matches(name: str, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


@cache
def _shared_folders() -> list[Path]:
    return [Path(os.path.realpath(path)) for path in expand_all(*_SHARED)]


@cache
def _install_around(folder: Path) -> tuple[Path, ...]:
    """Returns what the programs in a folder need. For `PREFIX/bin`, that is usually the prefix."""
    if not (is_folder(folder) and is_in_home(folder)):
        return ()
    real = folder.resolve()
    for parent in (*reversed(real.parents), real):
        if parent.name in COPIED_FOLDERS:  # A package loads the others in its package folder.
            return (folder, parent)
    if folder.name not in _PROGRAM_FOLDERS and real.name not in _PROGRAM_FOLDERS:
        return (folder,) if _holds_one_tool(real) else ()
    if _holds_one_tool(real.parent):
        return (folder, real.parent)
    return (folder, *(real.parent / name for name in _BESIDE_PROGRAMS))


def _holds_one_tool(folder: Path) -> bool:
    """Returns False for a folder of many things, for a project, and for a folder of projects."""
    if not is_folder(folder) or is_shared(folder):
        return False
    if has_any(folder, *_INSTALL_MARKERS):
        return True
    children = [Path(entry) for entry in entries_of(folder)]
    return not any(has_any(path, ".git", ".hg") for path in (folder, *children))


def _reached_from(program: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows a link, a script's `#!` line, and the programs that a wrapper script names."""
    if program in seen:
        return
    seen.add(program)
    try:
        targets = [program.parent / program.readlink()]
    except OSError:
        script = text_of(program, _SCRIPT_BYTES)
        named = paths_named_in(script) if script.startswith("#!") else []
        targets = [path for path in named if path not in seen and _is_program(path)]
    if not _install_around(program.parent) and _is_program(program):
        yield program
    for target in targets:
        yield from _install_around(target.parent)
        yield from _reached_from(target, seen)


def _is_program(path: Path) -> bool:
    """A script may also name what it reads, such as a file of secrets."""
    is_code = path.suffix in _SCRIPT_SUFFIXES or os.access(path, os.X_OK)
    return is_code and is_file(path) and not path.name.startswith(".")
