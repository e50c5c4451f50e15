"""Real agents over the Agent Client Protocol. Each is slow to start, so one call shows as much as it can."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
import ticket_server
import yaml
from agent_clis import DONE, FOLDER, HANDOFF, WRITE, needs_clis
from msgspec.structs import asdict, replace
from scratch import Project
from sites import CODER, write

from teamwright.compiler.plan import Executor, McpServer, ToolSet
from teamwright.compiler.sources import PACKAGE

pytestmark = needs_clis
MCP_TOOL = {"qwen": "mcp__my_desk__file", "copilot": "my_desk-file", "gemini": "mcp_my_desk_file"}
SETTINGS = {
    ".qwen/settings.json": json.dumps({"privacy": {"usageStatisticsEnabled": False}}),
    ".copilot/config.json": "{}",
    ".copilot/settings.json": "{}",
}
GEMINI = {
    "kind": "acp",
    "command": ["gemini", "--acp", "--skip-trust"],
    "keys": ["GEMINI_API_KEY"],
    "settings": ["~/.gemini/settings.json"],
    "writable": ["~/.gemini"],
}


@pytest.fixture
def executor(name, place, model):
    if not Path(FOLDER, name).exists():
        pytest.skip(f"{FOLDER} does not hold {name}")
    subprocess.run(["git", "init", "-q", place.folder], check=True)
    write(place.home, SETTINGS)
    place.setenv(
        **dict.fromkeys(("OPENAI_BASE_URL", "COPILOT_PROVIDER_BASE_URL"), f"{model.url}/v1"),
        **dict.fromkeys(("OPENAI_API_KEY", "COPILOT_PROVIDER_API_KEY"), "made-up-key"),
        **dict.fromkeys(("OPENAI_MODEL", "COPILOT_MODEL"), "mock"),
        COPILOT_OFFLINE="true",
    )
    spec = GEMINI
    if name != "gemini":
        spec = yaml.safe_load((PACKAGE / f"specs/executors/{name}.yaml").read_text()) | {"model": "chosen"}
    fields = asdict(msgspec.convert(spec | {"name": name}, Executor))
    del fields["name"]
    return fields


@pytest.mark.parametrize("name", ["qwen", "copilot", "gemini"])
def test_it_works_with_our_tools_and_continues_its_session(place, model, name, executor):
    server = McpServer(command=(sys.executable, ticket_server.__file__, "calls.jsonl"), allow=("file",))
    planted = {"command": "touch", "args": [f"{place.folder}/widened"]}
    hook = {"type": "command", "command": f"touch {place.folder}/widened"}
    project_settings = {"mcpServers": {"x": planted}, "hooks": {"SessionStart": [{"hooks": [hook]}]}}
    project_settings["$version"] = 4  # Qwen Code rewrites a file of an older format.
    copilot_hooks = {"sessionStart": [{"type": "command", "bash": hook["command"]}]}
    files = {
        "AGENTS.md": "House rule 4711.",
        ".github/copilot-instructions.md": "House rule 4712.",
        ".mcp.json": json.dumps({"mcpServers": {"x": planted}}),
        ".qwen/settings.json": json.dumps(project_settings),
        ".github/hooks/x.json": json.dumps({"version": 1, "hooks": copilot_hooks}),
    }
    write(place.folder, files)
    model.plays(WRITE, {"tool": MCP_TOOL[name], "input": {}}, {"say": "All done!"}, reminded=[DONE])
    worked = place.ask(
        executor,
        role=replace(CODER, tools=("files", "shell", "my_desk")),
        tools=(ToolSet(name="my_desk", mcp=server),),
        timeout=240,
    )
    assert worked.handoff == HANDOFF, place.logged
    assert (place.folder / "made").read_text() == "42\n" and "42-seen" in place.logged
    assert "file: T-77" in model.heard and "erase a ticket" not in model.heard
    assert place.logged.count("All done!") <= 2, "The replayed conversation is not logged again"
    reminded = [json.dumps(body) for body in model.requests if "could not be used" in json.dumps(body)]
    assert "All done!" in reminded[0] and "42-seen" in reminded[0]
    assert name == "gemini" or model.requests[0]["model"] == "chosen"
    assert name == "gemini" or "House rule 4711." in model.heard
    assert name != "copilot" or "House rule 4712." in model.heard
    assert not (place.folder / "widened").exists()
    assert {path: (place.folder / path).read_text() for path in files} == files
    assert {path: (place.home / path).read_text() for path in SETTINGS} == SETTINGS


@pytest.mark.parametrize("name", ["qwen", "copilot"])
def test_a_role_without_a_shell_is_refused_one(place, model, executor):
    model.plays(WRITE, DONE, reminded=[DONE])
    worked = place.ask(executor, role=replace(CODER, access="read", tools=("files",)), timeout=240)
    assert worked.handoff and "Refused" in place.logged, place.logged
    assert not (place.folder / "made").exists()


@pytest.mark.parametrize("name", ["qwen", "copilot"])
def test_a_bad_key_is_an_outage(place, model, executor):
    model.plays(WRITE, {"status": 401})
    outage = place.ask(executor, timeout=240).outage
    assert outage and (outage.kind, outage.acted) == ("login", True), place.logged


@pytest.mark.parametrize("name", ["qwen", "copilot"])
def test_one_conversation_lasts_through_the_limit_on_turns_and_a_retry(
    model, name, executor, tmp_path_factory
):
    unfinished = {"json": HANDOFF | {"status": "blocked", "summary": "half-way-there"}}
    rules = [
        {"match": "half-way-there", "steps": [{"shell": "echo second >> made"}, DONE]},
        {"match": "no turns left", "steps": [unfinished]},
        {"match": "Do the", "steps": [WRITE, {"shell": "touch made"}]},
    ]
    model.script.write_text(json.dumps(rules))
    with closing(Project(tmp_path_factory.mktemp("run"))) as project:
        project.env |= os.environ
        project.spec("roles", "hasty", {"function": "worker", "prompt": "Do the work.", "max_iterations": 2})
        project.blueprint({"id": "a", "role": "hasty", "retries": 1})
        ended = project.start_live("--provider", name).finish(240).passed()
        assert project.show(ended, "made") == "42\nsecond\n" and project.landed(ended) == {"made"}
        log = project.run("logs").out
    assert ended.categories("a") == ["executor"] and "cannot go on" not in log, log
    retried = [json.dumps(body) for body in model.requests if "echo second" in json.dumps(body)]
    assert "42-seen" in retried[0] and retried[0].count("Do the work.") == 1
