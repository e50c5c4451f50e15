"""The settings and rules of the user's repository that decide how its files are read and written."""

import os
import re
import shlex
from pathlib import Path

from .repository import Repository

COPIED = re.compile(
    r"core\.(autocrlf|eol|ignorecase|precomposeunicode|checkroundtripencoding)|filter\..+\.required"
    r"|user\.(name|email)"
)
FILTER_COMMAND = re.compile(r"filter\..+\.(clean|smudge|process)")
PRIVATE_VARIABLES = (
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM"
)


def settings(repository: Repository) -> dict[str, str]:
    found = {name: value for name, value in repository.config.items() if COPIED.fullmatch(name)}
    for name, command in repository.config.items():
        if FILTER_COMMAND.fullmatch(name) and command:
            found[name] = command if name.startswith("filter.lfs.") else _at_home(command, repository.root)
    return found


def _at_home(command: str, root: Path) -> str:
    """A filter runs where the user's git runs it: there it finds its keys, and no script of an agent's."""
    return f"unset {PRIVATE_VARIABLES}; cd {shlex.quote(str(root)).replace('%', '%%')} || exit; {command}"


def author(repository: Repository) -> str:
    name, email = (
        re.sub(r"[<>\n]", "", repository.config.get(f"user.{key}", "")) for key in ("name", "email")
    )
    return os.fsencode(f"{name or 'Teamwright'} <{email or 'teamwright@localhost'}>").decode(errors="replace")


def rules(repository: Repository) -> dict[str, bytes]:
    """Files for a git directory, by their path in it."""
    tags = repository.git.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    ignores = (_global(repository, "core.excludesfile", "ignore"), repository.common / "info/exclude")
    files = {
        "info/exclude": b"".join(_read(file) + b"\n" for file in ignores),
        "info/attributes": _read(repository.common / "info/attributes"),
        "attributes": _read(_global(repository, "core.attributesfile", "attributes")),
        "shallow": _read(repository.common / "shallow"),
        # Builds take their version from `git describe`.
        "packed-refs": tags,
    }
    return {name: content for name, content in files.items() if content}


def _global(repository: Repository, setting: str, default: str) -> Path:
    usual = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/{default}"
    return repository.root / Path(repository.config.get(setting, usual)).expanduser()


def _read(file: Path) -> bytes:
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf") if file.is_file() else b""
