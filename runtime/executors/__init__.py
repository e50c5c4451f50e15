"""Who does a role's work. A new kind is one module or package here, and its entry in
compiler/capabilities.py.

The preview imports this module, so it starts no process and loads an adapter only to call it.
"""

import shutil
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from ...compiler.capabilities import CLIS, KINDS, unmet_requirement
from ...compiler.errors import UserError
from ...compiler.plan import Executor, Role
from ..tools.requirements import is_missing
from .litellm import requirements


def adapter(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")


def problem(executor: Executor, role: Role) -> UserError | None:
    """Why this executor cannot do this role's work."""
    if executor.kind == "litellm":
        return requirements.problem(executor, role)
    return _missing(executor) or capability_problem(executor, role)


def capability_problem(executor: Executor, role: Role) -> UserError | None:
    if not (why := unmet_requirement(role, executor)):
        return None
    cause, _, remedy = why.partition("; ")
    return UserError(f"{cause[0].upper()}{cause[1:]}.", f"{remedy.capitalize()}.")


def reports_cost(executor: Executor, role: Role) -> bool:
    if executor.kind == "litellm":
        return requirements.knows_price(executor, role)
    return KINDS[executor.kind].reports_cost


def reports_tokens(executor: Executor) -> bool:
    return KINDS[executor.kind].reports_tokens


def first_installed(executors: Mapping[str, Executor]) -> str | None:
    """The name of an executor whose agent CLI is on PATH."""
    for kind in CLIS:
        names = [executor.name for executor in executors.values() if executor.kind == kind]
        if names and shutil.which(kind):
            return kind if kind in names else names[0]
    return None


def _missing(executor: Executor) -> UserError | None:
    cli = CLIS.get(executor.kind)
    program = executor.kind if cli else next(iter(executor.command), None)
    if not (program and is_missing(program)):
        return None
    remedy = f"Install it (`{cli.install}`)" if cli else "Install it, correct the spec's `command`"
    return UserError(
        f"The executor `{executor.name}` needs `{program}`, which is not installed or not on PATH.",
        f"{remedy}, or choose another executor with --provider.",
    )
