"""Asks an MCP server on HTTP for the names of its tools.

It does not use the MCP SDK, because that is an extra and agent CLIs must work without extras.
"""

import json
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from itertools import count
from urllib.request import Request, urlopen

from ....compiler.plan import Json, McpServer
from .server_config import authorization
from .session import VERSIONS

_SECONDS = 20
_MAX_PAGES = 100
_SESSION_HEADER = "Mcp-Session-Id"


def offered_by(server: McpServer) -> list[str] | None:
    """Returns None if the server cannot be reached, or does not list all of its tools."""
    session = _HttpSession(server)
    try:
        return session.tool_names()
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return None
    finally:
        session.end()


class _HttpSession:
    def __init__(self, server: McpServer) -> None:
        self._url = server.url or ""
        self._ids = count(1)
        self._headers = authorization(server) | {"Accept": "application/json, text/event-stream"}

    def tool_names(self) -> list[str] | None:
        about = {"name": "teamwright", "version": "1"}
        hello = {"protocolVersion": VERSIONS[-1], "capabilities": dict[str, Json](), "clientInfo": about}
        self._headers["MCP-Protocol-Version"] = self._request("initialize", hello)["protocolVersion"]
        self._open("POST", {"method": "notifications/initialized"}).close()
        names: list[str] = []
        params: Json = {}
        for _ in range(_MAX_PAGES):
            page = self._request("tools/list", params)
            names.extend(tool["name"] for tool in page["tools"])
            if not page.get("nextCursor"):
                return names
            params = {"cursor": page["nextCursor"]}
        return None

    def end(self) -> None:
        if _SESSION_HEADER in self._headers:
            with suppress(OSError, HTTPException):
                self._open("DELETE").close()

    def _request(self, method: str, params: Json) -> Json:
        with self._open("POST", {"id": next(self._ids), "method": method, "params": params}) as response:
            if session := response.headers[_SESSION_HEADER]:
                self._headers[_SESSION_HEADER] = session
            if response.headers.get_content_type() != "text/event-stream":
                return json.load(response)["result"]
            for line in response:
                data = line.removeprefix(b"data:").strip()
                if line.startswith(b"data:") and data:
                    message = json.loads(data)
                    if "method" not in message:  # The server's own requests and notifications have one.
                        return message["result"]
            raise LookupError("The event stream ended without a response.")

    def _open(self, method: str, message: Json | None = None) -> HTTPResponse:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode() if message else None
        request = Request(self._url, body, {"Content-Type": "application/json"}, method=method)
        for name, value in self._headers.items():
            request.add_unredirected_header(name, value)  # The token is for this server alone.
        return urlopen(request, timeout=_SECONDS)
