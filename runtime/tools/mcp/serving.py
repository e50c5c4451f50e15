"""A role's tool sets as MCP servers, for an agent CLI.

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
from .listening import Serve, listening
from .proxy import Proxy
from .server_config import missing_tools_problem
from .session import converse

OURS = "teamwright"
"""The name of the one server for built-in tools and commands."""


class _Unlogged(Log):
    """The CLI's own events tell the job's log of each call and its result."""

    def write(self, text: str) -> None:
        pass


@asynccontextmanager
async def servers(call: AgentCall) -> AsyncGenerator[dict[str, McpServer]]:
    """By name. If one does not start, the body is cancelled and `Unavailable` raised."""
    async with _cancellable() as give_up, AsyncExitStack() as stack:
        found = {each.name: each.mcp for each in call.job.tools if each.mcp}
        await asyncio.gather(*(_check_allow(name, it) for name, it in found.items() if it.url and it.allow))
        local: dict[str, tuple[Serve, tuple[str, ...] | None]] = {
            name: (Proxy(name, server, call, give_up).serve, server.allow)
            for name, server in found.items()
            if server.command
        }
        if (toolbox := await _own_tools(call)).tools:
            name = f"{OURS}-tools" if OURS in found else OURS
            local[name] = partial(converse, toolbox), tuple(toolbox.tools)
        for name, (serve, allow) in local.items():
            relay = await stack.enter_async_context(listening(call.context.temp, serve))
            found[name] = McpServer(command=relay, allow=allow)
        yield found


async def _check_allow(name: str, server: McpServer) -> None:
    """A CLI passes over a name that the server lacks. One that we cannot ask may yet answer the CLI."""
    from .listing import offered_by

    offered = await asyncio.to_thread(offered_by, server)
    if offered is not None and (why := missing_tools_problem(name, server, offered)):
        raise Unavailable(why)


async def _own_tools(call: AgentCall) -> Toolbox:
    """Less the built-in tools of `files` and `shell`, which a CLI has itself."""
    call = replace(call, context=replace(call.context, log=_Unlogged(call.context.log.path)))
    toolbox = Toolbox(call.context.log)
    for each in call.job.tools:
        await toolbox.add_own(
            ToolUse(call, replace(each, built_in=()) if each.name in DEFAULT_TOOLS else each)
        )
    return toolbox


@asynccontextmanager
async def _cancellable() -> AsyncGenerator[Callable[[str], None]]:
    """Gives a function by which another task ends the body, with a reason."""
    reasons: list[str] = []
    try:
        async with asyncio.timeout(None) as body:

            def give_up(reason: str) -> None:
                if not reasons:
                    body.reschedule(0)
                reasons.append(reason)

            yield give_up
    except TimeoutError:
        if not reasons:
            raise
        raise Unavailable(reasons[0]) from None
