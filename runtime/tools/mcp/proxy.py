"""Starts one of the user's stdio MCP servers for an agent CLI, and passes messages between the two.

If the CLI started the server, the server would run inside our sandbox and inherit the CLI's variables, some
of which point to files that agents wrote. Here it gets only the variables that its spec names, and we enforce
`allow` whatever the CLI does.
"""

import asyncio
import json
import socket
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from msgspec import DecodeError, Struct
from msgspec.json import decode

from ....compiler.plan import McpServer
from ...context.agent_call import AgentCall
from ...model.jobs import Failure
from ...processes.output import Stream, Tail
from ...processes.process import Launch, Process, with_output
from .listening import LONGEST_MESSAGE
from .server_config import missing_tools_problem, variables

_UNKNOWN_TOOL = -32602


class _Parameters(Struct):
    name: Any = None


class _Request(Struct):
    id: Any = None
    method: str = ""
    params: _Parameters | None = None


class Proxy:
    def __init__(self, name: str, server: McpServer, call: AgentCall, abort: Callable[[str], None]) -> None:
        """`abort` fails the attempt with a reason, such as a server that did not start."""
        self._name = name
        self._server = server
        self._call = call
        self._abort = abort
        self._has_answered = False
        self._offered: list[str] = []

    async def serve(self, requests: StreamReader, to_agent: StreamWriter) -> None:
        ours, theirs = socket.socketpair()
        answers, to_server = await asyncio.open_unix_connection(sock=ours, limit=LONGEST_MESSAGE)
        last_output = Tail()
        process = Process(
            self._launch(theirs.fileno()), Stream(self._call.context.log.write, last_output.write)
        )
        with closing(to_server), theirs:
            async with asyncio.TaskGroup() as both_ways:
                both_ways.create_task(self._pass_answers(answers, to_agent))
                asking = both_ways.create_task(self._pass_requests(requests, to_server, to_agent))
                failure = await process.run()
                asking.cancel()
                theirs.close()
            if failure and not self._has_answered:
                detail = f"The MCP server of the tool set `{self._name}` did not start. {failure.detail}"
                self._abort(with_output(Failure("executor", detail), last_output.text).detail)

    def _launch(self, channel: int) -> Launch:
        return Launch(
            argv=self._server.command,
            folder=self._call.context.user_root,
            env=variables(self._server, self._call.job),
            timeout=self._call.timeout,
            channel=channel,
        )

    async def _pass_requests(self, requests: StreamReader, server: StreamWriter, agent: StreamWriter) -> None:
        with suppress(OSError, ValueError):
            async for line in requests:
                error = self._rejection(line)
                if error is None:
                    await _send(server, line)
                else:
                    await _send(agent, error)
            server.write_eof()

    async def _pass_answers(self, answers: StreamReader, agent: StreamWriter) -> None:
        with suppress(OSError, ValueError):
            async for line in answers:
                self._has_answered = True
                await _send(agent, line if self._server.allow is None else self._filter_tool_list(line))

    def _rejection(self, line: bytes) -> bytes | None:
        """Returns None if the request may pass, or else the reply to send, which is empty for bad JSON."""
        if self._server.allow is None:
            return None
        try:
            request = decode(line, type=_Request)
        except DecodeError:
            return b""
        if request.method != "tools/call" or (request.params and request.params.name in self._server.allow):
            return None
        error = {"code": _UNKNOWN_TOOL, "message": "This role may not call that tool."}
        return _encode({"jsonrpc": "2.0", "id": request.id, "error": error})

    def _filter_tool_list(self, line: bytes) -> bytes:
        """Removes the tools outside `allow` from a list of tools. Any other message passes unchanged."""
        with suppress(ValueError, LookupError, TypeError):
            answer = json.loads(line)
            result = answer["result"]
            self._record_offered(
                [tool["name"] for tool in result["tools"]], is_last=not result.get("nextCursor")
            )
            allowed = self._server.allow or ()
            result["tools"] = [tool for tool in result["tools"] if tool["name"] in allowed]
            return _encode(answer)
        return line

    def _record_offered(self, page: list[str], *, is_last: bool) -> None:
        """Collects the server's tools. After the last page, fails if `allow` names one that it lacks."""
        self._offered += page
        if is_last and (problem := missing_tools_problem(self._name, self._server, self._offered)):
            self._abort(problem)


def _encode(message: object) -> bytes:
    return f"{json.dumps(message)}\n".encode()


async def _send(writer: StreamWriter, data: bytes) -> None:
    writer.write(data)
    await writer.drain()
