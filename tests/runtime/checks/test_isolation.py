"""Checks and other jobs with real sockets, in one event loop."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from teamwright.compiler.plan import Workspace
from teamwright.runtime.checks.isolation import IsolatedCheck, Turns
from teamwright.runtime.checks.run import run_check
from teamwright.runtime.git.store import Store
from teamwright.runtime.model.jobs import Check, CheckCommand, CheckJob
from teamwright.runtime.processes import process_tree, reaper, sockets, tcp_sockets
from teamwright.runtime.runner.command import run_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and abstract sockets")
HEAD = """
import os, socket, struct, time
def mark(name): open(name, "a").write("x")
def until(name):
    while not os.path.exists(name): time.sleep(0.01)
def talk_to_itself():
    server = socket.create_server(("127.0.0.1", 0))
    socket.create_connection(server.getsockname()).close()
    time.sleep(0.2)
    return server
"""
KINDS = {
    "tcp": ("AF_INET", "SOCK_STREAM", "('127.0.0.1', {})"),
    "ipv6": ("AF_INET6", "SOCK_STREAM", "('::1', {})"),
    "udp": ("AF_INET", "SOCK_DGRAM", "('127.0.0.1', {})"),
    "abstract": ("AF_UNIX", "SOCK_STREAM", "'\\0test-{}'"),
}


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Jobs:
    def __init__(self, place):
        self.place = place
        place.workspace = Workspace(sandbox=False)
        subprocess.run(["git", "init", "-q", "--bare", place.root / "store"], check=True)
        self.store = Store(place.root / "store")

    async def check(self, program):
        runner = CheckCommand(command=(sys.executable, "-S", "-c", HEAD + program))
        job = CheckJob(id=1, check=Check(commands=(runner,), timeout=30), commit="HEAD")
        context = self.place.context
        return await IsolatedCheck(job, self.store, context.log, lambda: run_check(job, context)).result()

    @asynccontextmanager
    async def holding(self, program, python=sys.executable):
        """Another job, which lasts until the block ends or the file `stop` appears."""
        job = self.place.command_job((python, "-S", "-c", f"{HEAD}{program}\nmark('up'); until('stop')"))
        task = asyncio.create_task(run_command(job, self.place.context))
        await self.until(lambda: self.count("up"))
        try:
            yield
        finally:
            (self.place.folder / "stop").touch()
            await task

    async def once_it_waits(self, program):
        """The check's result, if the other job ends when the check says that it waits."""
        task = asyncio.create_task(self.check(program))
        await self.until(lambda: task.done() or self.has_logged("[Waiting until"))
        (self.place.folder / "stop").touch()
        return await task

    async def until(self, holds):
        async with asyncio.timeout(30):
            while not holds():
                await asyncio.sleep(0.01)

    def has_logged(self, text):
        return self.place.log.path.exists() and text in self.place.logged

    def count(self, name):
        file = self.place.folder / name
        return len(file.read_text()) if file.exists() else 0


@pytest.fixture
def jobs(place):
    return Jobs(place)


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario, 60))


def opened(kind, port):
    family, type, address = KINDS[kind]
    if kind == "ipv6":
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("needs IPv6")
    return f"s = socket.socket(socket.{family}, socket.{type}); address = {address.format(port)}\n"


def listening(kind, port):
    return opened(kind, port) + "s.bind(address)\n" + ("" if kind == "udp" else "s.listen()\n")


@pytest.mark.parametrize("kind", KINDS)
def test_another_jobs_listener_does_not_pass_a_check(jobs, port, kind):
    refused = "; s.send(b'x'); s.send(b'x')" if kind == "udp" else ""

    async def scenario():
        async with jobs.holding(listening(kind, port)):
            return await jobs.once_it_waits(opened(kind, port) + f"s.connect(address){refused}")

    assert run(scenario()).passed is False and jobs.has_logged("does not count: another job listened on")


@pytest.mark.parametrize("kind", KINDS)
def test_another_jobs_listener_does_not_fail_a_check(jobs, port, kind):
    async def scenario():
        async with jobs.holding(listening(kind, port)):
            return await jobs.once_it_waits("os.close(2)\n" + listening(kind, port))

    assert run(scenario()).passed


def test_a_connection_that_leaves_no_trace_and_a_port_that_is_computed(jobs, port):
    reset = "s.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0)); s.close()"

    async def scenario():
        async with jobs.holding(listening("tcp", port)):
            return await jobs.once_it_waits(opened("tcp", hex(port)) + f"s.connect(address); {reset}")

    assert run(scenario()).passed is False


def test_a_gate_that_has_passed_before_is_not_answered_on_a_port_that_it_newly_computes(jobs, port):
    program = f"if os.path.exists('up'): socket.create_connection(('127.0.0.1', {hex(port)})).close()"

    async def scenario():
        assert (await jobs.check(program)).passed
        async with jobs.holding(listening("tcp", port)):
            return await jobs.once_it_waits(program)

    assert run(scenario()).passed is False


def test_another_runs_server_does_not_pass_a_check(jobs, port):
    env = os.environ | {process_tree.VARIABLE: str(reaper.numbers().stop)}
    program = f"{HEAD}{listening('tcp', port)}mark('up'); until('stop')"

    async def scenario():
        await jobs.until(lambda: jobs.count("up"))
        return await jobs.once_it_waits(opened("tcp", port) + "s.connect(address)")

    with subprocess.Popen([sys.executable, "-c", program], cwd=jobs.place.folder, env=env) as other:
        try:
            assert run(scenario()).passed is False
        finally:
            other.kill()


def test_the_users_own_server_serves_a_check(jobs):
    with socket.create_server(("127.0.0.1", 0)) as server:
        checked = run(jobs.check(f"mark('ran'); socket.create_connection({server.getsockname()})"))
    assert checked.passed and jobs.count("ran") == 1


def test_a_check_does_not_wait_for_a_server_that_nothing_uses(jobs, port):
    async def scenario():
        async with jobs.holding(listening("tcp", port)):
            return await jobs.check("pass")

    assert run(scenario()).passed


def test_an_agent_clis_own_listener_voids_nothing(jobs):
    cli = jobs.place.root / "opencode"
    cli.symlink_to(os.path.realpath(sys.executable))
    busy = "s = talk_to_itself(); u = socket.socket(type=socket.SOCK_DGRAM); u.bind(('', 0))"

    async def scenario():
        async with jobs.holding(busy, str(cli)):
            return await jobs.check("mark('ran'); exit(1)")

    assert run(scenario()).passed is False and jobs.count("ran") == 1


def test_a_check_that_is_known_to_listen_takes_turns_and_runs_once(jobs, port):
    program = f"mark('ran'); s = socket.create_server(('', {port})); time.sleep(0.3)"

    async def scenario():
        await jobs.check(program)
        return await asyncio.gather(jobs.check(program), jobs.check(program))

    assert all(checked.passed for checked in run(scenario()))
    assert jobs.count("ran") == 3 and jobs.has_logged("take turns")


def test_suites_on_port_zero_run_side_by_side_and_once(jobs):
    meet = "while len(open('ran').read()) == 2: time.sleep(0.01)"
    program = f"s = talk_to_itself(); mark('ran')\n{meet}\ntalk_to_itself()"

    async def scenario():
        await jobs.check(program)
        return await asyncio.gather(jobs.check(program), jobs.check(program))

    assert all(checked.passed for checked in run(scenario())) and jobs.count("ran") == 3


def test_a_listener_that_lives_for_one_connection_does_not_pass_another_check(jobs, port):
    serves = f"until('asks'); mark('served'); socket.create_server(('', {port})).accept()[0].close()"
    asks = (
        "if os.path.exists('asks'): exit(1)\nmark('asks')\n"
        f"while (s := socket.socket()).connect_ex(('127.0.0.1', {port})): pass\ns.recv(1)"
    )

    async def scenario():
        server = jobs.check(f"if not os.path.exists('served'): {serves}")
        return (await asyncio.gather(server, jobs.check(asks)))[1]

    assert run(scenario()).passed is False


def test_a_port_that_the_user_holds_fails_the_check_after_one_more_try(jobs):
    with socket.create_server(("127.0.0.1", 0)) as server:
        checked = run(jobs.check(f"mark('ran'); socket.create_server({server.getsockname()})"))
    assert checked.passed is False and jobs.count("ran") == 2


def test_the_table_without_proc_has_the_listeners_of_the_given_processes(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(sockets, "sys", type("Mac", (), {"platform": "darwin"}))
        listeners = sockets.read_table([os.getpid()]).listeners
        assert sockets.Address("TCP", server.getsockname()[1]) in listeners.values()
        assert set(sockets.held_by(os.getpid())) == set(listeners) and sockets.read_counts() is None


def test_sock_diag_and_proc_agree():
    with socket.create_server(("127.0.0.2", 0)) as server, socket.create_connection(server.getsockname()):
        port = server.getsockname()[1]
        readings = (tcp_sockets.read(), tcp_sockets.from_proc())
        fast, slow = ({each for each in found if port in (each.port, each.peer_port)} for found in readings)
    assert fast == slow and len(fast) == 3 and sum(each.is_local for each in fast) == 2


def test_turns_come_in_order_and_a_cancelled_one_holds_up_nobody():
    async def scenario():
        turns, entered = Turns(), []

        async def take(name, alone):
            async with turns.take(alone=alone):
                entered.append(name)
                await asyncio.Event().wait()

        tasks = {name: asyncio.create_task(take(name, name.isupper())) for name in "abCdEf"}
        seen = []
        for ended in ("", "C", "abd", "E"):
            for name in ended:
                tasks[name].cancel()
            await asyncio.sleep(0.01)
            seen.append("".join(entered))
        return seen

    assert run(scenario()) == ["ab", "abd", "abdE", "abdEf"]
