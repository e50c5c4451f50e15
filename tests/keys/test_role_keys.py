import pytest
from scenes import stage
from world import writes


def shows(*keys):
    return pytest.mark.shows(*(f"role.{key}" for key in keys))


@pytest.fixture(params=["on its card", "as a member"])
def cast(request, specs):
    """Gives specs in which the stage `a` has a role with these keys."""

    def write(**keys):
        is_member = request.param == "as a member"
        specs.write("role", "mine", **{"extends": "coder"} | ({} if is_member else keys))
        specs.team(members={"mine": keys if is_member else None})
        specs.blueprint(stage("a", "mine", retries=0))
        return specs

    return write


@shows("extends")
def test_a_role_has_the_keys_of_what_it_extends(cast):
    assert "Write the code." in cast().start().calls()[0].brief


@shows("function", "function=planner", "function=worker", "function=critic")
def test_a_roles_function_says_what_it_hands_on(cast):
    calls = [cast(function=it).start().calls()[0] for it in ("planner", "worker", "critic")]
    assert [call.schema["required"][2] for call in calls] == ["tasks", "files", "verdict"]


@shows("access", "access=read", "access=write")
def test_only_the_changes_of_a_role_that_writes_are_kept(cast):
    script = {"a": writes({"a": ""}, verdict="pass")}
    assert cast(access="read").run(script).files is None
    assert cast(function="critic", access="write").run(script).files == {"a": ""}


@shows("owns")
def test_a_role_changes_only_what_it_owns(cast):
    assert cast(owns=["docs/"]).run({"a": writes({"src/a": ""})}).categories("a") == ["ownership"]


@shows("prompt", "handoff", "tools", "executor", "model", "max_iterations", "timeout")
def test_an_agent_is_called_as_its_role_says(cast, specs):
    specs.write("executor", "other", kind="scripted")
    keys = {"handoff": "report", "tools": ["memory"], "executor": "other", "model": "small"}
    (job,) = cast(prompt="Do {{ task }}.", max_iterations=7, timeout="90s", **keys).start(task="it").calls()
    assert "Do it." in job.brief and "findings" in job.schema["required"]
    assert ([it.name for it in job.tools], job.executor.name) == (["memory"], "other")
    assert (job.role.model, job.role.max_iterations, job.timeout) == ("small", 7, 90)


@shows("description")
def test_a_planner_is_told_what_each_member_is_for(cast):
    specs = cast(description="Knows the database.")
    specs.blueprint(stage("plan", "lead"))
    assert "`mine`: Knows the database." in specs.start().calls()[0].brief
