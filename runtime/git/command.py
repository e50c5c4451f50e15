"""The one place that runs git."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct, structs

# Any other GIT_ variable could point git at a repository, an index or a program that we did not choose.
_INHERITED_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT",
             "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES",
             "GIT_DISCOVERY_ACROSS_FILESYSTEM")  # fmt: skip
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LANGUAGE": "en",
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
_DISK_ERRORS = (
    "No space left",
    "Out of diskspace",
    "quota exceeded",
    "Input/output error",
    "Read-only file system",
)


class GitError(OSError):
    """A git command failed. The message holds git's own explanation."""

    @property
    def is_disk_error(self) -> bool:
        return any(message in str(self) for message in _DISK_ERRORS)


class Git(Struct, frozen=True):
    """Runs git in one folder, without hooks, signing or prompts, and by default without the network."""

    folder: Path
    variables: dict[str, str] = {}
    settings: dict[str, str] = {}
    timeout: float | None = None

    def using(self, settings: Mapping[str, str] = {}, **variables: str | Path) -> "Git":
        """Returns a copy with more settings and environment variables."""
        given = {name: str(value) for name, value in variables.items()}
        return structs.replace(self, variables=self.variables | given, settings={**self.settings, **settings})

    def attempt(self, *args: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Runs a command and returns its result, whatever its exit status."""
        settings: list[str] = []
        for name, value in (_SETTINGS | self.settings).items():
            settings += ["-c", f"{name}={value}"]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED_VARIABLES)
        }
        # In its own session git has no terminal to prompt on, and Ctrl-C cannot cut one of its writes short.
        return subprocess.run(
            ["git", *settings, *args],
            cwd=self.folder,
            env=inherited | _VARIABLES | self.variables,
            input=stdin,
            capture_output=True,
            start_new_session=True,
            timeout=self.timeout,
        )

    def run(self, *args: str | Path, stdin: bytes = b"") -> bytes:
        """Returns a command's stdout. Raises GitError if it fails."""
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {error_text(done)}")
        return done.stdout

    def line(self, *args: str | Path, stdin: bytes = b"") -> str:
        """Like `run`, but returns text, without the final newline."""
        return os.fsdecode(self.run(*args, stdin=stdin)).removesuffix("\n")

    def fields(self, command: str, *args: str | Path, stdin: bytes = b"") -> list[str]:
        """Like `run`, but adds `-z` and returns the NUL-separated fields."""
        return split(self.run(command, "-z", *args, stdin=stdin))

    def resolve(self, name: str) -> str | None:
        """Returns the id of the named commit, or None if there is none."""
        done = self.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return None if done.returncode else done.stdout.decode().strip()


def error_text(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip()


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def nul_joined(fields: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{field}\0" for field in fields))


def line_joined(ids: Iterable[str]) -> bytes:
    return "".join(f"{id}\n" for id in ids).encode()


def decode_path(path: str) -> str:
    """Converts a path to the valid text that the engine uses. Bytes that are not UTF-8 are escaped."""
    return os.fsencode(path).decode(errors="backslashreplace")
