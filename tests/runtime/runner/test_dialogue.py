"""Conversations across jobs, in real checkouts. A function stands in for the adapter."""

import asyncio
import json
import shutil
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from scratch_repository import pick
from scratch_repository import start as start
from scratch_repository import user as user

from teamwright.runtime import executors
from teamwright.runtime.checkouts.pool import MOST_RESERVED
from teamwright.runtime.context.agent_call import Reply
from teamwright.runtime.executors.hidden_files import hide_files
from teamwright.runtime.model import jobs
from teamwright.runtime.model.jobs import Failure, Outage, Predecessor, Usage

OUTAGE = Outage(kind="unavailable", detail="503")


def answer(call, status="done", **fields):
    """A reply of one turn, which used 100 tokens and a dollar."""
    usage = Usage(input_tokens=call.spent.input_tokens + 100, cost_usd=(call.spent.cost_usd or 0) + 1)
    text = json.dumps({"status": status, "summary": "The parser is left."})
    return Reply(**{"text": text, "session": "s", "turns": call.turns_used + 1, "usage": usage} | fields)


class Agent:
    """Plays its steps in order, and then answers. A step is a function of the call."""

    def __init__(self):
        self.steps, self.calls = [], []

    async def call(self, call):
        self.calls.append(call)
        reply = (self.steps.pop(0) if self.steps else answer)(call)
        return await reply if asyncio.iscoroutine(reply) else reply


@pytest.fixture
def agent(monkeypatch):
    agent = Agent()
    monkeypatch.setattr(executors, "adapter", lambda kind: agent)
    return agent


def first_job(run, name="work-1", **start):
    return replace(run.job("", **start), conversation=name)


def job_after(run, last, *, same_attempt=False, interrupted=False, **start):
    follows = Predecessor(
        job=last.id, news="News.", is_same_attempt=same_attempt, was_interrupted=interrupted
    )
    return replace(first_job(run, last.conversation, **start), follows=follows)


@pytest.mark.parametrize("options", [{}, {"commit": None}], ids=["checkout", "no checkout"])
def test_a_later_process_continues_in_the_same_folders_and_counts_only_its_own_usage(start, agent, options):
    run = start()
    first = first_job(run, **options)
    run.perform(first)
    (agent.calls[0].conversation_folder / "history").touch()
    run.job_runner.close()
    run.reopen()
    worked = run.perform(job_after(run, first, **options))
    before, after = agent.calls
    assert (after.prompt, after.session, after.turns_used) == ("News.", "s", 0)
    assert after.context.folder == before.context.folder and (after.conversation_folder / "history").exists()
    assert worked.usage == Usage(input_tokens=100, cost_usd=1)


def test_a_checkout_is_reserved_while_its_conversation_may_go_on_up_to_a_limit(start, agent):
    run = start()
    open_conversations = {f"work-{number}" for number in range(MOST_RESERVED + 3)}
    run.job_runner.follow(
        SimpleNamespace(may_soon_continue=open_conversations.__contains__, status="running")
    )
    for name in sorted(open_conversations):
        run.perform(first_job(run, name))
    assert len({call.context.folder for call in agent.calls}) == MOST_RESERVED + 1


def test_a_job_never_gets_a_checkout_that_another_holds(start, agent):
    run = start()
    first = first_job(run)
    run.perform(first)

    async def hold_the_checkout(call):
        await run.job_runner.perform(job_after(run, first))
        return answer(call)

    agent.steps = [hold_the_checkout]
    run.perform(first_job(run, "work-2"))
    before, holder, retry = agent.calls
    assert holder.context.folder == before.context.folder != retry.context.folder
    assert retry.session is None and retry.prompt.startswith("Work.")


@pytest.mark.parametrize("cause", ["full context", "refusal", "another executor", "another worker"])
def test_a_conversation_that_cannot_go_on_gives_way_to_the_full_brief(start, agent, cause):
    run = start()
    fields = {
        "full context": {"context_is_nearly_full": True},
        "refusal": {"failure": Failure("executor", "No.", code=jobs.REFUSED)},
    }
    agent.steps = [lambda call: answer(call, **fields.get(cause, {}))]
    first = first_job(run)
    run.perform(first)
    retry = job_after(run, first_job(run) if cause == "another worker" else first)
    if cause == "another executor":
        retry = replace(retry, executor=replace(retry.executor, name="other"))
    assert run.perform(retry).handoff
    assert [(call.session, call.prompt[:5]) for call in agent.calls] == [(None, "Work.")] * 2


def write_and_meet_an_outage(call):
    (call.context.folder / "half").write_text("1")
    return answer(call, outage=replace(OUTAGE, acted=True))


def lose_the_session(call):
    return Reply(failure=Failure("executor", "Unknown id.", code=jobs.SESSION_LOST))


def test_a_lost_session_costs_nothing_and_keeps_the_earlier_work(start, agent):
    run = start()
    agent.steps = [write_and_meet_an_outage, lose_the_session]
    first = first_job(run)
    cut_short = run.perform(first)
    worked = run.perform(job_after(run, first, same_attempt=True, carried=pick(cut_short.change)))
    assert cut_short.outage.resumable and worked.handoff and worked.change.files == ("half",)
    assert [call.turns_used for call in agent.calls] == [0, 1, 0]
    assert agent.calls[2].session is None and agent.calls[2].prompt.startswith("Work.")


def test_an_agent_that_acts_once_never_starts_anew(start, agent):
    run = start()
    agent.steps = [write_and_meet_an_outage, lose_the_session]
    first = first_job(run)
    run.perform(first)
    worked = run.perform(replace(job_after(run, first, same_attempt=True), must_continue=True))
    assert worked.failure.code == jobs.SESSION_LOST and len(agent.calls) == 2


def test_news_that_an_outage_kept_from_the_model_is_sent_again(start, agent):
    run = start()
    agent.steps = [answer, lambda call: Reply(outage=OUTAGE)]
    first = first_job(run)
    retry = job_after(run, first)
    last = job_after(run, retry, same_attempt=True)
    for job in (first, retry, replace(last, follows=replace(last.follows, news="Go on."))):
        run.perform(job)
    assert (agent.calls[2].session, agent.calls[2].prompt) == ("s", "News.\n\nGo on.")


@pytest.mark.parametrize("is_lost", [False, True], ids=["in its session", "from a full brief"])
def test_an_interrupted_job_goes_on_with_its_files(start, agent, is_lost):
    run = start(setup="mkdir packages && echo installed > packages/one")

    def work_until_cancelled(call):
        (call.context.folder / "half").write_text("1")
        (call.context.folder / "README.md").unlink()
        (call.context.folder / "packages/one").write_text("edited")
        call.on_progress(answer(call))
        raise asyncio.CancelledError

    agent.steps = [work_until_cancelled, lose_the_session if is_lost else answer]
    first = first_job(run)
    with pytest.raises(asyncio.CancelledError):
        run.perform(first)
    run.job_runner.close()
    run.reopen()
    worked = run.perform(job_after(run, first, same_attempt=True, interrupted=True))
    assert agent.calls[1].session == "s" and worked.change.files == ("README.md", "half")
    assert ("Its work is in your checkout" in agent.calls[-1].prompt) == is_lost
    assert run.perform(first_job(run, "work-2")).change is None
    assert (agent.calls[-1].context.folder / "packages/one").read_text() == "installed\n"


@pytest.mark.parametrize("code", [jobs.OUT_OF_TURNS, jobs.OUT_OF_TIME])
@pytest.mark.parametrize("status", ["done", "blocked"])
def test_at_a_limit_the_agent_gets_one_turn_to_answer(start, agent, code, status):
    run = start()
    limit = Failure("executor", "Too long.", code=code)
    agent.steps = [lambda call: answer(call, failure=limit), lambda call: answer(call, status)]
    worked = run.perform(first_job(run))
    assert (agent.calls[1].session, agent.calls[1].turns_left, worked.usage.input_tokens) == ("s", 1, 200)
    if status == "done":
        assert worked.handoff and not worked.failure
    else:
        assert worked.failure.code == code and "The parser is left." in worked.failure.detail


def test_a_kill_while_the_agent_starts_loses_none_of_the_files_hidden_from_it(start, agent, tmp_path_factory):
    run = start()
    at_the_kill = tmp_path_factory.mktemp("killed")

    def copy_the_run_while_starting(call):
        with hide_files(call.context.folder, "README.md"):
            shutil.copytree(call.conversation_folder.parents[2], at_the_kill / "run", symlinks=True)
        return answer(call)

    agent.steps = [answer, copy_the_run_while_starting]
    first = first_job(run)
    killed = job_after(run, first)
    run.perform(first)
    run.perform(killed)
    run.job_runner.close()
    run_folder = agent.calls[0].conversation_folder.parents[2]
    for name in ("checkouts", "conversations"):
        shutil.rmtree(run_folder / name, ignore_errors=True)
        (at_the_kill / "run" / name).rename(run_folder / name)
    run.reopen()
    worked = run.perform(job_after(run, killed, same_attempt=True, interrupted=True))
    assert agent.calls[2].session == "s" and worked.change is None


def test_outages_give_an_agent_no_turns_beyond_its_limit(start, agent):
    run = start()
    job = first_job(run)
    limit = job.role.max_iterations

    def be_cut_off(call):
        usage = Usage(output_tokens=call.spent.output_tokens + 10)
        return answer(call, outage=OUTAGE, turns=limit, usage=usage)

    agent.steps = [be_cut_off, be_cut_off]
    assert run.perform(job).outage
    worked = run.perform(job_after(run, job, same_attempt=True))
    assert agent.calls[1].prompt.startswith("News.\n\nYou have no turns left.")
    assert worked.failure.code == jobs.OUT_OF_TURNS
