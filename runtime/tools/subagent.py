"""The `subagent` tool set. Only our own loop has it, since only that can charge a subagent to its caller."""

from .tool import ToolUse, only_if


@only_if(lambda use: use.delegate)
async def delegate(use: ToolUse, task: str) -> str:
    """Hand a piece of work to a fresh agent, and get only its final answer, which keeps your context small.

    It has your checkout and your other tools, spends your turns, and knows nothing but what `task` says.
    """
    assert use.delegate
    return await use.delegate(task)
