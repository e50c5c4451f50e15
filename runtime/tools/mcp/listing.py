"""Asks an MCP server on HTTP for the names of its tools. The SDK is an extra, and agent CLIs need none."""

import json
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from itertools import count
from urllib.request import Request, urlopen

from ....compiler.plan import Json, McpServer
from .server_config import authorization
from .session import VERSIONS

_SECONDS = 20
_MOST_PAGES = 100
_SESSION = "Mcp-Session-Id"


def offered_by(server: McpServer) -> list[str] | None:
    """None if it does not say."""
    conversation = _Conversation(server)
    try:
        return conversation.tool_names()
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return None
    finally:
        conversation.end()


class _Conversation:
    def __init__(self, server: McpServer) -> None:
        self._url, self._ids = server.url or "", count(1)
        self._headers = authorization(server) | {"Accept": "application/json, text/event-stream"}

    def tool_names(self) -> list[str] | None:
        about = {"name": "teamwright", "version": "1"}
        hello = {"protocolVersion": VERSIONS[-1], "capabilities": dict[str, Json](), "clientInfo": about}
        self._headers["MCP-Protocol-Version"] = self._ask("initialize", hello)["protocolVersion"]
        self._open("POST", {"method": "notifications/initialized"}).close()
        pages = [self._ask("tools/list", {})]
        while (cursor := pages[-1].get("nextCursor")) and len(pages) < _MOST_PAGES:
            pages.append(self._ask("tools/list", {"cursor": cursor}))
        return None if cursor else [tool["name"] for page in pages for tool in page["tools"]]

    def end(self) -> None:
        if _SESSION in self._headers:
            with suppress(OSError, HTTPException):
                self._open("DELETE").close()

    def _ask(self, method: str, params: Json) -> Json:
        with self._open("POST", {"id": next(self._ids), "method": method, "params": params}) as response:
            if session := response.headers[_SESSION]:
                self._headers[_SESSION] = session
            if response.headers.get_content_type() != "text/event-stream":
                return json.load(response)["result"]
            events = (json.loads(it[5:]) for it in response if it.startswith(b"data:") and it[5:].strip())
            return next((it for it in events if "method" not in it), dict[str, Json]())["result"]

    def _open(self, method: str, message: Json | None = None) -> HTTPResponse:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode() if message else None
        request = Request(self._url, body, {"Content-Type": "application/json"}, method=method)
        for name, value in self._headers.items():
            request.add_unredirected_header(name, value)  # The token is for this server alone.
        return urlopen(request, timeout=_SECONDS)
