"""How Gemini CLI and OpenCode end a call, continue a conversation in a later job, and hide their keys."""

import asyncio
import json
import subprocess
from tempfile import mkdtemp

import pytest
from agent_clis import DONE, WRITE, needs_clis
from msgspec.structs import replace
from sites import CODER, write

from teamwright.runtime import executors
from teamwright.runtime.context.agent_call import AgentCall, Reply
from teamwright.runtime.executors.opencode.keys import key_variables
from teamwright.runtime.model.jobs import CUT_OFF, OUT_OF_TURNS, REFUSED, SESSION_LOST
from teamwright.runtime.sandbox import environment, variables

BOTH = pytest.mark.parametrize("kind", ["gemini", "opencode"])


@pytest.fixture
def call(place, model):
    """Calls an adapter as a new job would, with a new temporary folder."""
    subprocess.run(["git", "init", "-q", place.folder], check=True)
    folder = place.state / "conversation"
    folder.mkdir()

    def call(kind, *steps, after=None, timeout=120, **fields):
        model.plays(*steps)
        context = replace(place.context, temp=place.state / mkdtemp(dir=place.state))
        request = AgentCall(
            job=place.agent_job({"kind": kind}, **fields),
            context=context,
            prompt="Do the work.",
            env=environment.for_agent(context, variables(context)),
            timeout=timeout,
            conversation_folder=folder,
        )
        if after:
            request = replace(request, session=after.session, spent=after.usage)
        return asyncio.run(executors.adapter(kind).call(request))

    return call


@needs_clis
def test_opencode_goes_on_after_a_tool_call_that_says_stop(place, call):
    stop = {"replace": {'"finish_reason": "tool_calls"': '"finish_reason": "stop"'}}
    reply = call("opencode", WRITE | stop, WRITE | {"sleep": 3}, DONE)
    assert "wrote it" in reply.text and (place.folder / "made").read_text() == "42\n42\n"


@needs_clis
@BOTH
def test_a_conversation_outlives_an_outage_and_a_turn_limit(place, model, call, kind):
    settings = json.loads(model.settings[".gemini/settings.json"].partition("\n")[2])
    write(place.home, {".gemini/settings.json": json.dumps(settings | {"general": {"maxAttempts": 1}})})
    first = call(kind, WRITE, {"status": 503, "retry_after": 0})
    assert (first.outage.kind, first.turns, first.usage.input_tokens) == ("unavailable", 1, 100)
    learn = {"shell": "echo $((6 * 8))-seen; sleep 0.5"}
    second = call(kind, learn, after=first, role=replace(CODER, max_iterations=2))
    assert second.failure.code == OUT_OF_TURNS
    third = call(kind, DONE, after=second)
    assert "wrote it" in third.text and "42-seen" in model.heard and "48-seen" in model.heard
    assert third.usage.input_tokens == second.usage.input_tokens + 100


@needs_clis
def test_gemini_keeps_its_turns_when_it_is_stopped_during_a_request(place, model, call):
    place.workspace = replace(place.workspace, sandbox=False)  # Bubblewrap would not pass the signal on.
    first = call("gemini", WRITE, {"status": 429})
    assert first.outage.kind == "rate_limit"
    assert call("gemini", DONE, after=first).text and "42-seen" in model.heard


@needs_clis
@BOTH
def test_a_lost_session_is_named(call, kind):
    lost = Reply(session="ses_0123456789")
    assert call(kind, DONE, after=lost).failure.code == SESSION_LOST


@needs_clis
@pytest.mark.parametrize(
    "kind, text, change, code",
    [
        ("gemini", "", {"STOP": "SAFETY"}, REFUSED),
        ("gemini", "", {"STOP": "MAX_TOKENS"}, CUT_OFF),
        ("opencode", "Well", {'"stop"': '"content_filter"'}, REFUSED),
        ("opencode", "Well", {'"stop"': '"length"'}, CUT_OFF),
    ],
)
def test_a_refusal_and_a_cut_off_answer_are_named(call, kind, text, change, code):
    assert call(kind, {"say": text, "replace": change}).failure.code == code


@needs_clis
@BOTH
def test_the_shell_has_pass_env_and_no_key_and_cached_tokens_are_apart(place, call, kind):
    place.setenv(DEPLOY_TOKEN="made-up-other", NPM_TOKEN="passed-on")
    if kind == "opencode":
        place.setenv(OPENCODE_CONFIG_CONTENT='{"username": "made-up"}')
    place.workspace = replace(place.workspace, pass_env=("NPM_TOKEN",))
    settings = place.home / ".config/opencode/opencode.json"
    settings.write_text(settings.read_text().replace("made-up-key", "{env:MOCK_API_KEY}"))
    cached = {
        '"promptTokenCount"': '"cachedContentTokenCount": 60, "promptTokenCount"',
        '"prompt_tokens"': '"prompt_tokens_details": {"cached_tokens": 60}, "prompt_tokens"',
    }
    usage = call(kind, {"shell": "env > made"}, DONE | {"replace": cached}).usage
    seen = (place.folder / "made").read_text()
    assert "NPM_TOKEN=passed-on" in seen and "made-up" not in seen
    assert (usage.input_tokens, usage.cached_input_tokens) == (200, 60)


@needs_clis
def test_geminis_cost_is_estimated_with_its_thoughts_as_output(call):
    thoughts = {'"totalTokenCount": 120': '"thoughtsTokenCount": 30, "totalTokenCount": 150'}
    role = replace(CODER, model="gemini-3.1-pro-preview")
    usage = call("gemini", WRITE, DONE | {"replace": thoughts}, role=role).usage
    assert (usage.output_tokens, usage.cost_is_estimate) == (70, True)
    assert usage.cost_usd == pytest.approx((200 * 2 + 70 * 12) / 10**6)


def test_geminis_price_is_known_for_googles_models_and_their_aliases(place):
    knows_price = executors.adapter("gemini").knows_price
    assert all(map(knows_price, (None, "auto", "flash", "gemini-3.1-pro-preview")))
    write(place.home, {".gemini/settings.json": '{"model": {"name": "mine"}}'})
    assert not knows_price(None)


def test_opencode_gets_the_keys_of_its_models_provider_only(tmp_path):
    listing = tmp_path / "models.json"

    def keys(model, **settings):
        return set(key_variables(model, settings, listing)) - {"OPENCODE_*"}

    assert keys("anthropic/a") == {"ANTHROPIC*_API_KEY"}
    assert keys("amazon-bedrock/a") == {"AWS_*"}
    settings = {
        "model": "mine/a",
        "provider": {"mine": {"env": ["OWN_TOKEN"]}, "other": {"env": ["NOT_TOKEN"]}},
    }
    assert key_variables(None, settings, listing)[1:] == ["MINE*_API_KEY", "OWN_TOKEN"]
    assert keys(None) == {"*_API_KEY"}
    listing.write_text(json.dumps({"rare": {"env": ["ODD_PAT"]}, "other": {"env": ["NOT_PAT"]}}))
    assert keys("rare/a") == {"RARE*_API_KEY", "ODD_PAT"}
