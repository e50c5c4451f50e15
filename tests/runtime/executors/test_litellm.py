import socket
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scripted_model import TRACKER, done, scripted, tool  # noqa: F401
from sites import CODER, eventually, write

from teamwright.compiler.plan import Executor, McpServer, Prices, ToolSet
from teamwright.runtime.executors.litellm import model as litellm_model
from teamwright.runtime.executors.litellm import requirements
from teamwright.runtime.executors.litellm.trimming import fit, tokens_in
from teamwright.runtime.model.jobs import Budget, Usage
from teamwright.runtime.tools.mcp.listing import offered_by

FILES = ToolSet(name="files", built_in=("read_file", "write_file"))
SUBAGENT = ToolSet(name="subagent", built_in=("delegate",))
DONE = done(files=[])
WRITE = tool("write_file", path="made.txt", content="42")


@pytest.fixture
def model(scripted):  # noqa: F811
    return scripted


@pytest.fixture
def ask(place, model, monkeypatch):
    monkeypatch.setattr(litellm_model, "_PAUSES", (0, 0, 0))

    def ask(*steps, rules=(), executor=(), tools=(FILES,), **fields):
        model.plays(dict(rules) | {"Do the work.": steps})
        return place.ask(model.executor | dict(executor), tools=tools, may_change=(("**",),), **fields)

    return ask


def test_a_model_works_with_its_own_tools_and_the_projects_instructions(place, model, ask):
    write(place.folder, {"AGENTS.md": "Indent with tabs."})
    worked = ask(tool("bash", command="touch other"), WRITE, DONE)
    assert (worked.handoff["status"], worked.usage) == ("done", Usage(input_tokens=300, output_tokens=60))
    assert sorted(path.name for path in place.folder.iterdir()) == ["AGENTS.md", "made.txt"]
    assert model.offered() == ["read_file", "write_file"]
    assert "no tool `bash`" in model.results()[0]
    assert "Indent with tabs." in model.requests[0]["messages"][0]["content"]
    assert '> write_file {"path": "made.txt"' in place.logged


@pytest.mark.filterwarnings("ignore:.*using the `ReadOnly` qualifier:UserWarning")
@pytest.mark.parametrize(
    ("prefix", "base", "name"),
    [("anthropic", "", "claude-sonnet-4-5"), ("gemini", "/v1beta", "gemini-2.5-flash")],
)
def test_other_providers_protocols_work_and_their_listed_price_is_used(place, model, ask, prefix, base, name):
    place.setenv(MODEL_KEY="made-up-key")
    executor = {"model": f"{prefix}/{name}", "api_base": model.url + base, "api_key_env": "MODEL_KEY"}
    worked = ask(WRITE, DONE, executor=executor)
    assert worked.handoff, worked
    assert (place.folder / "made.txt").exists() and worked.usage.cost_usd > 0


def test_a_malformed_handoff_is_asked_for_again_in_the_same_conversation(model, ask):
    prices = {"prices": Prices(input=2, output=10)}
    worked = ask(WRITE, {"say": "All done!"}, rules={"could not be used": [DONE]}, executor=prices)
    assert worked.handoff and len(model.results()) == 1
    assert worked.usage.cost_usd == pytest.approx((300 * 2 + 60 * 10) / 10**6)


def test_at_its_last_turn_a_model_is_asked_for_its_answer(model, ask):
    role = replace(CODER, max_iterations=2)
    assert "max_iterations" in ask(WRITE, rules={"no turns left": [WRITE]}, role=role).failure.detail
    assert len(model.requests) == 3
    assert ask(WRITE, rules={"no turns left": [DONE]}, role=role).handoff


def test_a_server_error_is_tried_again_and_a_bad_request_is_not(model, ask):
    assert ask({"status": 500, "times": 3}, DONE).handoff
    assert "scripted 400" in ask({"status": 400}).failure.detail
    assert len(model.requests) == 5


def test_outages_are_left_to_the_run_but_an_agent_at_work_first_tries_again(model, ask):
    assert ask({"status": 401}).outage.kind == "login"
    limited = ask({"status": 429, "retry_after": 7}).outage
    assert (limited.kind, limited.retry_after, limited.acted, len(model.requests)) == (
        "rate_limit",
        7,
        False,
        2,
    )
    assert ask(WRITE, {"status": 429, "times": 2}, DONE).handoff
    assert ask(WRITE, WRITE, {"status": 429}).outage.acted


@pytest.mark.parametrize(
    "error",
    [
        {"status": 429, "message": "You exceeded your current quota. See https://platform.openai.com/docs."},
        {"status": 400, "message": "Your credit balance is too low to access the API."},
    ],
)
def test_an_account_without_credit_pauses_the_run(model, ask, error):
    assert ask(WRITE, error).outage.kind == "login" and len(model.requests) == 2


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_a_missing_key_is_refused_at_preflight_and_without_that_pauses_the_run(place, model, ask, provider):
    place.setenv(**{f"{provider.upper()}_API_BASE": model.url})
    fields, key = {"model": f"{provider}/mock", "api_base": None}, f"{provider.upper()}_API_KEY"
    executor = Executor(name="x", kind="litellm", **fields)
    assert key in requirements.problem(executor, CODER).cause
    outage = ask(DONE, executor=fields).outage
    assert outage.kind == "login" and key in outage.detail and "Traceback" not in outage.detail
    assert requirements.problem(replace(executor, api_base=model.url), CODER) is None
    place.setenv(**{key: "made-up-key"})
    assert requirements.problem(executor, CODER) is None


def test_a_slow_tool_runs_into_the_attempts_time(ask):
    shell = ToolSet(name="shell", built_in=("bash",))
    assert ask({"shell": "sleep 60"}, tools=(shell,), timeout=0.5).failure.category == "timeout"


def test_the_context_stays_within_its_limit(place, model, ask):
    write(place.folder, {"big": "word " * 5000})
    assert ask(*[tool("read_file", path="big")] * 5, DONE, context_limit=4000).handoff
    assert max(tokens_in([it["messages"], it["tools"]]) for it in model.requests) <= 4000
    assert "removed" in model.results()[0] and "word word" in model.results()[-1]
    assert "worker_context_limit" in ask(DONE, context_limit=50).failure.detail


def test_a_model_with_less_room_than_the_limit_gets_a_shorter_conversation(place, model, ask):
    write(place.folder, {"big": "word " * 5000})
    full = {"status": 400, "message": "This model's maximum context length is 4096 tokens.", "times": 1}
    assert ask(tool("read_file", path="big"), full, DONE).handoff
    assert len(model.results(2)[0]) < len(model.results(1)[0])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 9000), max_size=3), max_size=8), st.integers(600, 5000))
@example(turns=[[247, 266, 266]], room=600)
def test_shortening_keeps_the_brief_and_answers_every_call_that_is_left(turns, room):
    messages = [{"role": "system", "content": "Rules."}, {"role": "user", "content": "Brief."}]
    opening = [dict(each) for each in messages]
    for turn, sizes in enumerate(turns):
        messages.append({"role": "assistant", "calls": [f"{turn}.{n}" for n in range(len(sizes))]})
        messages += [{"role": "tool", "id": f"{turn}.{n}", "content": "é" * it} for n, it in enumerate(sizes)]
    assert fit(messages, room) and tokens_in(messages) <= room
    assert messages[:2] == opening
    assert [id for it in messages for id in it.get("calls", ())] == [
        it["id"] for it in messages if "id" in it
    ]


def test_a_subagent_has_its_callers_other_tools_and_no_subagent_of_its_own(place, model, ask):
    rules = {"Make it.": [WRITE, {"say": "Made."}]}
    worked = ask(tool("delegate", task="Make it."), DONE, rules=rules, tools=(FILES, SUBAGENT))
    assert (model.offered(1), model.results()) == (["read_file", "write_file"], ["Made."])
    assert worked.usage.input_tokens == 400 and (place.folder / "made.txt").exists()


@pytest.mark.parametrize(
    "limit", [{"budget": Budget(tokens=300)}, {"role": replace(CODER, max_iterations=3)}]
)
def test_a_subagent_spends_its_callers_budget_and_turns(model, ask, limit):
    rules = {"Make it.": [WRITE], "no turns left": [DONE]}
    assert ask(tool("delegate", task="Make it."), DONE, rules=rules, tools=(FILES, SUBAGENT), **limit).handoff
    assert len(model.requests) == 4 and "was stopped" in model.results()[0]


def test_a_subagents_failed_login_is_an_outage(ask):
    rules = {"Make it.": [{"status": 401}]}
    assert ask(tool("delegate", task="Make it."), DONE, rules=rules, tools=(SUBAGENT,)).outage.kind == "login"


def tracker(**fields):
    return (ToolSet(name="tracker", mcp=McpServer(**fields)),)


def test_an_mcp_server_gets_only_its_variables_and_its_crash_is_a_tools_error(place, model, ask):
    place.setenv(TRACKER_TOKEN="made-up-one", OTHER_TOKEN="made-up-two")
    tools = tracker(command=(*TRACKER, str(place.root)), env=("TRACKER_TOKEN",), allow=("variables", "crash"))
    assert ask(tool("variables"), tool("file_ticket", title="A"), tool("crash"), DONE, tools=tools).handoff
    variables, refused, crashed = model.results()
    assert {"TRACKER_TOKEN", "ORCHESTRATE_TASK"} <= set(variables.split()) and "OTHER_TOKEN" not in variables
    assert "no tool `file_ticket`" in refused and crashed.startswith("Error:")
    assert not (place.root / "tickets").exists()


def test_an_mcp_server_on_http(place, model, ask):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*TRACKER, str(place.root), str(port)]) as server:
        try:
            eventually(listens)
            url = f"http://127.0.0.1:{port}/mcp"
            assert ask(tool("file_ticket", title="A"), DONE, tools=tracker(url=url)).handoff
            misspelt = ask(DONE, tools=tracker(url=url, allow=("file_tiket",)))
            assert offered_by(McpServer(url=url)) == ["file_ticket", "variables", "crash"]
        finally:
            server.kill()
    assert model.results() == ["Filed: A"]
    assert "did you mean `file_ticket`" in misspelt.failure.detail


def test_an_mcp_server_on_http_gets_its_token(place, ask, desk):
    place.setenv(DESK_TOKEN="made-up-token")
    assert ask(tool("file"), DONE, tools=tracker(url=desk.url, token_env="DESK_TOKEN")).handoff
    assert desk.calls == [("file", "Bearer made-up-token")]


def test_an_mcp_server_that_does_not_start_costs_no_tokens(model, ask):
    broken = tracker(command=("sh", "-c", "echo no licence >&2"))
    assert "no licence" in ask(DONE, tools=broken).failure.detail
    assert model.requests == []


def test_a_price_is_known_only_from_the_spec_or_the_list():
    def knows(role=None, **fields):
        return requirements.knows_price(
            Executor(name="x", kind="litellm", **fields), replace(CODER, model=role)
        )

    free = Prices(input=0, output=0)
    assert knows(model="openai/gpt-4o") and knows(model="openai/mine", prices=free)
    assert not knows(model="openai/mine") and not knows(model="hosted_vllm/gpt-4o")
    assert not knows("openai/other", model="openai/mine", prices=free)
