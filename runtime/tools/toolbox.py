"""The tools of one job. Every call passes through here, so only what is offered can run."""

import asyncio
import re
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack
from importlib import import_module

from msgspec import Struct, ValidationError

from ...compiler.plan import Json
from ...compiler.suggestions import did_you_mean
from ...compiler.values import short_json
from ..context.agent_call import AgentCall
from ..processes.log import Log
from ..processes.masking import mask, masked
from . import MODULE_OF, commands
from .errors import ToolError
from .tool import Delegate, Tool, ToolUse, clipped, from_function

_LOGGED = 300


class ToolResult(Struct, frozen=True):
    text: str
    failed: bool = False


class Toolbox:
    def __init__(self, log: Log, tools: dict[str, Tool] | None = None) -> None:
        self._log, self.tools = log, tools or {}

    def add(self, set_name: str, tools: Iterable[Tool]) -> None:
        """A tool keeps its own name, unless an earlier set has taken that."""
        for tool in tools:
            names = map(_legal, (tool.name, f"{set_name}_{tool.name}", f"t{len(self.tools)}_{tool.name}"))
            self.tools[next(name for name in names if name not in self.tools)] = tool

    async def add_own(self, use: ToolUse) -> None:
        """In a thread, so that other jobs go on while a large library is imported."""
        self.add(use.tool_set.name, await asyncio.to_thread(list, own_tools(use)))

    def without(self, name: str) -> "Toolbox":
        return Toolbox(self._log, {key: tool for key, tool in self.tools.items() if tool.name != name})

    async def run(self, name: str, arguments: Json) -> ToolResult:
        self._log.write(f"> {name} {short_json(masked(arguments), _LOGGED)}\n")
        try:
            result = ToolResult(clipped(mask(await self._find(name).run(arguments))))
        except Exception as error:  # Whatever a library makes of a model's input, the model can try again.
            result = ToolResult(clipped(mask(_explained(error))), failed=True)
        self._log.write(f"{'!' if result.failed else '<'} {short_json(result.text, _LOGGED)}\n")
        return result

    def _find(self, name: str) -> Tool:
        if name not in self.tools:
            raise ToolError(f"You have no tool `{name}`{did_you_mean(name, self.tools)}")
        return self.tools[name]


async def build_toolbox(call: AgentCall, delegate: Delegate, stack: AsyncExitStack) -> Toolbox:
    """All of a job's tools, for our own loop. The stack holds the connections to MCP servers."""
    toolbox = Toolbox(call.context.log)
    for each in call.job.tools:
        await toolbox.add_own(ToolUse(call, each, delegate))
        if each.mcp:
            client = await asyncio.to_thread(import_module, f"{__package__}.mcp.client")
            toolbox.add(
                each.name, await stack.enter_async_context(client.connected(each.name, each.mcp, call))
            )
    return toolbox


def own_tools(use: ToolUse) -> Iterator[Tool]:
    """A set's built-in tools and commands."""
    for name in use.tool_set.built_in:
        function = getattr(import_module(f"{__package__}.{MODULE_OF[name]}"), name)
        if tool := from_function(function, use):
            yield tool
    yield from commands.tools(use)


def _legal(name: str) -> str:
    """What every provider takes as a function's name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def _explained(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"The arguments do not fit: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
