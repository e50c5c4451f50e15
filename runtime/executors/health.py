"""Checks an agent CLI on this machine: its version, its login and its sandbox.

The checks start the CLI but call no model. Their results are cached for the life of the process.
"""

import os
import re
import shutil
from collections.abc import Collection
from functools import cache
from tempfile import TemporaryDirectory

from ...compiler.capabilities import CLIS, AgentCli, native_tools
from ...compiler.errors import UserError
from ...compiler.plan import Role, Workspace
from .. import sandbox
from ..processes.probe import answer
from . import adapter

ALLOW_UNKNOWN = "ORCHESTRATE_ALLOW_UNKNOWN_CAPABILITIES"
_NAMESPACES = "allow unprivileged user namespaces"


@cache
def version(kind: str) -> str | None:
    with TemporaryDirectory() as temp:
        env = {name: value.format(temp=temp) for name, value in CLIS[kind].version_env.items()}
        status, text = answer([kind, "--version"], env)
    found = re.search(r"\d+\.\d+\.\d+", text)
    return found[0] if found and status == 0 else None


def is_at_least(kind: str, wanted: str) -> bool:
    installed = version(kind)
    return installed is not None and _parse_version(installed) >= _parse_version(wanted)


def is_tested_version(kind: str) -> bool:
    """Whether the installed CLI is at least the oldest version that passed our tests."""
    return is_at_least(kind, CLIS[kind].oldest)


def key_variable(kind: str, also_set: Collection[str] = ()) -> str | None:
    """Returns the name of the first of the CLI's key variables that is set here or is in `also_set`."""
    for name in CLIS[kind].keys:
        if os.environ.get(name) or name in also_set:
            return name
    return None


@cache
def logged_in(kind: str) -> bool | None:
    """Returns None if the CLI cannot tell, or if a key replaces the login. A login may still have expired."""
    if key_variable(kind) or not is_tested_version(kind):
        return None
    return adapter(kind).logged_in()


@cache
def sandbox_failure(kind: str) -> str | None:
    """Returns why the CLI's shell cannot be confined to a checkout on this machine, if it cannot."""
    if CLIS[kind].sandbox == "ours":
        return None if sandbox.available() else "neither bubblewrap nor Landlock works here"
    return adapter(kind).sandbox_failure() if is_tested_version(kind) else None


def clear_cache() -> None:
    """Clears the cached results, so that a long-lived worker notices when someone has fixed a problem."""
    for check in (version, logged_in, sandbox_failure):
        check.cache_clear()


def login_problem(kind: str, also_set: Collection[str] = ()) -> UserError | None:
    if key_variable(kind, also_set) or logged_in(kind) is not False:
        return None
    cli = CLIS[kind]
    return UserError(f"{cli.title} is not logged in.", f"Set {cli.keys[0]}, or {cli.login}.")


def sandbox_problem(kind: str, role: Role, workspace: Workspace) -> UserError | None:
    cli = CLIS[kind]
    needs_sandbox = "shell" in native_tools(role) and (workspace.sandbox or cli.sandbox == "own")
    if not needs_sandbox or not shutil.which(kind):
        return None
    reason = sandbox_failure(kind)
    if not reason:
        return None
    return UserError(f"{cli.title}'s shell cannot be held to its checkout: {reason}.", _sandbox_remedy(cli))


def version_problem(kind: str, role: Role) -> UserError | None:
    """An untested version may ignore our restrictions, so it must not run a role that has any."""
    is_restricted = role.tools is not None or role.access == "read"
    if not is_restricted or os.environ.get(ALLOW_UNKNOWN) == "1":
        return None
    if not shutil.which(kind) or is_tested_version(kind):
        return None
    cli = CLIS[kind]
    if installed := version(kind):
        reason = f"{cli.title} {installed} is older than {cli.oldest}"
    else:
        reason = f"`{kind} --version` gives no version"
    return UserError(
        f"{reason}, so it is unknown whether it can hold a role to its `tools` and `access`.",
        f"Update it (`{cli.install}`), or set {ALLOW_UNKNOWN}=1 to run it all the same.",
    )


def _sandbox_remedy(cli: AgentCli) -> str:
    if cli.sandbox == "own":
        return f"On this machine, {_NAMESPACES}, or choose another executor with --provider."
    return (
        f"Run `apt install {cli.sandbox_packages}` or its like, and {_NAMESPACES}. On a machine that holds "
        "nothing of value, you can set `workspace.sandbox: false` in the team's spec."
    )


def _parse_version(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
