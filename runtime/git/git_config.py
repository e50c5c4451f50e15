"""The settings and rules of the user's repository that decide how its files are read and written."""

import os
import re
import shlex
from pathlib import Path

from .repository import Repository

_COPIED_SETTINGS = re.compile(
    r"core\.(autocrlf|eol|ignorecase|precomposeunicode|checkroundtripencoding)|filter\..+\.required"
    r"|user\.(name|email)"
)
FILTER_COMMAND = re.compile(r"filter\..+\.(clean|smudge|process)")
_STORE_VARIABLES = (
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM"
)


def settings(repository: Repository) -> dict[str, str]:
    """Returns the settings that a run's store copies from the user's repository."""
    found = {name: value for name, value in repository.config.items() if _COPIED_SETTINGS.fullmatch(name)}
    for name, command in repository.config.items():
        if FILTER_COMMAND.fullmatch(name) and command:
            found[name] = _in_user_root(command, repository.root) if is_custom_filter(name) else command
    return found


def _in_user_root(command: str, root: Path) -> str:
    """Makes a filter run in the user's repository, where it finds its keys and no script of an agent's."""
    return f"unset {_STORE_VARIABLES}; {cd_command(root)} {command}"


def is_custom_filter(setting: str) -> bool:
    """Whether the setting names the command of a filter other than Git LFS."""
    return bool(FILTER_COMMAND.fullmatch(setting)) and not setting.startswith("filter.lfs.")


def cd_command(root: Path) -> str:
    # Git expands `%f` in a filter's command, so a percent sign has to be doubled.
    folder = shlex.quote(str(root)).replace("%", "%%")
    return f"cd {folder} || exit;"


def author(repository: Repository) -> str:
    """Returns `NAME <EMAIL>` for the run's commits."""
    name = re.sub(r"[<>\n]", "", repository.config.get("user.name", "")) or "Teamwright"
    email = re.sub(r"[<>\n]", "", repository.config.get("user.email", "")) or "teamwright@localhost"
    return os.fsencode(f"{name} <{email}>").decode(errors="replace")


def rules(repository: Repository) -> dict[str, bytes]:
    """Returns the ignore rules, attributes, shallow commits and tags, by their path in a git directory."""
    tags = repository.git.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    ignores = (_global_file(repository, "core.excludesfile", "ignore"), repository.common / "info/exclude")
    files = {
        "info/exclude": b"".join(_read(file) + b"\n" for file in ignores),
        "info/attributes": _read(repository.common / "info/attributes"),
        "attributes": _read(_global_file(repository, "core.attributesfile", "attributes")),
        "shallow": _read(repository.common / "shallow"),
        # Builds take their version from `git describe`.
        "packed-refs": tags,
    }
    return {name: content for name, content in files.items() if content}


def _global_file(repository: Repository, setting: str, default: str) -> Path:
    usual = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/{default}"
    return repository.root / Path(repository.config.get(setting, usual)).expanduser()


def _read(file: Path) -> bytes:
    """Returns nothing for a missing file. Git skips a byte order mark only at the start, so it is removed."""
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf") if file.is_file() else b""
