"""Starts one of the user's stdio MCP servers for an agent CLI, and stands between the two.

A CLI would start it with all of its own variables, some of which lead to what agents wrote, and inside our
sandbox. Here it gets only the variables that its spec names, and `allow` holds whatever the CLI does.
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
    def __init__(self, name: str, server: McpServer, call: AgentCall, give_up: Callable[[str], None]) -> None:
        self._name, self._server, self._call, self._give_up = name, server, call, give_up
        self._has_answered = False
        self._offered: list[str] = []

    async def serve(self, requests: StreamReader, to_agent: StreamWriter) -> None:
        ours, theirs = socket.socketpair()
        answers, to_server = await asyncio.open_unix_connection(sock=ours, limit=LONGEST_MESSAGE)
        ending = Tail()
        process = Process(self._launch(theirs.fileno()), Stream(self._call.context.log.write, ending.write))
        with closing(to_server), theirs:
            async with asyncio.TaskGroup() as both_ways:
                both_ways.create_task(self._pass_answers(answers, to_agent))
                asking = both_ways.create_task(self._pass_requests(requests, to_server, to_agent))
                failure = await process.run()
                asking.cancel()
                theirs.close()
            if failure and not self._has_answered:
                detail = f"The MCP server of the tool set `{self._name}` did not start. {failure.detail}"
                self._give_up(with_output(Failure("executor", detail), ending.text).detail)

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
                error = self._refusal(line)
                await _send(*((server, line) if error is None else (agent, error)))
            server.write_eof()

    async def _pass_answers(self, answers: StreamReader, agent: StreamWriter) -> None:
        with suppress(OSError, ValueError):
            async for line in answers:
                self._has_answered = True
                await _send(agent, line if self._server.allow is None else self._offering_less(line))

    def _refusal(self, line: bytes) -> bytes | None:
        if self._server.allow is None:
            return None
        try:
            request = decode(line, type=_Request)
        except DecodeError:
            return b""
        if request.method != "tools/call" or (request.params and request.params.name in self._server.allow):
            return None
        error = {"code": _UNKNOWN_TOOL, "message": "This role may not call that tool."}
        return _line({"jsonrpc": "2.0", "id": request.id, "error": error})

    def _offering_less(self, line: bytes) -> bytes:
        with suppress(ValueError, LookupError, TypeError):
            answer = json.loads(line)
            listed = answer["result"]["tools"]
            self._note([tool["name"] for tool in listed], is_last=not answer["result"].get("nextCursor"))
            answer["result"]["tools"] = [
                tool for tool in listed if tool["name"] in (self._server.allow or ())
            ]
            return _line(answer)
        return line

    def _note(self, page: list[str], *, is_last: bool) -> None:
        self._offered += page
        if is_last and (why := missing_tools_problem(self._name, self._server, self._offered)):
            self._give_up(why)


def _line(message: object) -> bytes:
    return f"{json.dumps(message)}\n".encode()


async def _send(writer: StreamWriter, data: bytes) -> None:
    writer.write(data)
    await writer.drain()
