"""Tells an agent how many turns and how much time it has."""

from ....compiler.plan import Role
from ..formatting import section


def for_agent(role: Role, timeout: float) -> str:
    time = f"{timeout // 60:.0f} minutes" if timeout >= 120 else f"{timeout:g} seconds"
    return section(
        "Your limits",
        f"You have at most {role.max_iterations} turns and {time}. Each message of yours is one turn, "
        "however many tools it calls. Give your answer before either runs out.",
    )
