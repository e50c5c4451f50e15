import os
import socket
import sys

import pytest
from msgspec.structs import replace
from sites import CALLER, write

from teamwright.compiler import api
from teamwright.compiler.plan import ImageModel, McpServer, SearchProvider, ToolCommand, ToolSet, Workspace
from teamwright.compiler.resolve.team import TeamResolver
from teamwright.compiler.schema import spec_format
from teamwright.runtime import sandbox, tools
from teamwright.runtime.model.jobs import CheckCommand
from teamwright.runtime.tools import requirements
from teamwright.runtime.tools.errors import Unavailable


def test_the_shell_gives_its_output_and_status_and_gets_no_secret(bench):
    bench.place.setenv(MY_API_KEY="made-up-key")
    assert bench.does("bash", command='printf "[$MY_API_KEY] "; printf $ORCHESTRATE_ROLE >&2') == "[] coder"
    assert bench.refuses("bash", command="echo no; exit 3").split("\n")[::2] == [
        "no",
        "It exited with status 3.",
    ]
    assert len(bench.does("bash", command="seq 200000")) < 30_000


@pytest.mark.skipif(not sandbox.available(), reason="this machine has no sandbox")
def test_the_shell_cannot_write_the_users_files(bench):
    assert "workspace.writable" in bench.refuses("bash", command=f"touch {bench.place.user}/made")
    assert not list(bench.place.user.iterdir())


def test_without_a_sandbox_the_shell_needs_the_users_leave(bench, monkeypatch):
    monkeypatch.setattr(sandbox, "available", lambda: None)
    monkeypatch.delenv(sandbox.ALLOW_UNCONFINED)
    with pytest.raises(Unavailable, match="sandbox: false"):
        bench.toolbox("bash")
    bench.place.workspace = Workspace(sandbox=False)
    assert bench.does("bash", command="echo hi") == "hi"


def test_a_commands_arguments_are_typed_and_stay_text(bench):
    arguments = {"word": {"type": "string"}, "count": {"type": "integer", "default": -1}}
    argv = ToolCommand(run=("echo", "{{ word }}", "{{ count }}"), arguments=arguments)
    shell = ToolCommand(run='echo "$WORD"', arguments=arguments, env={"WORD": "{{ word }}"})
    bench.options = {"commands": {"argv": argv, "shell": shell}}
    text = "$(touch made); {{ count }}"
    assert (bench.does("argv", word=text), bench.does("shell", word=text)) == (f"{text} -1", text)
    assert "`count` must be" in bench.refuses("argv", word="a", count="many")
    assert "lacks the key `word`" in bench.refuses("argv")
    assert "option" in bench.refuses("argv", word="--help")
    assert not list(bench.folder.iterdir())


def test_a_command_is_described_by_its_own_words_or_else_by_its_sets(bench):
    commands = {"a": ToolCommand(run="true", description="Its own."), "b": ToolCommand(run="true")}
    bench.options = {"commands": commands, "description": "The set's."}
    assert [it.description for it in bench.toolbox().tools.values()] == ["Its own.", "The set's."]


def test_a_command_gets_the_secrets_that_it_names_and_a_time_limit(bench):
    bench.place.setenv(A_TOKEN="made-up-one", B_TOKEN="made-up-two")
    show = ToolCommand(run='echo "$A_TOKEN,$B_TOKEN"', pass_env=("A_TOKEN",))
    bench.options = {"commands": {"show": show, "slow": ToolCommand(run="sleep 30", timeout=0.1)}}
    assert bench.does("show") == "[masked],"
    assert "ran out of time" in bench.refuses("slow")


def test_checks_run_the_repositorys_commands_and_leave_the_agents_edits(bench):
    tests = bench.place.found({"test_a.py": "def test_a():\n    assert 6 * 7 == 41\n"})
    write(bench.folder, {"Makefile": "edited"})
    lint = (CheckCommand(command="echo tidy", pinned={"Makefile": "original"}),)
    bench.job["found"] = {"tests": tests, "lint": lint}
    assert "1 failed" in (output := bench.does("run_tests")) and output.endswith("It failed.")
    assert bench.does("run_linter").endswith("tidy\nIt passed.")
    assert (bench.folder / "Makefile").read_text() == "edited"
    assert "nothing ran" in bench.refuses("run_coverage")
    bench.job["found"] = {"coverage": (CheckCommand(command="echo 97%"),)}
    assert bench.does("run_coverage").endswith("97%\nIt passed.")


def test_notes_are_shared_and_nobody_overwrites_anothers(bench):
    bench.does("remember", title="port", text="80")
    bench.does("remember", title="port", text="8080")
    bench.job["caller"] = replace(CALLER, task="docs")
    bench.does("remember", title="port", text="443")
    assert bench.does("recall") == "## port (by coder in docs)\n443\n\n## port (by coder in build/api)\n8080"
    assert "443" not in bench.does("recall", containing="8080")


def test_the_system_tools_see_this_process_and_its_port(bench):
    assert "Memory:" in bench.does("describe_system")
    assert f"\n{os.getpid()} " in "\n" + bench.does("list_processes", name="py")
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert f"{server.getsockname()[1]} on 127.0.0.1: {os.getpid()}" in bench.does("list_ports")


def test_every_built_in_tool_is_in_a_set_and_has_a_plain_schema(bench, tmp_path):
    cast = TeamResolver(api.open_catalog(tmp_path))
    in_sets = [tool for name in cast.catalog.names("tool") for tool in cast.tool(name).built_in]
    allowed = spec_format.schema("tool")["properties"]["built_in"]["items"]["enum"]
    assert sorted(in_sets) == sorted(allowed) == sorted(tools.MODULE_OF)
    for tool in bench.toolbox(*allowed).tools.values():
        assert tool.description and tool.schema["type"] == "object" and "$ref" not in str(tool.schema)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"mcp": McpServer(command=("no-such-server",))}, "`no-such-server`"),
        ({"mcp": McpServer(command=("sh",), env=("WIKI_TOKEN",))}, "WIKI_TOKEN, which is not set"),
        ({"mcp": McpServer(url="http://127.0.0.1/", token_env="HOME")}, "not hidden"),
        ({"commands": {"a": ToolCommand(run=("no-such-program",))}}, "`no-such-program`"),
        ({"search": SearchProvider(provider="brave")}, "BRAVE_API_KEY"),
        ({"search": SearchProvider(provider="searxng")}, "where searxng is"),
        ({"built_in": ("generate_image",)}, "no model"),
        ({"image": ImageModel(model="a", api_key_env="ART_KEY")}, "ART_KEY"),
    ],
)
def test_what_a_set_lacks_is_known_before_the_run(place, fields, cause):
    assert cause in requirements.problem(ToolSet(name="mine", **fields)).cause


def test_a_missing_extra_names_its_install_command(monkeypatch):
    documents = ToolSet(name="docx", built_in=("write_docx",))
    assert requirements.problem(documents) is None
    monkeypatch.setitem(sys.modules, "docx", None)
    assert "pip install 'teamwright[office] @ " in requirements.problem(documents).remedy
