"""Restricts code that agents wrote to its checkout, with the best mechanism that the platform has.

Start with `run.py`, which runs one command. `rules.py` decides what the command may read and write, and
`environment.py` decides its variables. `bubblewrap.py`, `landlock.py` and `seatbelt.py` enforce the rules.

The home folder is hidden. `installs.py`, `dependencies.py`, `tool_settings.py` and `caches.py` find what
builds need in it, from what each language declares in `runtime/ecosystems`.
"""

import os
from functools import cache
from pathlib import Path
from typing import Protocol

from ...compiler.errors import UserError
from ...compiler.plan import Workspace
from ..context.job_context import JobContext
from ..ecosystems.table import gather
from . import bubblewrap, landlock, private_files, seatbelt
from .access import Rules, access_to
from .home_folder import paths_named_in
from .rules import rules_for

ALLOW_UNCONFINED = "ORCHESTRATE_ALLOW_UNCONFINED"
"""This variable is for a disposable machine with no sandbox. It changes nothing where a sandbox works."""
DENIALS = ("Read-only file system", "Permission denied", "Operation not permitted", "EROFS", "EACCES")
_LANGUAGE_VARIABLES = dict(gather(lambda ecosystem: ecosystem.sandbox_variables.items()))


class Mechanism(Protocol):
    @property
    def NAME(self) -> str: ...
    def works(self) -> bool: ...
    def prefix(self, rules: Rules) -> list[str]:
        """Returns the arguments that go before a command to enforce the rules, which come outermost first."""
        ...


@cache
def _mechanism() -> Mechanism | None:
    best_first: tuple[Mechanism, ...] = (bubblewrap, landlock, seatbelt)
    return next((mechanism for mechanism in best_first if mechanism.works()), None)


def available() -> str | None:
    """Returns the name of the mechanism that confines jobs on this machine."""
    mechanism = _mechanism()
    return mechanism.NAME if mechanism else None


def problem(workspace: Workspace) -> UserError | None:
    """Code that agents wrote runs unconfined only if the team says so."""
    if not workspace.sandbox or available() or os.environ.get(ALLOW_UNCONFINED) == "1":
        return None
    return UserError(
        "This machine has no sandbox for the code that agents write, and the team has no `sandbox: false`.",
        "Install bubblewrap and allow unprivileged user namespaces. On a machine that holds nothing of "
        "value, set `sandbox: false` under `workspace` in the team's spec, such as specs/teams/default.yaml.",
    )


def is_on(context: JobContext) -> bool:
    return context.workspace.sandbox and available() is not None


def wrap_command(argv: tuple[str, ...], context: JobContext, more: Rules | None = None) -> tuple[str, ...]:
    """`more` opens further paths, such as an agent CLI's own folders."""
    if error := problem(context.workspace):
        raise error
    mechanism = _mechanism() if context.workspace.sandbox else None
    return (*mechanism.prefix(rules_for(context, more)), *argv) if mechanism else argv


def hides_home(context: JobContext) -> bool:
    """Whether the job's commands would see more of the home folder with `readable: ["~"]`."""
    return is_hidden(Path.home(), context)


def is_hidden(path: Path, context: JobContext) -> bool:
    """Whether the sandbox keeps the job's commands from reading an absolute path, which need not exist."""
    return is_on(context) and access_to(path.resolve(), rules_for(context)) == "none"


def is_writable(path: Path, context: JobContext) -> bool:
    return not is_on(context) or access_to(path.resolve(), rules_for(context)) == "write"


def variables(context: JobContext) -> dict[str, str]:
    """Returns what sandboxed code needs to find caches that it can write, and to start at all."""
    if not is_on(context):
        return {}
    return private_files.variables(context) | _LANGUAGE_VARIABLES


def advice(output: str, context: JobContext) -> str:
    """Returns what to add to a failed command's output, if the sandbox may be the cause."""
    if not is_on(context):
        return ""
    for path in paths_named_in(output):
        if os.access(path, os.F_OK) and is_hidden(path, context) and not path.is_relative_to(context.home):
            return (
                f"\nThe sandbox ({available()}) hides {path}. If the command needs it, list it in the team's "
                "spec under `workspace.readable`, or under `workspace.writable` to change it."
            )
    lowered = output.lower()
    if any(denial.lower() in lowered for denial in DENIALS):
        return (
            f"\nThe command ran in a sandbox ({available()}), where it writes only its checkout, $TMPDIR and "
            "the run's caches, and reads little of your home folder. If it needs another path, list that "
            "under `workspace.writable` or `workspace.readable` in the team's spec."
        )
    return ""
