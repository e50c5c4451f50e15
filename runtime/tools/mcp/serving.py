"""Offers a role's tool sets to an agent CLI as MCP servers.

Our tools run in this process, where the state folder is within reach, and so do the proxies of the user's
stdio servers. The CLI may be confined, so all that it starts is a relay to a socket.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from msgspec.structs import replace

from ....compiler.plan import DEFAULT_TOOLS, McpServer
from ...context.agent_call import AgentCall
from ...processes.log import Log
from ..errors import Unavailable
from ..tool import ToolUse
from ..toolbox import Toolbox
from .listening import listening
from .proxy import Proxy
from .server_config import missing_tools_problem
from .session import serve_toolbox

_OUR_SERVER = "teamwright"
"""The name of the one server for built-in tools and commands."""


class _Unlogged(Log):
    """Discards what is written, because the CLI's events already log each tool call and its result."""

    def write(self, text: str) -> None:
        pass


@asynccontextmanager
async def servers(call: AgentCall) -> AsyncGenerator[dict[str, McpServer]]:
    """Yields the servers by name. If one does not start, cancels the body and raises `Unavailable`."""
    async with _cancellable() as abort, AsyncExitStack() as stack:
        configured = {tool_set.name: tool_set.mcp for tool_set in call.job.tools if tool_set.mcp}
        checks = [
            _check_allow(name, server) for name, server in configured.items() if server.url and server.allow
        ]
        await asyncio.gather(*checks)
        toolbox = await _own_tools(call)

        found = dict(configured)
        for name, server in configured.items():
            if server.command:
                proxy = Proxy(name, server, call, abort)
                relay = await stack.enter_async_context(listening(call.context.temp, proxy.serve))
                found[name] = McpServer(command=relay, allow=server.allow)
        if toolbox.tools:
            name = f"{_OUR_SERVER}-tools" if _OUR_SERVER in configured else _OUR_SERVER
            relay = await stack.enter_async_context(
                listening(call.context.temp, partial(serve_toolbox, toolbox))
            )
            found[name] = McpServer(command=relay, allow=tuple(toolbox.tools))
        yield found


async def _check_allow(name: str, server: McpServer) -> None:
    """Fails if `allow` names a tool that an HTTP server lacks, which a CLI would silently ignore.

    A server that does not answer us is not an error, because it may still answer the CLI.
    """
    from .listing import offered_by

    offered = await asyncio.to_thread(offered_by, server)
    if offered is not None and (problem := missing_tools_problem(name, server, offered)):
        raise Unavailable(problem)


async def _own_tools(call: AgentCall) -> Toolbox:
    """Returns the job's built-in tools and commands. A CLI has its own `files` and `shell`, so not those."""
    call = replace(call, context=replace(call.context, log=_Unlogged(call.context.log.path)))
    toolbox = Toolbox(call.context.log)
    for tool_set in call.job.tools:
        served = replace(tool_set, built_in=()) if tool_set.name in DEFAULT_TOOLS else tool_set
        await toolbox.add_own(ToolUse(call, served))
    return toolbox


@asynccontextmanager
async def _cancellable() -> AsyncGenerator[Callable[[str], None]]:
    """Yields a function that another task can call to cancel the body and raise `Unavailable(reason)`."""
    reasons: list[str] = []
    try:
        async with asyncio.timeout(None) as body:

            def abort(reason: str) -> None:
                if not reasons:
                    body.reschedule(0)
                reasons.append(reason)

            yield abort
    except TimeoutError:
        if not reasons:
            raise
        raise Unavailable(reasons[0]) from None
