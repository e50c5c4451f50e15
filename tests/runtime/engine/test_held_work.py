from world import World, plan_of, stage, writes

from teamwright.runtime.model.jobs import Outage


def two_tasks_and_one_call(outage):
    plan = plan_of(stage("a", owns=["a"]), stage("b", owns=["b"]))
    script = {"a": [{"outage": Outage(kind=outage, detail="no")}, writes({"a": ""})], "b": writes({"b": ""})}
    return World(plan, script, limits={"max_agent_calls": 1}).go()


def test_a_failed_login_is_not_told_as_a_spent_budget():
    world = two_tasks_and_one_call("login")
    assert world.status == "paused"
    assert "could not log in" in world.run.reason and "max_agent_calls" not in world.run.reason


def test_a_call_that_a_rate_limit_gave_back_is_used():
    world = two_tasks_and_one_call("rate_limit")
    assert len(world.files) == 1 and "max_agent_calls" in world.run.reason
