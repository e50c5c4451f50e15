"""Which job an agent's job follows, and what news it brings."""

from world import World, check, plan_of, says, stage, verdict, writes

from teamwright.compiler.plan import ApprovalGate, CriticGate
from teamwright.runtime.model.events import Said
from teamwright.runtime.model.jobs import Outage, Usage

RESUMABLE = {"outage": Outage(kind="unavailable", detail="503", acted=True, resumable=True)}


def test_a_retry_gets_only_the_failure_what_has_landed_and_new_messages():
    plan = plan_of(stage("a", owns=["a"], gates=[check("good")]), stage("b", owns=["b"]))
    script = {"a": [writes({"a": "bad"}), writes({"a": "good"})], "b": writes({"b": "x"})}
    world = World(plan, script, {"good": lambda files: files.get("a") != "bad"})
    world.go(holding=["a"]).tell(Said("Use tabs.")).go()
    first, retry = world.calls("a")
    assert first.follows is None and retry.conversation == first.conversation
    assert (retry.follows.job, retry.follows.is_same_attempt) == (first.id, False)
    news = retry.follows.news
    assert "Why attempt 1 failed (gate)" in news and "- b" in news and "Use tabs." in news
    assert "Build it" in retry.brief and "Build it" not in news


def test_a_rejection_goes_on_in_the_conversation_after_a_resume():
    plan = plan_of(stage("a", gates=[ApprovalGate(name="ok", question="Fine?")]))
    world = World(plan, {"a": writes({"a": "x"})}).go().decide(approved=False, reason="Shorter.")
    first, second = world.calls("a")
    assert second.follows.job == first.id and "Shorter." in second.follows.news


def test_no_critic_shares_a_conversation():
    plan = plan_of(stage("a", gates=[CriticGate(name="judge", role="judge", lenses=("x", "y"))]))
    script = {
        "coder:": [writes({"a": "1"}), writes({"a": "2"})],
        "judge:": [verdict("fail"), verdict("pass")],
    }
    world = World(plan, script).go()
    critics = world.calls(role="judge")
    assert len({job.conversation for job in world.calls()}) == len(critics) + 1 == 5
    assert [job.follows for job in critics] == [None] * 4


def test_a_resume_follows_the_job_that_was_interrupted():
    first, second = World(plan_of(stage("a")), {"a": says()}).resume().calls()
    assert second.follows.job == first.id
    assert second.follows.was_interrupted and second.follows.is_same_attempt


def test_artifacts_from_before_an_outage_are_handed_back():
    turns = [RESUMABLE | {"artifacts": {"notes.md": "half"}}, says()]
    world = World(plan_of(stage("a", "scout", artifacts=["notes.md"])), {"a": turns}).go()
    assert [pick.paths for pick in world.calls()[1].start.handed] == [("notes.md",)]


def test_a_once_stage_outlasts_an_outage_only_in_its_own_conversation():
    world = World(plan_of(stage("a", "scout", once=True)), {"a": [RESUMABLE, says()]}).go()
    assert world.status == "passed" and [job.must_continue for job in world.calls()] == [False, True]


def test_outages_between_which_the_agent_works_are_not_in_a_row():
    turns = [*[RESUMABLE | {"usage": Usage(output_tokens=5)}] * 20, writes({"a": "x"})]
    assert World(plan_of(stage("a")), {"a": turns}).go().status == "passed"


def test_an_agent_is_told_its_limits():
    (job,) = World(plan_of(stage("a")), {"a": says()}).calls()
    assert "200 turns and 60 minutes" in job.closing
