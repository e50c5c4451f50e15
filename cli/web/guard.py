"""Checks who may reach the page, and sets the headers that restrict what a browser may do with it."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Guard:
    """ASGI middleware. The token allows every request, and the cookie allows only reading.

    A browser sends a cookie to every port of a host, so a server that an agent wrote could receive it too.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._port = app, port
        self._token, self._cookie = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._cookie_name = f"teamwright-{port}"
        self._ticket = ""
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self._port}/?token={self._token}"

    def one_time_address(self) -> str:
        """Returns an address that works once, since any process can read a browser's command line."""
        self._ticket = secrets.token_urlsafe(32)
        return f"http://127.0.0.1:{self._port}/?ticket={self._ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if self._is_same_origin(request) and _matches_secret(
                    request.query_params.get("token"), self._token
                ):
                    cookie = f"{self._cookie_name}={self._cookie}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await self._responder(request)(scope, receive, send_guarded)

    def _responder(self, request: Request) -> ASGIApp:
        if not self._is_same_origin(request):
            return PlainTextResponse("This server answers only its own page, on loopback.\n", 403)
        if _matches_secret(request.query_params.get("ticket"), self._ticket):
            self._ticket = ""
            return RedirectResponse(self.address, 303)
        if self._has_token(request) or self._reads_with_cookie(request):
            return self._app
        return PlainTextResponse("Open the address that `orchestrate ui` printed, with its token.\n", 401)

    def _is_same_origin(self, request: Request) -> bool:
        host = request.headers.get("host")
        return host in self._hosts and request.headers.get("origin") in (None, f"http://{host}")

    def _has_token(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        return _matches_secret(bearer, self._token) or _matches_secret(
            request.query_params.get("token"), self._token
        )

    def _reads_with_cookie(self, request: Request) -> bool:
        cookie = request.cookies.get(self._cookie_name)
        return request.method in ("GET", "HEAD") and _matches_secret(cookie, self._cookie)


def _matches_secret(given: str | None, secret: str) -> bool:
    return bool(given) and secrets.compare_digest(given.encode(), secret.encode())
