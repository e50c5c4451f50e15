"""Worklists: given, planned, empty and approved."""

from msgspec.structs import replace
from world import PLAN_AND_BUILD, World, item, plan_of, plans, says, stage, verdict, writes

from teamwright.runtime.model.events import Resumed

PLAN, BUILD = PLAN_AND_BUILD
REVIEW = stage("review", "judge", needs=["build"], back_to=["plan"])


def given(*ids):
    return {"status": "done", "summary": "Given.", "tasks": [item(id, id) for id in ids]}


def own_file(job):
    return writes({job.caller.item["id"]: "x"})


def test_a_given_worklist_replaces_the_planner_and_may_be_longer_than_a_plan():
    limits = {"max_plan_tasks": 1}
    world = World(plan_of(PLAN, BUILD), {"coder:": own_file}, limits=limits, worklist=given("a", "b")).go()
    assert set(world.files) == {"a", "b"} and world.calls("plan") == []


def test_the_planner_takes_over_when_a_given_worklist_is_rejected():
    script = {"plan": plans(item("b", "b")), "coder:": own_file}
    world = World(plan_of(PLAN, BUILD), script, autonomy="approve", worklist=given("a")).go()
    assert world.decide(False, reason="no").go().decide().go().files == {"b": "x"}


def test_the_planner_takes_over_from_a_given_worklist_in_the_next_cycle():
    script = {
        "plan": plans(item("b", "b")),
        "coder:": own_file,
        "review": [verdict("fail"), verdict("pass")],
    }
    world = World(plan_of(PLAN, BUILD, REVIEW), script, worklist=given("a")).go()
    assert (world.status, set(world.files)) == ("passed", {"a", "b"})


def test_after_a_failed_cycle_the_planner_cannot_say_that_nothing_needs_doing():
    script = {
        "plan": [plans(item("a", "a")), says(status="unchanged", tasks=[]), plans(item("b", "b"))],
        "coder:": own_file,
        "review": [verdict("fail"), verdict("pass")],
    }
    world = World(plan_of(PLAN, BUILD, REVIEW), script).go()
    assert world.categories("plan") == ["handoff"] and set(world.files) == {"a", "b"}


def test_nobody_is_asked_to_approve_an_empty_plan():
    world = World(plan_of(PLAN, BUILD), {"plan": says(status="unchanged", tasks=[])}, autonomy="approve")
    assert world.go().status == "passed"


def test_a_plan_that_was_put_to_a_person_still_waits_after_a_change_of_autonomy():
    script = {"plan": plans(item("a", "a")), "coder:": own_file}
    world = World(plan_of(PLAN, BUILD), script, autonomy="approve").go()
    world.reopen(world.journal)
    world.tell(Resumed(replace(world.run.settings, autonomy="autonomous"))).go()
    assert (world.status, world.files) == ("waiting", None)


def test_tasks_that_wait_for_a_stuck_one_count_against_max_stuck():
    script = {"plan": plans(item("a", "a"), item("b", "b", needs=["a"])), "coder:": says()}
    world = World(plan_of(PLAN, replace(BUILD, max_stuck=1)), script).go()
    assert (world.status, world.calls("build/b")) == ("failed", [])


def test_a_template_without_a_value_is_not_retried():
    plan = plan_of(stage("look", "scout"), stage("a", needs=["look"], prompt="{{ look.missing.deeper }}"))
    world = World(plan, {"look": says()}).go()
    assert (world.status, world.categories("a")) == ("failed", ["executor"])


def test_a_failed_stage_runs_again_even_if_it_does_not_need_the_stage_it_goes_back_to():
    plan = plan_of(stage("a"), stage("b", "scout", back_to=["a"], retries=0))
    script = {
        "a": lambda job: writes({"a": str(job.caller.cycle)}),
        "b": [says(status="blocked"), says()],
    }
    world = World(plan, script).go()
    assert (world.status, world.run.cycle) == ("passed", 2)
