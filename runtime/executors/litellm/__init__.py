"""Any model, through LiteLLM. The preview imports `needs`, so the loop is loaded only for a call."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...context.agent_call import AgentCall, Reply


async def call(call: "AgentCall") -> "Reply":
    from .loop import converse

    return await converse(call)
