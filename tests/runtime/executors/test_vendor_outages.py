"""How Codex and Claude Code report outages, limits and refusals, and go on in the same conversation."""

import asyncio
import time

import pytest
from agent_clis import DONE, WRITE, needs_clis
from msgspec.structs import replace
from sites import CODER

from teamwright.runtime import executors
from teamwright.runtime.context.agent_call import AgentCall
from teamwright.runtime.executors import transcript
from teamwright.runtime.executors.codex.events import reset_time
from teamwright.runtime.sandbox import environment

COMPLETED = '"type": "response.completed", "response": {'
INCOMPLETE = '"type": "response.incomplete", "response": {"incomplete_details": {"reason": "%s"}, '
ENDINGS = {
    ("claude", "refused"): {'"end_turn"': '"refusal"'},
    ("claude", "cut_off"): {'"end_turn"': '"max_tokens"'},
    ("codex", "refused"): {COMPLETED: INCOMPLETE % "content_filter"},
    ("codex", "cut_off"): {COMPLETED: INCOMPLETE % "max_output_tokens"},
}
CACHED = {
    "claude": '"cache_read_input_tokens": 60, "input_tokens": 40',
    "codex": '"input_tokens_details": {"cached_tokens": 60}, "input_tokens": 100',
}


@pytest.fixture(params=[pytest.param(kind, marks=needs_clis) for kind in ("codex", "claude")])
def kind(request, place, model):
    """The CLI, set to give up after one retry."""
    place.setenv(CLAUDE_CODE_MAX_RETRIES=1)
    with (place.home / ".codex/config.toml").open("a") as settings:
        settings.write("request_max_retries = 0\nstream_max_retries = 1\n")
    return request.param


def ask(place, kind, earlier=None, role=CODER, **fields):
    """Calls the adapter once. `earlier` is the reply whose conversation goes on."""
    if earlier:
        fields |= {"session": earlier.session, "spent": earlier.usage}
    call = AgentCall(
        job=place.agent_job({"kind": kind}, role=role),
        context=place.context,
        prompt="That could not be used." if earlier else "Do the work.",
        env=environment.for_agent(place.context, {}),
        timeout=60,
        conversation_folder=place.temp,
        **fields,
    )
    return asyncio.run(executors.adapter(kind).call(call))


@pytest.mark.parametrize("status, outage", [(429, "rate_limit"), (500, "unavailable"), (0, "unavailable")])
def test_an_outage_keeps_the_conversation_and_its_tokens(place, model, kind, status, outage):
    cached = WRITE | {"replace": {'"input_tokens": 100': CACHED[kind]}}
    model.plays(cached, {"status": status}, reminded=[DONE])
    progress = []
    first = ask(place, kind, on_progress=progress.append)
    assert (first.outage.kind, first.turns) == (outage, 1)
    assert (first.usage.input_tokens, first.usage.cached_input_tokens) == (100, 60)
    assert [reply.session for reply in progress] == [first.session]

    model.plays(DONE)
    second = ask(place, kind, first)
    assert "wrote it" in second.text and "42-seen" in model.heard
    assert second.turns == len(model.requests)
    assert (second.usage.input_tokens, second.usage.cached_input_tokens) == (100 + 100 * second.turns, 60)


def test_it_is_left_to_retry_by_itself(place, model, kind, monkeypatch):
    monkeypatch.setattr(transcript, "RATE_LIMIT_GRACE", 0)
    model.plays(WRITE, {"status": 429, "retry_after": 1, "times": 1}, DONE)
    assert "wrote it" in ask(place, kind).text


def test_a_first_call_that_got_no_answer_has_no_session(place, model, kind, monkeypatch):
    monkeypatch.setattr(transcript, "LONGEST_OUTAGE", -1)
    model.plays({"status": 503})
    reply = ask(place, kind)
    assert (reply.outage.kind, reply.session) == ("unavailable", None)


def test_a_subscriptions_limit_has_its_reset_time(place, model, kind, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    place.setenv(CLAUDE_CODE_OAUTH_TOKEN="made-up-token")
    reset = int(time.time()) + 3 * 86400
    state = {"status": "rejected", "reset": reset, "representative-claim": "seven_day"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in state.items()}
    error = {"type": "usage_limit_reached", "resets_at": reset}
    model.plays(WRITE, {"status": 429, "headers": headers, "error": error})
    reply = ask(place, kind)
    assert reply.outage.kind == "usage_limit" and reset <= reply.outage.resets_at <= reset + 60
    assert reply.session


def test_codex_leaves_out_the_date_of_a_reset_today():
    reset = time.localtime(reset_time("You've hit your usage limit. Try again at 7:11 PM."))
    assert (reset.tm_yday, reset.tm_hour, reset.tm_min) == (time.localtime().tm_yday, 19, 12)
    assert reset_time("You've hit your usage limit. Try again later.") is None


def test_the_turn_limit_keeps_the_conversation(place, model, kind):
    role = replace(CODER, max_iterations=2)
    model.plays(WRITE, {"shell": "sleep 1"})
    stopped = ask(place, kind, role=role)
    assert stopped.failure.code == "out_of_turns"
    model.plays(DONE)
    assert "wrote it" in ask(place, kind, stopped, role=role).text and "42-seen" in model.heard


@pytest.mark.parametrize("code", ["refused", "cut_off"])
def test_a_refusal_or_a_cut_off_answer_is_named(place, model, kind, code):
    model.plays({"say": "Well", "replace": ENDINGS[kind, code]})
    failure = ask(place, kind).failure
    assert failure.code == code and code.replace("_", " ") in failure.detail


def test_an_unknown_session_is_lost(place, model, kind):
    model.plays(DONE)
    assert ask(place, kind, session="11111111-1111-4111-8111-111111111111").failure.code == "session_lost"


def test_an_answer_in_the_last_turn_counts(place, model, kind):
    model.plays(DONE)
    assert "wrote it" in ask(place, kind, turns_used=CODER.max_iterations - 1).text
