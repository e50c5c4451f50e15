"""The tools of one job. Every call passes through here, so only what is offered can run."""

import asyncio
import re
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack
from importlib import import_module

from msgspec import Struct, ValidationError

from ...compiler.plan import Json
from ...compiler.text.suggestions import did_you_mean
from ...compiler.values import short_json
from ..context.agent_call import AgentCall
from ..processes.log import Log
from ..processes.masking import mask, masked
from . import MODULE_OF, commands
from .errors import ToolError
from .tool import Delegate, Tool, ToolUse, clipped, from_function

_LOGGED_CHARACTERS = 300
"""How many characters of a call's arguments, and of its result, go to the job's log."""


class ToolResult(Struct, frozen=True):
    text: str
    failed: bool = False


class Toolbox:
    def __init__(self, log: Log, tools: dict[str, Tool] | None = None) -> None:
        self._log = log
        self.tools = tools or {}

    def add(self, set_name: str, tools: Iterable[Tool]) -> None:
        """A tool keeps its own name, unless an earlier set has taken that."""
        for tool in tools:
            candidates = (tool.name, f"{set_name}_{tool.name}", f"t{len(self.tools)}_{tool.name}")
            free = [name for name in map(_valid_name, candidates) if name not in self.tools]
            self.tools[free[0]] = tool

    async def add_own(self, use: ToolUse) -> None:
        """Adds a set's own tools. They load in a thread, because a large library would block other jobs."""
        self.add(use.tool_set.name, await asyncio.to_thread(list, own_tools(use)))

    def without(self, name: str) -> "Toolbox":
        return Toolbox(self._log, {key: tool for key, tool in self.tools.items() if tool.name != name})

    async def run(self, name: str, arguments: Json) -> ToolResult:
        self._log.write(f"> {name} {short_json(masked(arguments), _LOGGED_CHARACTERS)}\n")
        try:
            result = ToolResult(clipped(mask(await self._find(name).run(arguments))))
        except Exception as error:  # A model's input can make a library raise anything, and it can retry.
            result = ToolResult(clipped(mask(_describe_error(error))), failed=True)
        self._log.write(f"{'!' if result.failed else '<'} {short_json(result.text, _LOGGED_CHARACTERS)}\n")
        return result

    def _find(self, name: str) -> Tool:
        if name not in self.tools:
            raise ToolError(f"You have no tool `{name}`{did_you_mean(name, self.tools)}")
        return self.tools[name]


async def build_toolbox(call: AgentCall, delegate: Delegate, stack: AsyncExitStack) -> Toolbox:
    """Returns all of a job's tools, for our own loop. Closing `stack` disconnects from the MCP servers."""
    toolbox = Toolbox(call.context.log)
    for tool_set in call.job.tools:
        await toolbox.add_own(ToolUse(call, tool_set, delegate))
        if tool_set.mcp:
            client = await asyncio.to_thread(import_module, f"{__package__}.mcp.client")
            tools = await stack.enter_async_context(client.connected(tool_set.name, tool_set.mcp, call))
            toolbox.add(tool_set.name, tools)
    return toolbox


def own_tools(use: ToolUse) -> Iterator[Tool]:
    """Yields a set's built-in tools and commands, but not the tools of its MCP server."""
    for name in use.tool_set.built_in:
        function = getattr(import_module(f"{__package__}.{MODULE_OF[name]}"), name)
        if tool := from_function(function, use):
            yield tool
    yield from commands.tools(use)


def _valid_name(name: str) -> str:
    """Returns a name that every provider accepts for a function."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def _describe_error(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"The arguments do not fit: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
