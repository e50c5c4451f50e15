"""Connects our own tool loop to the user's MCP servers, through the official SDK."""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall
from ...processes import clock, process_tree, reaper
from ...processes.output import EXCERPT
from ..errors import ToolError, Unavailable
from ..tool import Tool
from .server_config import authorization, missing_tools_problem, variables

_START_SECONDS = 60
# The SDK logs to the terminal what it also raises.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@asynccontextmanager
async def connected(name: str, server: McpServer, call: AgentCall) -> AsyncGenerator[list[Tool]]:
    """Connects to a server, and yields the tools that its spec allows.

    When a connection breaks, the SDK cancels the task that opened it. So each connection has its own task.
    """
    ready: asyncio.Future[list[Tool]] = asyncio.get_running_loop().create_future()
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        holder = asyncio.create_task(_keep_connected(server, call, stderr, ready))
        try:
            with suppress(TimeoutError):
                async with clock.timeout(_START_SECONDS):
                    await asyncio.wait([ready, holder], return_when=asyncio.FIRST_COMPLETED)
            if not ready.done():
                reason = (
                    _root_cause(holder.exception()) if holder.done() else f"no answer in {_START_SECONDS} s"
                )
                raise Unavailable(
                    f"The MCP server `{name}` did not start: {reason}\n{_read_tail(stderr)}".strip()
                )
            yield _allowed_tools(name, server, ready.result())
        finally:
            holder.cancel()
            await asyncio.gather(holder, return_exceptions=True)
            call.context.log.write(_read_tail(stderr))


async def _keep_connected(
    server: McpServer, call: AgentCall, stderr: TextIO, ready: asyncio.Future[list[Tool]]
) -> None:
    async with AsyncExitStack() as stack:
        if server.command:
            transport = _stdio_transport(server, call, stderr, stack)
        else:
            transport = await _http_transport(server, call, stack)
        client = await stack.enter_async_context(Client(transport))
        ready.set_result([_tool(client, tool) async for tool in _list_tools(client)])
        await asyncio.Event().wait()  # The connection stays open until this task is cancelled.


def _stdio_transport(server: McpServer, call: AgentCall, stderr: TextIO, stack: AsyncExitStack) -> Any:
    """Marks the server's process tree, so that it ends with the job, even if the run is killed."""
    number = reaper.next_number()
    stack.callback(process_tree.end, range(number, number + 1))
    env = variables(server, call.job) | {process_tree.VARIABLE: str(number)}
    program, *arguments = server.command
    # The server has secrets and no sandbox, so it starts in the user's repository and not in a checkout.
    start = StdioServerParameters(command=program, args=arguments, env=env, cwd=call.context.user_root)
    return stdio_client(start, stderr)


async def _http_transport(server: McpServer, call: AgentCall, stack: AsyncExitStack) -> Any:
    http = await stack.enter_async_context(
        httpx2.AsyncClient(headers=authorization(server), timeout=call.timeout)
    )
    return streamable_http_client(server.url or "", http_client=http)


async def _list_tools(client: Client) -> AsyncGenerator[types.Tool]:
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield tool
        cursor = page.next_cursor
        if not cursor:
            return


def _tool(client: Client, tool: types.Tool) -> Tool:
    schema: Json = {"properties": {}, **tool.input_schema}
    return Tool(tool.name, tool.description or "", schema, partial(_run, client, tool.name))


async def _run(client: Client, name: str, arguments: Json) -> str:
    result = await client.call_tool(name, arguments)
    text = "\n".join(map(_as_text, result.content)) or json.dumps(result.structured_content or "It is done.")
    if result.is_error:
        raise ToolError(text)
    return text


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
        case _:
            return f"[A part of the kind {block.type} is left out.]"


def _allowed_tools(name: str, server: McpServer, tools: list[Tool]) -> list[Tool]:
    if reason := missing_tools_problem(name, server, [tool.name for tool in tools]):
        raise Unavailable(reason)
    return [tool for tool in tools if server.allow is None or tool.name in server.allow]


def _root_cause(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = cast("BaseExceptionGroup[BaseException]", error).exceptions[0]
    return str(error) or type(error).__name__


def _read_tail(stderr: TextIO) -> str:
    size = os.fstat(stderr.fileno()).st_size
    return os.pread(stderr.fileno(), EXCERPT, max(size - EXCERPT, 0)).decode(errors="replace")
