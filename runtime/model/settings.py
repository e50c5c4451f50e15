"""The choices for one run, from the command line and the team. The journal stores them."""

from typing import Literal

from msgspec import Struct

from ...compiler.plan import Autonomy, Executor, Json, Limits, Plan, Role, Runtime, Stage

Workers = int | Literal["auto"]


class Settings(Struct, frozen=True, kw_only=True):
    task: str = ""
    inputs: Json = {}
    provider: str | None = None
    workers: Workers = 3
    autonomy: Autonomy = "approve"
    limits: Limits = Limits()
    agent_timeout: float = 3600
    command_timeout: float | None = None
    """None where `agent_timeout` holds for commands too, as in the runs of version 0.1.0."""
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

    def time_limit(self, role: Role, stage: Stage | None) -> float:
        """Returns the seconds for one call. A stage's `timeout` is only for its own role, not a critic."""
        if stage and stage.timeout:
            return stage.timeout
        return role.timeout or self.agent_timeout

    def executor_of(self, plan: Plan, role: Role) -> Executor | None:
        name = role.executor or self.provider
        return plan.executors[name] if name else None
