"""A minimal MCP server that offers the tools of a `Toolbox`.

It does not use the MCP SDK, because that is an extra and agent CLIs must work without extras.
"""

import asyncio
import json

import msgspec
from msgspec import Struct

from ....compiler.plan import Json
from ..toolbox import Toolbox

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""Protocol versions with a handshake. A newer client uses one when `server/discover` is not found."""
_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_INVALID = {"code": -32600, "message": "Invalid request"}


class Parameters(Struct, frozen=True, rename="camel"):
    protocol_version: str = ""
    name: str = ""
    arguments: Json | None = None
    request_id: int | str | None = None


class McpMessage(Struct, frozen=True):
    method: str = ""
    id: int | str | None = None
    params: Parameters | None = None


async def serve_toolbox(toolbox: Toolbox, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Answers requests until the client leaves. Each has its own task, so a slow tool delays no other."""
    running: dict[int | str | None, asyncio.Task[None]] = {}

    def send(id: int | str | None, body: Json) -> None:
        writer.write(json.dumps({"jsonrpc": "2.0", "id": id} | body).encode() + b"\n")

    async def answer(message: McpMessage) -> None:
        result = await _result(toolbox, message.method, message.params or Parameters())
        send(message.id, {"error": _NOT_FOUND} if result is None else {"result": result})

    async with asyncio.TaskGroup() as group:
        async for line in reader:
            try:
                message = msgspec.json.decode(line, type=McpMessage)
            except msgspec.DecodeError:
                send(None, {"error": _INVALID})
                continue
            if message.method and message.id is not None:
                running[message.id] = group.create_task(answer(message))
            elif message.method == "notifications/cancelled" and message.params:
                task = running.pop(message.params.request_id, None)
                if task:
                    task.cancel()


async def _result(toolbox: Toolbox, method: str, params: Parameters) -> Json | None:
    """Returns None for a method that this server does not have."""
    match method:
        case "initialize":
            version = params.protocol_version if params.protocol_version in VERSIONS else VERSIONS[-1]
            about = {"name": "teamwright", "version": "1"}
            return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
        case "ping":
            return {}
        case "tools/list":
            tools = [
                {"name": name, "description": tool.description, "inputSchema": tool.schema}
                for name, tool in toolbox.tools.items()
            ]
            return {"tools": tools}
        case "tools/call":
            result = await toolbox.run(params.name, params.arguments or {})
            return {"content": [{"type": "text", "text": result.text}], "isError": result.failed}
        case _:
            return None
