"""Every request here goes to the test's own server. Other addresses are only ever classified."""

import base64
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

from teamwright.compiler.plan import ImageModel, SearchProvider
from teamwright.runtime.tools import fetching

PAGE = '<meta charset="latin-1"><script>x()</script><h1>Café</h1><a href="/menu">Menu</a>'
HIT = {"title": "Ports", "url": "https://example.com/ports"}
ANSWERS = {
    "/page": ("text/html", PAGE.encode("latin-1")),
    "/huge": ("text/plain", b"x" * (fetching.LARGEST + 1)),
    "/binary": ("application/pdf", b"%PDF"),
    "/brave": ("application/json", {"web": {"results": [HIT | {"description": "It is 80."}]}}),
    "/tavily": ("application/json", {"results": [HIT | {"content": "It is 80."}]}),
    "/searxng": ("application/json", {"results": [HIT | {"content": "It is 80."}]}),
    "/images/generations": ("application/json", {"data": [{"b64_json": base64.b64encode(b"PNG").decode()}]}),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.seen.append(f"{self.command} {self.path}\n{self.headers}{body}")
        path, _, query = self.path.partition("?")
        kind, content = ANSWERS.get(path, ("text/plain", b""))
        self.send_response(200 if path in ANSWERS else 302)
        self.send_header("Location", query or path)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Every name resolves to it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.resolved, resolve = [], [], socket.getaddrinfo

        def stub(host, *rest, **options):
            server.resolved.append(host.decode() if isinstance(host, bytes) else host)
            return resolve("127.0.0.1", *rest, **options)

        monkeypatch.setattr(socket, "getaddrinfo", stub)
        server.at = lambda host, path: f"http://{host}:{server.server_port}{path}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "public.test"])
def test_a_private_address_is_refused_under_any_name(bench, server, host):
    assert "private address" in bench.refuses("fetch_page", url=server.at(host, "/page"))
    assert server.seen == []


def test_a_page_comes_as_text_from_the_address_that_was_checked(bench, server):
    bench.options = {"private_hosts": ("wiki.test",)}
    page = bench.does("fetch_page", url=server.at("wiki.test", "/moved?/page"))
    assert page == f"# Café\n\n[Menu]({server.at('wiki.test', '/menu')})"
    assert server.resolved.count("wiki.test") == len(server.seen) == 2
    assert "Host: wiki.test:" in server.seen[1]


def test_a_redirect_is_checked_too(bench, server):
    bench.options = {"private_hosts": ("wiki.test",)}
    url = server.at("wiki.test", "/moved?" + server.at("inner.test", "/page"))
    assert "inner.test has a private address" in bench.refuses("fetch_page", url=url)
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("path", "why"),
    [("/huge", "larger"), ("/binary", "not text"), ("/loop", "redirects"), ("/to?file:///a", "no http")],
)
def test_what_is_no_page_is_refused(bench, server, path, why):
    bench.options = {"private_hosts": ("wiki.test",)}
    assert why in bench.refuses("fetch_page", url=server.at("wiki.test", path))


DOWNLOAD = """
import asyncio, sys
from teamwright.runtime.tools import fetching
fetching.SECONDS = 3
print(asyncio.run(fetching.download(sys.argv[1], ["127.0.0.1"])).content.decode())
"""


def test_time_spent_suspended_does_not_count_against_a_download():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        with subprocess.Popen([sys.executable, "-c", DOWNLOAD, url], stdout=subprocess.PIPE) as client:
            connection, _ = listener.accept()
            with connection:
                connection.recv(4096)
                client.send_signal(signal.SIGSTOP)
                time.sleep(3.1)
                client.send_signal(signal.SIGCONT)
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")
                assert client.communicate()[0] == b"hello\n"


def test_a_server_that_never_answers_is_given_up(bench, monkeypatch):
    monkeypatch.setattr(fetching, "SECONDS", 0.2)
    bench.options = {"private_hosts": ("127.0.0.1",)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        assert "did not arrive within 0.2 s" in bench.refuses("fetch_page", url=url)


def test_which_addresses_count_as_public():
    private = "0.0.0.0 10.0.0.1 100.64.0.1 169.254.0.1 224.0.0.1 ::1 fe80::1 fd00::1 fec0::1 ::10.0.0.1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    public = ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"]
    every = [*private.split(), *wrapped.split(), *public]
    assert [each for each in every if fetching.is_public(ip_address(each))] == public


@pytest.mark.parametrize(
    ("provider", "sent"),
    [
        ("brave", ["GET /brave?q=a%26b", "X-Subscription-Token: made-up-key"]),
        ("tavily", ["POST", "Bearer made-up-key", '"a&b"']),
        ("searxng", ["format=json&q=a%26b"]),
    ],
)
def test_each_provider_is_asked_in_its_own_way(bench, server, provider, sent):
    bench.place.setenv(BRAVE_API_KEY="made-up-key", TAVILY_API_KEY="made-up-key")
    bench.options = {"search": SearchProvider(provider=provider, url=server.at("127.0.0.1", f"/{provider}"))}
    assert bench.does("search_web", query="a&b") == "Ports\nhttps://example.com/ports\nIt is 80."
    assert [part for part in sent if part not in server.seen[0]] == []


def test_without_a_provider_there_is_only_fetching(bench):
    assert list(bench.toolbox("search_web", "fetch_page").tools) == ["fetch_page"]


def test_a_search_takes_its_key_from_the_variable_that_the_spec_names(bench, server):
    bench.place.setenv(BRAVE_API_KEY="made-up-usual", MY_KEY="made-up-own")
    url = server.at("127.0.0.1", "/brave")
    bench.options = {"search": SearchProvider(provider="brave", url=url, api_key_env="MY_KEY")}
    bench.does("search_web", query="a")
    assert "X-Subscription-Token: made-up-own" in server.seen[0]


def test_an_image_is_made_only_where_it_may_be_saved(bench, server):
    bench.place.setenv(ART_KEY="made-up-key")
    model = ImageModel(model="openai/gpt-image-1", api_base=server.at("127.0.0.1", ""), api_key_env="ART_KEY")
    bench.options = {"image": model}
    bench.refuses("generate_image", path="../logo.png", description="A fox.")
    bench.does("generate_image", path="logo.png", description="A fox.")
    assert ((bench.folder / "logo.png").read_bytes(), len(server.seen)) == (b"PNG", 1)
    assert "gpt-image-1" in server.seen[0] and "Bearer made-up-key" in server.seen[0]
