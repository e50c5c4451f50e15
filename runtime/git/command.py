"""The one place that runs git."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct, structs

# Any other GIT_ variable could point git at a repository, an index or a program that we did not choose.
INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT",
             "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES",
             "GIT_DISCOVERY_ACROSS_FILESYSTEM")  # fmt: skip
VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LANGUAGE": "en",
}
SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
DISK_FAULTS = (
    "No space left",
    "Out of diskspace",
    "quota exceeded",
    "Input/output error",
    "Read-only file system",
)


class GitError(OSError):
    """Git failed, and says why."""

    @property
    def is_disk_fault(self) -> bool:
        return any(fault in str(self) for fault in DISK_FAULTS)


class Git(Struct, frozen=True):
    """Git in one folder. It runs no hooks, signs nothing, asks nothing and by default stays offline."""

    folder: Path
    variables: dict[str, str] = {}
    settings: dict[str, str] = {}
    timeout: float | None = None

    def using(self, settings: Mapping[str, str] = {}, **variables: str | Path) -> "Git":
        given = {name: str(value) for name, value in variables.items()}
        return structs.replace(self, variables=self.variables | given, settings={**self.settings, **settings})

    def attempt(self, *args: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run a command whose failure is an answer."""
        settings = (word for pair in (SETTINGS | self.settings).items() for word in ("-c", "=".join(pair)))
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(INHERITED)
        }
        # In a session of its own git has no terminal, and finishes its write when we are interrupted.
        return subprocess.run(
            ["git", *settings, *args],
            cwd=self.folder,
            env=inherited | VARIABLES | self.variables,
            input=stdin,
            capture_output=True,
            start_new_session=True,
            timeout=self.timeout,
        )

    def run(self, *args: str | Path, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {error_text(done)}")
        return done.stdout

    def line(self, *args: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin)).removesuffix("\n")

    def fields(self, command: str, *args: str | Path, stdin: bytes = b"") -> list[str]:
        return split(self.run(command, "-z", *args, stdin=stdin))

    def resolve(self, name: str) -> str | None:
        """The id of the commit of that name, if there is one."""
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
    """A path as the engine knows it: valid text, whatever bytes its name holds."""
    return os.fsencode(path).decode(errors="backslashreplace")
