"""The user's MCP servers, for our own loop, through the official SDK."""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall
from ...processes import process_tree, reaper
from ...processes.output import EXCERPT
from ..errors import ToolError, Unavailable
from ..tool import Tool
from .server_config import authorization, missing_tools_problem, variables

_STARTING = 60
"""Seconds."""
# The SDK logs to the terminal what it also raises.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@asynccontextmanager
async def connected(name: str, server: McpServer, call: AgentCall) -> AsyncGenerator[list[Tool]]:
    """The server's allowed tools.

    The SDK cancels the task that holds a connection when that breaks, so each has a task of its own.
    """
    ready: asyncio.Future[list[Tool]] = asyncio.get_running_loop().create_future()
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        holder = asyncio.create_task(_hold(server, call, stderr, ready))
        try:
            await asyncio.wait([ready, holder], timeout=_STARTING, return_when=asyncio.FIRST_COMPLETED)
            if not ready.done():
                why = _innermost(holder.exception()) if holder.done() else f"no answer in {_STARTING} s"
                raise Unavailable(f"The MCP server `{name}` did not start: {why}\n{_ending(stderr)}".strip())
            yield _allowed(name, server, ready.result())
        finally:
            holder.cancel()
            await asyncio.gather(holder, return_exceptions=True)
            call.context.log.write(_ending(stderr))


async def _hold(
    server: McpServer, call: AgentCall, stderr: TextIO, ready: asyncio.Future[list[Tool]]
) -> None:
    async with AsyncExitStack() as stack:
        transport = (
            _stdio(server, call, stderr, stack) if server.command else await _http(server, call, stack)
        )
        client = await stack.enter_async_context(Client(transport))
        ready.set_result([_tool(client, each) async for each in _listed(client)])
        await asyncio.Event().wait()


def _stdio(server: McpServer, call: AgentCall, stderr: TextIO, stack: AsyncExitStack) -> Any:
    """The server carries a family's mark, so that it ends with the job, and with a run that is killed."""
    number = reaper.next_number()
    stack.callback(process_tree.end, range(number, number + 1))
    env = variables(server, call.job) | {process_tree.VARIABLE: str(number)}
    program, *arguments = server.command
    # It has secrets and is not confined, so it starts among the user's files and not the agent's.
    start = StdioServerParameters(command=program, args=arguments, env=env, cwd=call.context.user_root)
    return stdio_client(start, stderr)


async def _http(server: McpServer, call: AgentCall, stack: AsyncExitStack) -> Any:
    http = await stack.enter_async_context(
        httpx2.AsyncClient(headers=authorization(server), timeout=call.timeout)
    )
    return streamable_http_client(server.url or "", http_client=http)


async def _listed(client: Client) -> AsyncGenerator[types.Tool]:
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield tool
        if not (cursor := page.next_cursor):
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


def _allowed(name: str, server: McpServer, tools: list[Tool]) -> list[Tool]:
    if why := missing_tools_problem(name, server, [tool.name for tool in tools]):
        raise Unavailable(why)
    return [tool for tool in tools if server.allow is None or tool.name in server.allow]


def _innermost(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = cast("BaseExceptionGroup[BaseException]", error).exceptions[0]
    return str(error) or type(error).__name__


def _ending(stderr: TextIO) -> str:
    size = os.fstat(stderr.fileno()).st_size
    return os.pread(stderr.fileno(), EXCERPT, max(size - EXCERPT, 0)).decode(errors="replace")
