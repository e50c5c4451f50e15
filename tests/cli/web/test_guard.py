"""Who may reach the page."""

import signal
import socket

import pytest
from scratch import eventually


@pytest.fixture
def server(serve):
    return serve(live=False)


def test_every_request_needs_the_token_or_its_cookie(server):
    paths = ["/", "/static/main.js", "/api/setup-options", "/api/runs", "/nothing"]
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "teamwright=x"}):
        assert {server.fetch(path, headers=headers).status for path in paths} == {401}
    assert {
        server.fetch(f"/?{query}", headers={}).status for query in ("token=", "ticket=", "token=%C3%A9")
    } == {401}

    opened = server.fetch(f"/?token={server.token}", headers={})
    cookie = opened.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and server.token not in cookie
    with_cookie = {"Cookie": cookie.partition(";")[0]}
    assert [server.fetch(path, headers=with_cookie).status for path in paths] == [200, 200, 200, 200, 404]
    # Other servers on this machine get the cookie too, so it changes nothing.
    assert server.fetch("/api/save", {}, headers=with_cookie).status == 401
    assert "default-src 'none'" in opened.headers["Content-Security-Policy"]


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(server):
    token = {"Authorization": f"Bearer {server.token}"}
    assert server.fetch("/api/setup-options", headers=token | {"Origin": server.origin}).status == 200
    for foreign in (
        {"Host": "example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert server.fetch("/api/setup-options", headers=token | foreign).status == 403


def test_bad_requests_get_a_cause_and_no_traceback(server):
    assert server.fetch("/api/save", b"{").status == 400
    assert server.fetch("/api/runs?limit=many").status == 400
    assert server.fetch("/static/%2e%2e/app.py").status == 404
    assert "no run named" in server.refused("runs/%2e%2e")
    assert "Did you mean `default`" in server.refused("presets/defautl")


def test_the_browser_is_given_an_address_that_works_once(project, serve):
    project.program("opener", f'echo "$1" > {project.desk}/opened')
    server = serve(args=(), env={"BROWSER": "opener"})
    opened = project.desk / "opened"
    address = eventually(lambda: opened.exists() and opened.read_text().strip(), "the browser")
    assert server.token not in address
    path = address.removeprefix(server.origin)
    assert [server.fetch(path, headers={}).status for _ in range(2)] == [200, 401]


def test_ctrl_c_ends_the_server_quietly(server):
    assert server.api("runs")["runs"] == []
    server.started.process.send_signal(signal.SIGINT)
    server.started.finish().expect(130)


def test_a_port_in_use_is_refused(project, serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = project.run("ui", "--no-browser", "--port", taken.getsockname()[1]).refused()
    assert "already in use" in message and "--port" in message
