"""The adapter for any model that LiteLLM reaches. Start with `loop.py`, our own tool loop.

The preview imports `requirements.py`, so the loop is imported only for a call.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...context.agent_call import AgentCall, Reply


async def call(call: "AgentCall") -> "Reply":
    from .loop import converse

    return await converse(call)
