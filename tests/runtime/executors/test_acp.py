"""The `acp` kind, with an agent that plays a script. test_acp_agents.py runs real agents."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from agent_clis import HANDOFF
from msgspec.structs import replace
from scenes import stage
from sites import CODER, write

from teamwright.compiler.plan import McpServer, ToolSet
from teamwright.runtime import executors, sandbox
from teamwright.runtime.context.agent_call import AgentCall
from teamwright.runtime.runner.agent import run_agent

AGENT = Path(__file__).parents[2] / "support/acp_agent.py"
DONE = {"say": [json.dumps(HANDOFF)]}
WAITS = {"await_cancel": True}
READER = replace(CODER, access="read", tools=("files",))


def agent(*steps, arguments=(), spec=None, **script):
    command = (sys.executable, "-I", "-S", str(AGENT), json.dumps({"steps": steps, **script}), *arguments)
    return {"kind": "acp", "command": command} | (spec or {})


def runs(command, **fields):
    return {"tool": "execute", "run": command} | fields


def call_adapter(place, executor, session=None, **fields):
    """Makes one call, without the runner's reminders."""
    job = place.agent_job(executor, **fields)
    call = AgentCall(
        job=job,
        context=place.context,
        prompt="Do the work.",
        env={"PATH": place.path},
        timeout=job.timeout,
        session=session,
        conversation_folder=place.temp,
    )
    return asyncio.run(executors.adapter("acp").call(call))


def test_the_answer_is_the_last_message_and_a_secret_split_between_chunks_is_masked(place):
    place.setenv(MY_TOKEN="made-up-secret")
    answer = json.dumps(HANDOFF | {"notes": "made-up-secret"})
    earlier = {"say": [json.dumps(HANDOFF | {"summary": "too early"})]}
    worked = place.ask(agent(earlier, runs("echo 42 | tee made"), {"say": list(answer)}))
    assert worked.handoff == HANDOFF | {"notes": "[masked]"}
    assert (place.folder / "made").read_text() == "42\n"
    assert "\n42\n" in place.logged and "made-up-secret" not in place.logged


def test_a_bad_handoff_is_asked_for_again_in_the_same_session(place):
    cost = {"usage": {"used": 1, "size": 100, "cost": {"amount": 0.5, "currency": "USD"}}}
    worked = place.ask(agent({"say": ["All done!"]}, continued=[cost, DONE]))
    assert worked.handoff == HANDOFF and worked.usage.cost_usd == 0.5
    assert "session/load" in place.logged and "replayed text" not in place.logged


def test_a_session_is_offered_only_if_the_agent_can_continue_it(place):
    assert call_adapter(place, agent(DONE)).session == "s1"
    assert call_adapter(place, agent(DONE, hello={"agentCapabilities": {}})).session is None
    assert call_adapter(place, agent(DONE), session="s0").failure.code == "session_lost"
    assert call_adapter(place, agent({"usage": {"used": 90, "size": 100}}, DONE)).context_is_nearly_full


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        (CODER, {"read", "edit", "execute", "fetch", "unnamed"}),
        (replace(CODER, access="read"), {"read", "execute", "fetch", "unnamed"}),
        (READER, {"read"}),
        (replace(CODER, tools=()), set()),
    ],
    ids=["worker", "critic", "files-only", "no-tools"],
)
def test_permission_requests_are_answered_by_the_roles_tools(place, role, expected):
    kinds = ("read", "edit", "execute", "fetch", "switch_mode", "other", None)
    steps = [{"tool": kind, "run": f"touch {kind or 'unnamed'}"} for kind in kinds]
    assert place.ask(agent(*steps, DONE), role=role).handoff
    assert {path.name for path in place.folder.iterdir()} == expected


def test_only_the_allowed_tools_of_the_roles_own_servers_are_permitted(place, desk):
    place.setenv(DESK_TOKEN="made-up-token")
    server = McpServer(url=desk.url, token_env="DESK_TOKEN", allow=("file",))
    allowed = ["my-desk_file", "mcp__my_desk__file", "file (my-desk MCP Server): {}", "my-desk: file"]
    refused = ["my-desk_erase", "my-desk_file_all", "other_file", "file (other MCP Server)"]
    steps = [
        {"tool": "other", "title": title, "run": f"echo '{title}' >> ran"} for title in allowed + refused
    ]
    steps.append(runs("echo shell >> ran", title="my-desk_file"))
    fields = {"role": replace(CODER, tools=("my-desk",)), "tools": (ToolSet(name="my-desk", mcp=server),)}
    hello = {"agentCapabilities": {"mcpCapabilities": {"http": True}}}
    assert place.ask(agent(*steps, DONE, hello=hello), **fields).handoff
    assert (place.folder / "ran").read_text().splitlines() == allowed
    assert desk.url in place.logged and "Bearer [masked]" in place.logged
    assert "no MCP server over HTTP" in call_adapter(place, agent(DONE), **fields).failure.detail


def test_a_command_that_a_role_without_a_shell_runs_unasked_fails_the_attempt(place):
    reply = call_adapter(place, agent(runs(":", title="curl it", asks=False), DONE), role=READER)
    assert "beyond the role's tools without permission: curl it" in reply.failure.detail
    assert "do not run a command" in place.logged


@pytest.mark.parametrize(
    ("reason", "code"),
    [("refusal", "refused"), ("max_tokens", "cut_off"), ("max_turn_requests", "out_of_turns")],
)
def test_a_stop_reason_is_named(place, reason, code):
    reply = call_adapter(place, agent(DONE, {"stop": reason}))
    assert (reply.failure.code, reply.session, reply.text) == (code, "s1", "")


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        ({"error": {"code": -32000, "message": "Please sign in"}}, "login"),
        ({"error": {"code": -32603, "message": "Internal error", "data": {"details": "401 no"}}}, "login"),
        ({"error": {"code": -32603, "message": "429 for this API key"}}, "rate_limit"),
        ({"error": {"code": -32003, "message": "No more"}}, "usage_limit"),
        ({"error": {"code": -32603, "message": "Connection error."}}, "unavailable"),
        ({"say": ["Error: Failed to get a response. Last error: 503"]}, "unavailable"),
        ({"error": {"code": -32603, "message": "400 the request is malformed"}}, None),
    ],
)
def test_an_outage_keeps_the_session_and_is_no_failure(place, step, kind):
    reply = call_adapter(place, agent(runs(":"), step))
    assert reply.session == "s1"
    if kind:
        assert (reply.outage.kind, reply.outage.acted, reply.failure) == (kind, True, None)
    else:
        assert "malformed" in reply.failure.detail and not reply.outage


def test_at_a_limit_the_turn_is_cancelled_and_no_further_call_is_permitted(place):
    steps = [runs("echo x >> ran")] * 3
    reply = call_adapter(place, agent(*steps, {"stop": "cancelled"}), role=replace(CODER, max_iterations=2))
    assert reply.failure.code == "out_of_turns" and (place.folder / "ran").read_text() == "x\nx\n"
    reply = call_adapter(place, agent(WAITS), timeout=1.5)
    assert reply.failure.code == "out_of_time"


def test_a_cancelled_job_tells_the_agent(place):
    async def cancel_once_started():
        job = place.agent_job(agent(runs("touch started"), WAITS))
        task = asyncio.create_task(run_agent(job, place.context, None))
        while not (place.folder / "started").exists() and not task.done():
            await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(cancel_once_started())
    assert "session/cancel" in place.logged


@pytest.mark.parametrize(
    ("executor", "expected"),
    [
        (agent({"exit": "out of cheese"}), "status 1"),
        (agent({"stop": "bored"}), "broke the protocol"),
        (agent(DONE, hello={"protocolVersion": 7}), "version 7"),
        (agent(DONE, spec={"model": "big"}), "does not offer the model `big`"),
        ({"kind": "acp", "command": ("echo", "no protocol here")}, "ended before it finished"),
        ({"kind": "acp", "command": ("no-such-agent",)}, "not installed"),
    ],
    ids=["crash", "unknown-reason", "version", "model", "not-an-agent", "missing"],
)
def test_a_broken_agent_fails_with_the_cause(place, executor, expected):
    assert expected in call_adapter(place, executor).failure.detail


def test_a_model_is_chosen_among_the_sessions_options(place):
    choices = [{"group": "all", "name": "All", "options": [{"value": "vendor/big", "name": "big"}]}]
    option = {"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "small"}
    session = {"configOptions": [option | {"options": choices}]}
    assert place.ask(agent(DONE, session=session, spec={"model": "big"})).handoff
    assert "session/set_config_option" in place.logged and "vendor/big" in place.logged


@pytest.mark.parametrize("model", ["big", None])
def test_the_agent_gets_only_the_keys_and_folders_that_its_spec_names(place, model):
    if not sandbox.available():
        pytest.skip("This machine has no sandbox")
    names = ("MINE_API_KEY", "NAMED_TOKEN", "OTHER_TOKEN")
    place.setenv(**dict.fromkeys(names, "made-up-secret"))
    settings = '{"envKey": "NAMED_TOKEN"}'
    write(place.home, {".mine/settings.json": settings, ".qwen/login": "private", ".ssh/id": "private"})
    write(place.folder, {".mine/hooks": "planted"})
    spec = {
        "model": model,
        "env": {"MINE_HOME": "{home}", "MINE_MODEL": "{model}"},
        "keys": ("MINE_*",),
        "settings": ("~/.mine/settings.json", "$UNSET/settings.json"),
        "writable": ("$XDG_STATE_HOME/mine",),
        "hide": (".mine",),
    }
    look = """
        env | cut -d= -f1 > variables; cat $MINE_HOME/settings.json .mine/hooks ~/.qwen/login ~/.ssh/id > seen
        touch ~/.local/state/mine/kept $MINE_HOME/kept || touch failed; echo changed > ~/.mine/settings.json
    """
    executor = agent(runs(look), DONE, spec=spec)
    starter = ("sh", "-c", 'ls -A > at-start; exec "$@"', "sh")
    assert place.ask(executor | {"command": (*starter, *executor["command"])}).handoff, place.logged
    variables = set((place.folder / "variables").read_text().split())
    assert variables & set(names) == {"MINE_API_KEY", "NAMED_TOKEN"}
    assert ("MINE_MODEL" in variables) == bool(model)
    assert (place.folder / "seen").read_text() == f"{settings}planted"
    assert ".mine" not in (place.folder / "at-start").read_text() and not (place.folder / "failed").exists()
    assert (place.home / ".mine/settings.json").read_text() == settings
    assert (place.home / ".local/state/mine/kept").exists()


def test_a_workers_change_lands_and_that_of_a_read_only_role_does_not(project):
    edit = {"tool": "edit", "run": "touch made-by-$ORCHESTRATE_ROLE", "asks": False}
    done = {"say": [json.dumps(HANDOFF | {"files": ["made-by-coder"], "findings": []})]}
    project.spec("executors", "mine", agent(edit, done))
    project.blueprint(stage("look", "scout"), stage("build", needs=["look"]))
    assert "on mine" in project.run("flow", "--provider", "mine").expect(0).out
    ended = project.live("--provider", "mine").passed()
    assert project.landed(ended) == {"made-by-coder"}


@pytest.mark.parametrize(
    ("name", "program"),
    [("qwen", "qwen"), ("copilot", "copilot"), ("cursor", "cursor-agent"), ("goose", "goose")],
)
def test_a_built_in_agent_is_used_only_when_named_and_preflight_names_its_program(project, name, program):
    del project.env["ORCHESTRATE_SUBAGENT_CLIENT"]
    project.blueprint(stage("build"))
    assert f"needs `{program}`, which is not installed" in project.live("--provider", name).refused()
    project.program(program, "exit 1")
    assert "no executor is named" in project.live().refused()


def test_the_extra_is_named_when_it_is_missing(place, monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)
    job = place.agent_job(agent(DONE))
    assert "teamwright[acp]" in executors.problem(job.executor, job.role).remedy


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"settings": [".mine"]}, "a path that starts with"),
        ({"hide": ["../up"]}, "with no /"),
        ({"hide": [".."]}, "with no /"),
        ({"keys": ["sk-1"]}, "the name of an environment variable"),
        ({"setings": []}, "settings"),
    ],
)
def test_lint_knows_the_keys(project, keys, expected):
    project.spec("executors", "mine", {"kind": "acp", "command": ["mine", "--model={model}"]} | keys)
    assert expected in project.run("lint").expect(1).out


def test_lint_refuses_a_subagent(project):
    project.spec("executors", "mine", {"kind": "acp", "command": ["mine"]})
    project.spec("roles", "boss", {"function": "worker", "executor": "mine", "tools": ["subagent"]})
    assert "executor-cannot" in project.run("lint").expect(1).out
