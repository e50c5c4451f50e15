"""Checks that an `acp` executor has its extra and its program. The preview uses this module."""

from ....compiler.errors import UserError
from ....compiler.plan import Executor, Role
from ...tools.requirements import missing_extra
from .. import capability_problem, missing_program


def problem(executor: Executor, role: Role) -> UserError | None:
    return (
        missing_extra(f"The executor `{executor.name}`", "acp", "acp")
        or missing_program(executor)
        or capability_problem(executor, role)
    )


def knows_price(executor: Executor, role: Role) -> bool:
    """The protocol leaves it to the agent whether to report a cost, so no budget can rest on one."""
    return False
