"""What an agent CLI says of itself on this machine. It starts processes, but asks no model."""

import os
import re
import shutil
from collections.abc import Collection
from functools import cache
from tempfile import TemporaryDirectory

from ...compiler.capabilities import CLIS, native_tools
from ...compiler.errors import UserError
from ...compiler.plan import Role, Workspace
from .. import sandbox
from ..processes.probe import answer
from . import adapter

ALLOW_UNKNOWN = "ORCHESTRATE_ALLOW_UNKNOWN_CAPABILITIES"
_NAMESPACES = "allow unprivileged user namespaces"


@cache
def version(kind: str) -> str | None:
    with TemporaryDirectory() as home:  # Gemini CLI leaves files in its home even for this.
        status, text = answer(
            [kind, "--version"], {"GEMINI_CLI_HOME": home, "GEMINI_CLI_NO_RELAUNCH": "true"}
        )
    found = re.search(r"\d+\.\d+\.\d+", text) if status == 0 else None
    return found[0] if found else None


def is_known(kind: str) -> bool:
    """Whether it is at least the version that was tested."""
    found = version(kind)
    return found is not None and _numbers(found) >= _numbers(CLIS[kind].tested)


def key_of(kind: str, also_set: Collection[str] = ()) -> str | None:
    return next((name for name in CLIS[kind].keys if os.environ.get(name) or name in also_set), None)


@cache
def logged_in(kind: str) -> bool | None:
    """None where the CLI cannot tell. Nothing here can tell whether a login is still good."""
    return None if key_of(kind) or not is_known(kind) else adapter(kind).logged_in()


@cache
def sandbox_failure(kind: str) -> str | None:
    """Why its shell cannot be held to a checkout on this machine."""
    if CLIS[kind].sandbox == "ours":
        return None if sandbox.available() else "neither bubblewrap nor Landlock works here"
    return adapter(kind).sandbox_fault() if is_known(kind) else None


def forget() -> None:
    """For a process that lives on while someone mends what was wrong."""
    for asked in (version, logged_in, sandbox_failure):
        asked.cache_clear()


def login_problem(kind: str, also_set: Collection[str] = ()) -> UserError | None:
    if key_of(kind, also_set) or logged_in(kind) is not False:
        return None
    cli = CLIS[kind]
    return UserError(f"{cli.title} is not logged in.", f"Set {cli.keys[0]}, or {cli.login}.")


def sandbox_problem(kind: str, role: Role, workspace: Workspace) -> UserError | None:
    is_wanted = "shell" in native_tools(role) and (workspace.sandbox or CLIS[kind].sandbox == "own")
    if not (is_wanted and shutil.which(kind) and (fault := sandbox_failure(kind))):
        return None
    cause = f"{CLIS[kind].title}'s shell cannot be held to its checkout: {fault}."
    return UserError(cause, _sandbox_remedy(kind))


def version_problem(kind: str, role: Role) -> UserError | None:
    is_restricted = role.tools is not None or role.access == "read"
    if not is_restricted or os.environ.get(ALLOW_UNKNOWN) == "1" or not shutil.which(kind) or is_known(kind):
        return None
    cli, found = CLIS[kind], version(kind)
    why = (
        f"{cli.title} {found} is older than {cli.tested}" if found else f"`{kind} --version` gives no version"
    )
    return UserError(
        f"{why}, so it is unknown whether it can hold a role to its `tools` and `access`.",
        f"Update it (`{cli.install}`), or set {ALLOW_UNKNOWN}=1 to run it all the same.",
    )


def _sandbox_remedy(kind: str) -> str:
    if CLIS[kind].sandbox == "own":
        return f"On this machine, {_NAMESPACES}, or choose another executor with --provider."
    packages = "bubblewrap" if CLIS[kind].sandbox == "ours" else "bubblewrap socat"
    return (
        f"Run `apt install {packages}` or its like, and {_NAMESPACES}. On a machine that holds nothing of "
        "value, you can set `workspace.sandbox: false` in the team's spec."
    )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
