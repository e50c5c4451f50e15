"""One adapter for each kind of executor. An adapter turns an `AgentCall` into a `Reply`.

Start with `command.py`, the smallest adapter. The adapters of agent CLIs share `transcript.py`, and
`litellm/` is our own tool loop. Each kind is declared in compiler/capabilities.py.

The preview imports this module, so it starts no process and imports an adapter only when it is needed.
"""

import shutil
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from ...compiler.capabilities import CLIS, KINDS, unmet_requirement
from ...compiler.errors import UserError
from ...compiler.plan import Executor, Role
from ..tools.requirements import is_missing


def adapter(kind: str) -> ModuleType:
    """Returns the kind's module, which has `async call(AgentCall) -> Reply`."""
    return import_module(f"{__name__}.{kind}")


def problem(executor: Executor, role: Role) -> UserError | None:
    """Returns why the executor cannot do the role's work on this machine, if it cannot."""
    if KINDS[executor.kind].has_requirements:
        return _requirements(executor).problem(executor, role)
    return missing_program(executor) or capability_problem(executor, role)


def capability_problem(executor: Executor, role: Role) -> UserError | None:
    """Returns why the executor cannot enforce the role's `tools` on any machine, if it cannot."""
    message = unmet_requirement(role, executor)
    if not message:
        return None
    cause, _, remedy = message.partition("; ")
    return UserError(f"{cause[0].upper()}{cause[1:]}.", f"{remedy.capitalize()}.")


def reports_cost(executor: Executor, role: Role) -> bool:
    if KINDS[executor.kind].has_requirements:
        return _requirements(executor).knows_price(executor, role)
    if KINDS[executor.kind].estimates_cost:
        return adapter(executor.kind).knows_price(role.model or executor.model)
    return KINDS[executor.kind].reports_cost


def reports_tokens(executor: Executor) -> bool:
    return KINDS[executor.kind].reports_tokens


def first_installed(executors: Mapping[str, Executor]) -> str | None:
    """Returns the name of an executor whose agent CLI is on PATH. It prefers one named after its kind."""
    for kind in CLIS:
        names = [executor.name for executor in executors.values() if executor.kind == kind]
        if names and shutil.which(kind):
            return kind if kind in names else names[0]
    return None


def _requirements(executor: Executor) -> ModuleType:
    return import_module(f"{__name__}.{executor.kind}.requirements")


def missing_program(executor: Executor) -> UserError | None:
    if cli := CLIS.get(executor.kind):
        program, remedy = executor.kind, f"Install it (`{cli.install}`)"
    elif executor.command:
        program, remedy = executor.command[0], "Install it, correct the spec's `command`"
    else:
        return None
    if not program or not is_missing(program):
        return None
    return UserError(
        f"The executor `{executor.name}` needs `{program}`, which is not installed or not on PATH.",
        f"{remedy}, or choose another executor with --provider.",
    )
