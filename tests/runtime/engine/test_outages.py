"""What a run does, and says, while a provider will not serve it."""

import time

import pytest
from world import World, plan_of, stage, writes

from teamwright.cli.views.page import Line, plain
from teamwright.cli.views.status import StatusSnapshot, status_fields, status_page
from teamwright.cli.web.rows import overview
from teamwright.runtime.model.events import Resumed
from teamwright.runtime.model.jobs import AgentJob, Outage, WaitJob
from teamwright.runtime.queries.summary import summarise

HOUR = 3600
DONE = writes({"a": "x"})
PLAN = plan_of(stage("a", retries=0))


def outage(kind, **fields):
    return {"outage": Outage(kind=kind, detail="Not now.", **fields)}


def test_an_unavailable_provider_costs_no_attempt():
    world = World(PLAN, {"a": [*[outage("unavailable")] * 8, DONE]}).go()
    assert (world.status, world.task("a").attempts, world.run.agent_calls) == ("passed", 1, 1)


def test_a_provider_that_stays_unavailable_pauses_the_run():
    world = World(PLAN, {"a": outage("unavailable")}).go()
    assert world.status == "paused" and "stays unavailable" in world.run.reason
    assert world.categories("a") == []


def test_every_view_says_when_a_usage_limit_resets_and_the_run_goes_on_then():
    world = World(PLAN, {"a": [outage("usage_limit", resets_at=5 * HOUR), DONE]})
    world.until(WaitJob)
    snapshot = StatusSnapshot(world.run, summarise(world.run), world.now, lambda job: "")
    (notice,) = status_fields(snapshot)["outages"]
    assert f"resets at {time.strftime('%H:%M', time.localtime(5 * HOUR))}" in notice
    assert notice in [plain(block.text) for block in status_page(snapshot, "compact") if type(block) is Line]
    assert overview(snapshot).outages == [notice]
    assert status_fields(snapshot)["now"] == {"a": "waits out a usage limit"}

    assert world.go().status == "passed" and len(world.calls()) == 2
    assert 5 * HOUR < world.now < 5 * HOUR + 60


@pytest.mark.parametrize("resets_at", [None, -1])
def test_a_usage_limit_with_no_time_ahead_is_tried_until_it_lifts(resets_at):
    turns = [*[outage("usage_limit", resets_at=resets_at)] * 60, outage("rate_limit"), DONE]
    world = World(PLAN, {"a": turns}).go()
    assert world.status == "passed" and world.now > 4 * HOUR


def test_the_wait_for_a_usage_limit_ends_with_the_runs_time():
    world = World(PLAN, {"a": outage("usage_limit", resets_at=5 * HOUR)}, limits={"max_duration": HOUR}).go()
    assert world.status == "paused" and "max_duration" in world.run.reason
    assert world.now < HOUR + 60 and len(world.calls()) == 1


def test_a_run_that_is_given_more_time_waits_again_for_the_same_reset():
    def limited_until_reset(job):
        return outage("usage_limit", resets_at=5 * HOUR) if len(world.calls()) < 3 else DONE

    world = World(PLAN, {"a": limited_until_reset}, limits={"max_duration": HOUR})
    assert world.go().status == "paused"
    assert world.resume(max_duration=10 * HOUR).go().status == "passed"
    assert world.now > 5 * HOUR


def test_an_agent_that_has_acted_once_is_not_started_anew_after_a_job_that_no_worker_took():
    turns = [outage("unavailable", acted=True, resumable=True), DONE]
    world = World(plan_of(stage("a", once=True)), {"a": turns})
    world.until(WaitJob)
    untaken = world.until(AgentJob)
    world.reopen(world.journal)
    world.tell(Resumed(world.run.settings, False, unstarted=(untaken.id,)))
    assert [job.must_continue for job in world.calls()] == [False, True, True]
