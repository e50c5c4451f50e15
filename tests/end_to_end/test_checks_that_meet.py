"""A check's result depends on its own tree, whatever other jobs listen on."""

import socket
import sys

import pytest
from scenes import stage, writes
from scratch import eventually

SERVER = """
import socket, sys, threading
def serve(port, answer):
    server = socket.create_server(("127.0.0.1", port))
    def answer_all():
        while True:
            with server.accept()[0] as client:
                client.sendall(answer)
    threading.Thread(target=answer_all, daemon=True).start()
def ask(port):
    with socket.create_connection(("127.0.0.1", port)) as client:
        return client.recv(100)
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def logs(project):
    return "".join(log.read_text() for log in project.folder.glob("state/repositories/*/runs/*/logs/*.log"))


def test_an_agents_server_does_not_answer_a_gate_nor_cost_it_a_retry(project, port):
    project.write("site.txt", "42")
    project.write("server.py", SERVER)
    project.write(
        "check.py",
        "import contextlib, server\n"
        f"with contextlib.suppress(OSError): server.serve({port}, open('site.txt', 'rb').read())\n"
        f"assert server.ask({port}) == b'42'\n",
    )
    gates = [{"run": f"{sys.executable} -B check.py"}]
    project.blueprint(
        stage("b", owns=["b"], retries=0), stage("a", owns=["site.txt"], gates=gates, retries=0)
    )
    holds = (
        f"import os, server, time; server.serve({port}, b'42'); open('{project.desk}/up', 'w')\n"
        f"while not os.path.exists('{project.desk}/done'): time.sleep(0.02)"
    )
    project.script(
        {"a": writes("site.txt", "bad", hold="up"), "b": writes("b", sh=f'{sys.executable} -B -c "{holds}"')}
    )
    started = project.start_live("--workers", "2")
    eventually(lambda: f"stops listening on TCP port {port}" in logs(project), "the check waits")
    project.release("done")
    ended = started.finish().failed()
    assert (ended.categories("a"), ended.categories("b")) == (["gate"], [])


def test_two_green_gates_may_listen_on_one_port(project, port):
    project.write("e2e.py", f"import socket, time\ns = socket.create_server(('', {port}))\ntime.sleep(0.7)\n")
    project.blueprint(stage("a"), gates=[{"name": name, "run": f"python3 e2e.py {name}"} for name in "xy"])
    project.script({"a": writes("a")})
    assert project.live().passed().json["verified"]
