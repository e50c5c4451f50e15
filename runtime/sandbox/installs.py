"""Finds the tools that are installed in the home folder, from PATH and the other variables."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ..processes.masking import looks_secret
from .home_folder import (
    entries_of,
    expand_all,
    has_any,
    is_file,
    is_folder,
    is_in_home,
    paths_named_in,
    text_of,
)

_TOOLCHAINS = (
    *("~/.rustup", "~/.nvm", "~/.pyenv", "~/.rbenv", "~/.sdkman", "~/.asdf", "~/.volta", "~/.jdks", "~/.gem"),
    *("$XDG_DATA_HOME/mise", "$XDG_STATE_HOME/mise", "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/gem"),
    *("$XDG_DATA_HOME/virtualenv", "$XDG_DATA_HOME/virtualenvs", "$XDG_DATA_HOME/fonts", "~/.node_modules"),
    *("~/.local/lib", "~/Library/Python", "~/Library/Java", "~/.m2/wrapper", "~/.nuget/packages"),
    *("~/.docker/cli-plugins", "~/.docker/run", "~/.docker/desktop/docker.sock"),
)
"""Launchers look here when no variable names another place. `~/.local/lib` holds Python's user site."""
_SHARED = (
    *(
        "~",
        "~/.local",
        "~/.local/share",
        "~/.local/state",
        "~/.config",
        "~/.var",
        "~/snap",
        "~/go",
        "$GOPATH",
    ),
    *("$XDG_CONFIG_HOME", "$XDG_DATA_HOME", "$XDG_STATE_HOME", "~/Library", "~/Library/Application Support"),
    *("~/Desktop", "~/Documents", "~/Downloads", "~/.m2", "~/.gradle"),
)
"""These hold much besides any one tool, so they are never opened whole."""
_PROGRAM_FOLDERS = ("bin", "sbin", ".bin", "shims", "condabin", "libexec")
_BESIDE_PROGRAMS = ("bin", "lib", "lib64", "libexec", "include", "node_modules")
_SIGNS_OF_AN_INSTALL = ("shims", "libexec", "Cellar", "nvm.sh", "bin/cache", ".vcpkg-root", "emsdk.py")
"""Some tools are installed by `git clone`. These tell them from the user's projects and dotfiles."""
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_CODE_SUFFIXES = (".jar", ".js", ".mjs", ".cjs", ".py", ".rb", ".phar")
_SCRIPT_BYTES = 4096

_SEARCH_PATHS = re.compile(
    r"(PYTHON|MYPY|CLASS|C|NODE_|GEM_|(DY)?LD_LIBRARY_|LIBRARY_|PKG_CONFIG_|CMAKE_PREFIX_|\w+_INCLUDE_)PATH"
    r"|PERL5LIB|RUBYLIB"
)
"""Their entries are code that the user's programs load, even if that lies in another project."""
_NOT_OF_TOOLS = re.compile(
    r"_|PATH|CDPATH|HOME|ENV|BASH_ENV|ZDOTDIR|ZSH\w*|FPATH|MAIL|XAUTHORITY|KUBECONFIG|NETRC|TMPDIR|TE?MP"
    r"|\w*(PWD|CWD|HIST|STARTUP|WORKSPACE|PROJECT|DOTFILES|ENV_FILE|DOTENV)\w*"
    r"|(XDG|DIRENV|ORCHESTRATE|AWS|SSH|VSCODE|npm_package)_\w*|GIT_(DIR|WORK_TREE)|npm_config_local_prefix"
)
"""These tell where the user has been, or name the shell's own files."""


def of_machine() -> list[Path]:
    """What to open so that the programs on PATH work, and Teamwright's own helper scripts too."""
    paths = expand_all(*_TOOLCHAINS)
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
    """The install that the folder belongs to, and those that its links and scripts lead to."""
    paths = list(_install_around(folder))
    seen: set[Path] = set()
    for entry in entries_of(folder):
        paths += _reached_from(Path(entry), seen)
    for line in text_of(folder.parent / "pyvenv.cfg").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home":
            paths += _install_around(Path(value.strip()))
    return tuple(dict.fromkeys(paths))


@cache
def of_program(program: Path) -> tuple[Path, ...]:
    return (program, *_install_around(program.parent), *_reached_from(program, set()))


def of_variables(env: Mapping[str, str], passed: tuple[str, ...]) -> list[Path]:
    """`passed` are the patterns of `pass_env`. A variable that is withheld opens nothing."""
    paths: list[Path] = []
    for name, value in env.items():
        is_passed = any(fnmatchcase(name, pattern) for pattern in passed)
        if not is_passed and (_NOT_OF_TOOLS.fullmatch(name) or looks_secret(name, value)):
            continue
        # A value may be one path with spaces in it, a list of paths, or options such as `-I/path`.
        whole = [Path(entry) for entry in value.split(os.pathsep) if entry.startswith("/")]
        for path in dict.fromkeys((*whole, *paths_named_in(value))):
            if _SEARCH_PATHS.fullmatch(name) and not is_shared(path):
                paths.append(path)
            else:
                paths += of_named_path(path)
    return paths


def of_named_path(path: Path) -> tuple[Path, ...]:
    """What to open for a path that a variable or a setting names."""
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


@cache
def _shared_folders() -> list[Path]:
    return [Path(os.path.realpath(path)) for path in expand_all(*_SHARED)]


@cache
def _install_around(folder: Path) -> tuple[Path, ...]:
    """What the programs in a folder need: for `PREFIX/bin`, the prefix."""
    if not (is_folder(folder) and is_in_home(folder)):
        return ()
    real = folder.resolve()
    if "node_modules" in real.parts:
        return (folder, Path(*real.parts[: real.parts.index("node_modules") + 1]))
    if folder.name not in _PROGRAM_FOLDERS and real.name not in _PROGRAM_FOLDERS:
        return (folder,) if _holds_one_tool(real) else ()
    if _holds_one_tool(real.parent):
        return (folder, real.parent)
    return (folder, *(real.parent / name for name in _BESIDE_PROGRAMS))


def _holds_one_tool(folder: Path) -> bool:
    """False for a folder of many things, for a project, and for a folder of projects."""
    if not is_folder(folder) or is_shared(folder):
        return False
    if has_any(folder, *_SIGNS_OF_AN_INSTALL):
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
    is_code = path.suffix in _CODE_SUFFIXES or os.access(path, os.X_OK)
    return is_code and is_file(path) and not path.name.startswith(".")
