import asyncio
import subprocess
import sys

import pytest
import ticket_server
from mcp import Client, StdioServerParameters

from teamwright.compiler.plan import McpServer, ToolCommand, ToolSet
from teamwright.runtime import sandbox
from teamwright.runtime.tools.errors import Unavailable
from teamwright.runtime.tools.mcp.serving import servers

FILES = ToolSet(name="files", built_in=("read_file",))
MEMORY = ToolSet(name="memory", built_in=("remember", "recall"))


def client(command):
    return Client(StdioServerParameters(command=command[0], args=list(command[1:])))


def served(call, use):
    async def go():
        async with servers(call) as found:
            return await use(found)

    return asyncio.run(go())


def test_a_confined_cli_uses_tools_that_keep_notes_in_the_state_folder(bench):
    call = bench.call(FILES, MEMORY)

    async def use(found):
        async with client(sandbox.wrap_command(found["teamwright"].command, call.context)) as cli:
            assert [tool.name for tool in (await cli.list_tools()).tools] == ["remember", "recall"]
            assert not (await cli.call_tool("remember", {"title": "port", "text": "8080 ✓"})).is_error
            assert (await cli.call_tool("read_file", {"path": "a"})).is_error

    served(call, use)
    assert not bench.place.log.path.exists(), "the CLI's own events tell the log of each call"
    assert "8080 ✓" in bench.does("recall")
    assert not list(bench.place.temp.iterdir())


def test_a_server_on_http_is_passed_on_as_it_is(bench):
    wiki = McpServer(url="http://127.0.0.1:1/mcp", token_env="WIKI_TOKEN")
    call = bench.call(FILES, ToolSet(name="wiki", mcp=wiki))
    assert served(call, lambda found: asyncio.sleep(0, found)) == {"wiki": wiki}


def test_a_misspelt_tool_in_allow_ends_the_job(bench):
    desk = McpServer(command=(sys.executable, ticket_server.__file__), allow=("fiel",))

    async def use(found):
        async with client(found["desk"].command) as cli:
            await cli.list_tools()
            await asyncio.sleep(20)

    with pytest.raises(Unavailable, match="no tool `fiel`"):
        served(bench.call(ToolSet(name="desk", mcp=desk)), use)


def test_a_command_in_the_users_own_shell_set_is_served(bench):
    shell = ToolSet(name="shell", built_in=("bash",), commands={"today": ToolCommand(run="date")})
    assert served(bench.call(shell), lambda found: asyncio.sleep(0, found))["teamwright"].allow == ("today",)


def test_a_relay_without_the_jobs_password_is_not_served(bench):
    async def use(found):
        *relay, password = found["teamwright"].command
        ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
        return [
            (await asyncio.to_thread(subprocess.run, [*relay, it], input=ping, capture_output=True)).stdout
            for it in (password, "wrong")
        ]

    assert served(bench.call(MEMORY), use) == [b'{"jsonrpc": "2.0", "id": 1, "result": {}}\n', b""]


def test_a_command_that_is_still_running_ends_with_the_job(bench):
    slow = ToolCommand(run="touch started; while :; do sleep 0.01; touch beat; done")

    async def use(found):
        relay = await asyncio.create_subprocess_exec(*found["teamwright"].command, stdin=subprocess.PIPE)
        relay.stdin.write(b'{"id": 1, "method": "tools/call", "params": {"name": "slow"}}\n')
        async with asyncio.timeout(20):
            while not (bench.folder / "started").exists():
                await asyncio.sleep(0.01)
        return relay

    async def go():
        async with servers(bench.call(ToolSet(name="mine", commands={"slow": slow}))) as found:
            relay = await use(found)
        await relay.wait()
        (bench.folder / "beat").unlink(missing_ok=True)
        await asyncio.sleep(0.1)

    asyncio.run(go())
    assert not (bench.folder / "beat").exists()
