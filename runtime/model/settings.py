"""The choices for one run, from the command line and the team. The journal stores them."""

from typing import Literal

from msgspec import Struct

from ...compiler.plan import Autonomy, Executor, Json, Limits, Plan, Role, Runtime

Workers = int | Literal["auto"]


class Settings(Struct, frozen=True, kw_only=True):
    task: str = ""
    inputs: Json = {}
    provider: str | None = None
    workers: Workers = 3
    autonomy: Autonomy = "approve"
    limits: Limits = Limits()
    agent_timeout: float = 600
    known_failures: bool = False
    worklist: Json | None = None
    """The user's `--worklist`. `worklists.py` says which planner's answer it replaces."""
    attended: bool = False
    """Someone is there to answer, so the run waits for a decision instead of exiting."""
    runtime: Runtime | None = None

    @property
    def sees_untracked(self) -> bool:
        """Untracked files that may not leave this machine are left out of a dispatched run."""
        return not self.runtime or "untracked" in self.runtime.send

    def executor_of(self, plan: Plan, role: Role) -> Executor | None:
        name = role.executor or self.provider
        return plan.executors[name] if name else None
