"""How LiteLLM's loop continues a conversation, names its endings, and keeps Claude's cache and signatures."""

import asyncio
import json

import pytest
from msgspec.structs import replace
from scripted_model import done, scripted, tool  # noqa: F401
from sites import CODER, write

from teamwright.compiler.plan import ToolSet
from teamwright.runtime.context.agent_call import AgentCall
from teamwright.runtime.executors import litellm
from teamwright.runtime.executors.litellm import model as litellm_model
from teamwright.runtime.executors.litellm.trimming import fit
from teamwright.runtime.model.jobs import CUT_OFF, OUT_OF_TIME, OUT_OF_TURNS, REFUSED, SESSION_LOST

pytestmark = pytest.mark.filterwarnings("ignore:.*using the `ReadOnly` qualifier:UserWarning")
TOOLS = (ToolSet(name="files", built_in=("read_file",)), ToolSet(name="shell", built_in=("bash",)))
DONE = done(files=[])
READ = tool("read_file", path="note")


@pytest.fixture
def model(scripted):  # noqa: F811
    return scripted


@pytest.fixture
def call(place, model, monkeypatch):
    monkeypatch.setattr(litellm_model, "_PAUSES", (0, 0, 0))
    place.setenv(MODEL_KEY="made-up-key")
    write(place.folder, {"note": "The note says made-up-key."})
    folder = place.root / "conversation"
    folder.mkdir()

    def call(*steps, after=None, claude=False, timeout=60, **fields):
        prompt = "Go on." if after else "Do the work."
        model.plays({prompt: steps})
        executor = model.executor | {"api_key_env": "MODEL_KEY"}
        if claude:
            executor |= {"model": "anthropic/claude-sonnet-4-5", "api_base": model.url}
        job = place.agent_job(executor, tools=TOOLS, **fields)
        request = AgentCall(
            job=job, context=place.context, prompt=prompt, env={}, timeout=timeout, conversation_folder=folder
        )
        if after:
            request = replace(request, session=after.session, spent=after.usage)
        return asyncio.run(litellm.call(request))

    return call


@pytest.mark.parametrize(
    "status, kind", [(429, "rate_limit"), *((status, "unavailable") for status in (0, 500, 503, 504, 529))]
)
def test_an_outage_keeps_the_conversation_and_costs_no_turn(place, model, call, status, kind):
    first = call(READ, {"status": status})
    assert (first.outage.kind, first.outage.acted, first.turns) == (kind, True, 1)
    assert "made-up-key" not in (place.root / "conversation" / first.session).read_text()
    second = call(DONE, after=first)
    assert second.text and second.usage.input_tokens == 200
    assert "The note says" in model.results()[0]


def test_there_is_no_session_before_the_first_answer(call):
    assert call({"status": 503}).session is None


def test_a_turn_limit_keeps_the_session_and_a_lost_one_is_named(place, call):
    first = call(READ, role=replace(CODER, max_iterations=2))
    assert (first.failure.code, first.turns) == (OUT_OF_TURNS, 2)
    (place.root / "conversation" / first.session).unlink()
    assert call(DONE, after=first).failure.code == SESSION_LOST


def test_a_call_that_ran_out_of_time_has_a_result_when_the_conversation_goes_on(model, call):
    first = call(DONE)
    second = call({"shell": "sleep 60"}, after=first, timeout=3)
    assert second.failure.code == OUT_OF_TIME
    assert call(DONE, after=second).text and "interrupted" in model.results()[0]


def test_a_context_that_trimming_cannot_free_is_nearly_full(call):
    assert not call(DONE, context_limit=4000).context_is_nearly_full
    assert call({"say": "word " * 2000}, context_limit=4000).context_is_nearly_full


@pytest.mark.parametrize(
    "claude, change, code",
    [
        (False, {'"stop"': '"length"'}, CUT_OFF),
        (False, {'"stop"': '"content_filter"'}, REFUSED),
        (False, {'"content": "Well"': '"content": null, "refusal": "No."'}, REFUSED),
        (True, {"end_turn": "max_tokens"}, CUT_OFF),
        (True, {"end_turn": "refusal"}, REFUSED),
    ],
)
def test_a_refusal_and_a_cut_off_answer_are_named(call, claude, change, code):
    reply = call({"say": "Well", "replace": change}, claude=claude)
    assert (reply.failure.code, reply.usage.input_tokens) == (code, 100)


def test_claude_is_asked_to_cache_and_cached_tokens_cost_less(model, call):
    plain = call(READ, DONE, claude=True).usage
    request = model.requests[-1]
    assert "cache_control" in request["system"][-1]
    assert ["cache_control" in json.dumps(message) for message in request["messages"]] == [False, False, True]
    hit = {'"input_tokens": 100': '"input_tokens": 10, "cache_read_input_tokens": 90'}
    cached = call(READ, DONE | {"replace": hit}, claude=True).usage
    assert (cached.input_tokens, cached.cached_input_tokens) == (200, 90)
    assert cached.cost_usd < plain.cost_usd and cached.cost_is_estimate
    call(DONE)
    assert "cach" not in json.dumps(model.requests[-1])


def thinking(step, text="Hmm."):
    block = json.dumps({"type": "thinking", "thinking": text, "signature": "signed"})
    return step | {"replace": {'"content": [{': f'"content": [{block}, {{'}}


def is_signed(message):
    return any(block["type"] == "thinking" for block in message["content"])


def test_a_thinking_block_is_sent_back_only_while_all_before_it_is_unchanged(place, model, call):
    write(place.folder, {"note": "word " * 600})
    assert call(*[thinking(READ)] * 7, DONE, claude=True, context_limit=5000).text
    histories = []
    for request in model.requests:
        text = json.dumps(request["messages"]).replace(', "cache_control": {"type": "ephemeral"}', "")
        histories.append(json.loads(text))
    assert "removed" in json.dumps(histories[-1]) and any(map(is_signed, histories[-1]))
    for history in histories:
        for index, message in enumerate(history):
            assert not is_signed(message) or history[:index] == histories[index // 2]


def test_a_thinking_block_that_was_masked_or_is_refused_is_dropped(model, call):
    call(thinking(READ, "It is made-up-key."), DONE, claude=True)
    assert not any(map(is_signed, model.requests[-1]["messages"]))
    refusal = {"status": 400, "message": "Invalid `signature` in `thinking` block.", "times": 1}
    assert call(thinking(READ), refusal, DONE, claude=True).text
    assert [any(map(is_signed, request["messages"])) for request in model.requests[-2:]] == [True, False]


def test_trimming_keeps_what_the_agent_was_told_later():
    told = [{"role": "user", "content": text} for text in ("Brief.", "The gate failed.")]
    turn = {"role": "assistant", "content": "word " * 200}
    messages = [told[0], dict(turn), told[1], dict(turn), dict(turn)]
    assert fit(messages, 500) and messages == [*told, turn]
