import json
import sys

import pytest
from msgspec.structs import replace
from sites import CALLER, CODER, SCHEMA, write

from teamwright.compiler.capabilities import CLIS
from teamwright.compiler.plan import Executor, McpServer, ToolSet
from teamwright.runtime import executors
from teamwright.runtime.executors import transcript

DONE = {"status": "done", "summary": "s", "files": []}
CODEX = Executor(name="codex", kind="codex")


def shell(script):
    return {"kind": "command", "command": ("sh", "-c", script)}


def scripted(*turns, key="*"):
    return {"kind": "scripted", "script": {key: turns}}


def test_a_program_gets_the_prompt_with_a_diff_that_cannot_close_its_fence(place):
    assert place.ask(shell(f"cat > seen; echo '{json.dumps(DONE)}'"), diff="+```\n").handoff == DONE
    prompt = "Do the work.\n\n## The change under review\n\n````diff\n+```\n````\n\nAnswer in JSON.\n"
    assert (place.folder / "seen").read_text() == prompt and prompt in place.logged


def test_a_program_gets_the_jobs_variables_and_its_keys_but_not_the_live_flag(place):
    place.setenv(API_KEY="made-up-value", ORCHESTRATE_EXECUTE_LIVE=1, GIT_INDEX_FILE="/x")
    program = "import json, os; json.dump(dict(os.environ), open('env', 'w'))"
    place.ask({"kind": "command", "command": (sys.executable, "-c", program)}, env={"MORE": "1"})
    env = json.loads((place.folder / "env").read_text())
    ours = [env[f"ORCHESTRATE_{name}"] for name in ("RUN", "TASK", "ROLE", "ATTEMPT", "ITEM", "TOOLS")]
    assert ours == ["r1", "build/api", "coder", "2", '{"id": "api"}', "files,shell"]
    assert json.loads((place.temp / env["ORCHESTRATE_HANDOFF_SCHEMA"]).read_text()) == SCHEMA
    assert (env["API_KEY"], env["MORE"]) == ("made-up-value", "1")
    assert not {"ORCHESTRATE_EXECUTE_LIVE", "GIT_INDEX_FILE"} & env.keys()


@pytest.mark.parametrize("script, size", [("wc -c > size", "2000018"), ("echo 0 > size", "0")])
def test_a_long_prompt_may_be_read_or_not(place, script, size):
    assert place.ask(shell(f"{script}; echo '{json.dumps(DONE)}'"), brief="x" * 2_000_000).handoff
    assert (place.folder / "size").read_text().strip() == size


def test_a_handoff_is_masked_even_where_json_escapes_hide_the_secret(place):
    place.setenv(API_KEY="made-up-value")
    say = '{"status": "done", "summary": "made-up-valu\\u0065 \\ud800", "files": []}'
    assert place.ask(scripted({"say": say})).handoff["summary"] == "[masked] \ufffd"


@pytest.mark.parametrize(
    "script, category, evidence",
    [
        (f"echo '{json.dumps(DONE)}'; echo broke >&2; exit 3", "executor", "broke"),
        (f"echo '{json.dumps(DONE)}' >&2; echo All done", "handoff", "All done"),
        ("""echo '{"status": "done", "summary": "s", "files": 1}'""", "handoff", "files"),
    ],
)
def test_a_failure_carries_its_evidence(place, script, category, evidence):
    failure = place.ask(shell(script)).failure
    assert failure.category == category and evidence in failure.detail


def test_a_script_plays_its_turns_and_repeats_the_last(place):
    write(place.folder, {"old/file": ""})
    script = scripted(
        {"write": {"a/b": "1"}, "delete": ["old"]}, {"handoff": {"summary": "two"}}, key="coder:"
    )
    assert place.ask(script).handoff["files"] == ["a/b", "old"]
    assert (place.folder / "a/b").read_text() == "1" and not (place.folder / "old").exists()
    assert place.ask(script, caller=replace(CALLER, turn=5)).handoff["summary"] == "two"
    assert "no turn" in place.ask(scripted({}, key="other")).failure.detail


@pytest.mark.parametrize("path", ["../../user/file", "link/file", "link/..", "."])
@pytest.mark.parametrize("act", ["write", "delete"])
def test_a_script_stays_in_the_checkout(place, act, path):
    write(place.user, {"file": "mine"})
    (place.folder / "link").symlink_to(place.user)
    turn = {act: {path: "x"} if act == "write" else [path]}
    assert "outside the checkout" in place.ask(scripted(turn)).failure.detail
    assert (place.user / "file").read_text() == "mine"


def test_a_script_can_play_faults(place):
    assert place.ask(scripted({"fault": "crash"})).failure.category == "executor"
    assert place.ask(scripted({"fault": "hang"}), timeout=0.05).failure.category == "timeout"
    assert place.ask(scripted({"sleep": 9}), timeout=0.05).failure.category == "timeout"
    assert place.ask(scripted({"fault": "login"})).outage.kind == "login"
    assert place.ask(scripted({"fault": "rate_limit"})).outage.kind == "rate_limit"


def test_preflight_knows_what_is_installed_and_what_it_can_do(place):
    place.setenv(PATH=place.home)
    assert executors.first_installed({"codex": CODEX}) is None
    assert "npm install" in executors.problem(CODEX, CODER).remedy
    assert "`gone`" in executors.problem(Executor(name="x", kind="command", command=("gone",)), CODER).cause
    (place.home / "codex").touch(0o755)
    assert executors.first_installed({"a": replace(CODEX, name="a"), "codex": CODEX}) == "codex"
    assert executors.problem(CODEX, CODER) is None
    assert "cannot take `shell` away" in executors.problem(CODEX, replace(CODER, tools=("files",))).cause
    assert executors.reports_tokens(CODEX) and executors.reports_cost(CODEX, CODER)


def test_codex_is_ended_when_it_lingers_after_its_result(place, monkeypatch):
    monkeypatch.setattr(transcript, "EXIT_GRACE", 0.05)
    events = [
        {"type": "item.completed", "item": {"type": "agent_message", "text": json.dumps(DONE)}},
        {"type": "turn.completed", "usage": {"input_tokens": 7}},
    ]
    lines = "\n".join(map(json.dumps, events))
    write(place.home, {"codex": f"#!/bin/sh\ncat <<'END'\n{lines}\nEND\nsleep 600\n"})
    (place.home / "codex").chmod(0o755)
    place.setenv(PATH=f"{place.home}:{place.path}")
    worked = place.ask({"kind": "codex"}, timeout=600, idle_timeout=600)
    assert worked.handoff == DONE and worked.usage.input_tokens == 7


@pytest.mark.parametrize("kind", [*CLIS, "command"])
def test_the_executors_model_reaches_its_program_unless_the_role_names_one(place, kind):
    write(place.home, {kind: '#!/bin/sh\necho "$@" "$ORCHESTRATE_MODEL"'})
    (place.home / kind).chmod(0o755)
    place.setenv(PATH=f"{place.home}:{place.path}")
    place.workspace = replace(place.workspace, sandbox=False)
    executor = {"kind": kind, "model": "its-model", "command": ("command",) * (kind == "command")}
    place.ask(executor)
    assert "its-model" in place.logged
    place.temp = place.temp.with_name("next")
    place.temp.mkdir()
    place.ask(executor, role=replace(CODER, model="roles-model"))
    assert [place.logged.count(it) for it in ("its-model", "roles-model")] == [1, 1]


def test_no_cli_starts_with_a_misspelt_tool_of_a_server_on_http(place, desk):
    def ending(**keys):
        tools = (ToolSet(name="desk", mcp=McpServer(url=desk.url, **keys)),)
        return place.ask({"kind": "codex"}, tools=tools).failure.detail

    place.setenv(DESK_TOKEN="made-up-token")
    assert "no tool `fiel`" in ending(token_env="DESK_TOKEN", allow=("file", "fiel"))
    assert "status 127" in ending(token_env="DESK_TOKEN", allow=("file",))
    # The CLI may have a login of its own for the server.
    assert "status 127" in ending(allow=("fiel",))


def test_an_event_that_opencode_prints_late_does_not_hide_its_rate_limit(place, monkeypatch):
    monkeypatch.setattr(transcript, "RATE_LIMIT_GRACE", 0.2)
    error, event = 'message="stream error" error="status 429"', json.dumps({"type": "step_start"})
    write(place.home, {"opencode": f"#!/bin/sh\necho '{error}' >&2; sleep 0.05; echo '{event}'; sleep 60"})
    (place.home / "opencode").chmod(0o755)
    place.setenv(PATH=f"{place.home}:{place.path}")
    place.workspace = replace(place.workspace, sandbox=False)
    assert place.ask({"kind": "opencode"}, timeout=5).outage.kind == "rate_limit"
