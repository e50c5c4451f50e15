"""The adapter for any agent that speaks the Agent Client Protocol (ACP). It runs inside our sandbox.

Start with `session.py`, which holds one conversation. `launch.py` turns the spec into a command, `client.py`
follows what the agent reports, and `permissions.py` decides which of its tool calls are allowed.

The preview imports `requirements.py`, so the SDK is imported only for a call.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...context.agent_call import AgentCall, Reply


async def call(call: "AgentCall") -> "Reply":
    from ...context.agent_call import Reply
    from ...model.jobs import Failure
    from .requirements import problem

    # Preflight may have been skipped, and it does not know which roles a worklist's items will name.
    if error := problem(call.job.executor, call.job.role):
        return Reply(failure=Failure("executor", f"{error.cause} {error.remedy}"), usage=call.spent)
    from .session import converse

    return await converse(call)
