import pytest
from msgspec.structs import replace
from world import BLOCKED, PLAN_AND_BUILD, World, check, item, plan_of, plans, says, stage, writes

from teamwright.compiler.plan import ApprovalGate, RequireGate
from teamwright.runtime.model.jobs import Failure, Outage

PLAN, BUILD = PLAN_AND_BUILD


@pytest.mark.parametrize(
    ("turn", "category"),
    [
        (says(), "claim"),
        (writes({"a": "x"}) | says(files=["a", "never"]), "claim"),
        (writes({"a": "x", "theirs": "mine"}), "ownership"),
        (writes({"a": "x", "theirs": None}), "ownership"),
        ({"write": {"a": "x"}, "failure": Failure("timeout", "slow")}, "timeout"),
        (BLOCKED, "blocked"),
    ],
)
def test_what_an_agent_says_is_not_evidence(turn, category):
    world = World(
        plan_of(stage("a", owns=["a", "never"], retries=0)), {"a": turn}, files={"theirs": "t"}
    ).go()
    assert (world.status, world.categories("a"), world.files) == ("failed", [category], None)


@pytest.mark.parametrize("name", ["./src/a.py", "/some/checkout/src/a.py", "src", "src/"])
def test_a_file_may_be_named_as_agents_name_files(name):
    assert (
        World(plan_of(stage("a")), {"a": writes({"src/a.py": "x"}) | says(files=[name])}).go().status
        == "passed"
    )


def test_a_blocked_task_is_not_retried_and_its_questions_are_kept():
    world = World(plan_of(stage("a")), {"a": BLOCKED}).go()
    assert len(world.calls()) == 1 and "Which schema?" in world.task("a").failures[0].detail


def test_a_retry_goes_on_from_the_rejected_work_with_foreign_paths_put_back():
    turns = [writes({"src/a": "1", "stray": "x"}), writes({"src/b": "2"})]
    world = World(plan_of(stage("a", owns=["src/**"])), {"a": turns}).go()
    assert world.files == {"src/a": "1", "src/b": "2"}
    assert "put back as they were:\n- stray" in world.calls()[1].brief


def test_a_require_gate_shows_the_values_that_it_read():
    gate = RequireGate(name="small", expression="len(diff.files) < 2")
    world = World(
        plan_of(stage("a", gates=[gate])), {"a": [writes({"a": "", "b": ""}), writes({"b": None})]}
    ).go()
    assert world.files == {"a": ""} and '"files": ["a", "b"]' in world.calls()[1].brief


@pytest.mark.parametrize(
    ("path", "declared", "why"),
    [
        ("free.txt", True, None),
        ("free.txt", False, "not declared"),
        ("b.txt", True, "held by the task build/b"),
    ],
)
def test_a_further_path_is_granted_only_if_declared_and_free(path, declared, why):
    script = {
        "plan": plans(item("a", "a.txt"), item("b", "b.txt", needs=["a"])),
        "build/a": writes({"a.txt": "x", path: "x"}) | says(files=["a.txt", path][: 1 + declared]),
        "build/b": writes({"b.txt": "y"}),
    }
    task = World(plan_of(PLAN, replace(BUILD, retries=0)), script).go().task("build/a")
    assert (task.granted == (path,)) if not why else (why in task.failures[0].detail)


def test_a_granted_path_is_held_like_a_reserved_one():
    script = {
        "plan": plans(item("a", "a.txt"), item("b", "b.txt")),
        "build/a": writes({"a.txt": "x", "shared.txt": "a"}),
        "build/b": [writes({"b.txt": "x", "shared.txt": "b"}), writes({"b.txt": "y"})],
    }
    world = World(plan_of(*PLAN_AND_BUILD), script).go()
    assert world.categories("build/b") == ["ownership"] and world.files["shared.txt"] == "a"


def test_a_stage_that_opens_later_waits_for_a_path_that_was_granted():
    build = replace(BUILD, gates=(ApprovalGate(name="ok", question="Ok?"),))
    later = stage("later", needs=["slow"], owns=["docs/**"])
    script = {
        "plan": plans(item("a", "a.txt")),
        "build/a": writes({"a.txt": "x", "docs/a.md": "x"}),
        "slow": says(),
        "later": writes({"docs/a.md": "y"}),
    }
    world = World(plan_of(PLAN, build, stage("slow", "scout"), later), script).go(holding=["slow"]).go()
    assert world.task("later").state == "pending"
    assert world.decide().go().files["docs/a.md"] == "y"


def test_a_file_cannot_land_where_another_task_made_a_folder():
    plan = plan_of(stage("a", owns=["x.d/in"]), stage("b", owns=["*.d"], retries=0))
    world = World(plan, {"a": writes({"x.d/in": "1"}), "b": writes({"x.d": "2"})}).go()
    assert world.categories("b") == ["ownership"] and world.files == {"x.d/in": "1"}


@pytest.mark.parametrize(
    "bad",
    [[], [item("a", "a", needs=["a"])], [item("a", "../a")], [item(f"t{n}", f"{n}") for n in range(19)]],
)
def test_an_unusable_plan_goes_back_to_the_planner(bad):
    script = {"plan": [plans(*bad), plans(item("a", "a"))], "build/a": writes({"a": "x"})}
    world = World(plan_of(*PLAN_AND_BUILD), script).go()
    assert world.status == "passed" and world.categories("plan") == ["handoff"]


def test_a_planner_may_find_that_nothing_needs_doing():
    plan = plan_of(PLAN, replace(BUILD, gates=(check("ok"),)))
    world = World(plan, {"plan": says(status="unchanged", tasks=[])}, {"ok": lambda files: True}).go()
    assert (world.status, world.run.verified, world.files) == ("passed", True, None)


def test_protected_files_bind_later_stages_but_not_earlier_ones():
    guarded = stage("fix", needs=["tests"], gates=[check("ok", protect=("test_*",))])
    plan = plan_of(stage("tests"), guarded, stage("polish", needs=["fix"]))
    script = {
        "tests": writes({"test_old": "stricter"}),
        "fix": writes({"code": "x", "test_new": "x"}),
        "polish": [writes({"test_old": None, "code": "y"}), says(files=[])],
    }
    world = World(plan, script, {"ok": lambda files: True}, files={"test_old": "lax"}).go()
    assert world.categories("polish") == ["gate"]
    assert world.files == {"test_old": "stricter", "test_new": "x", "code": "y"}


def test_a_rate_limit_is_waited_out_by_all_and_costs_no_attempt_and_no_work():
    limited = {"write": {"a": "half"}, "outage": Outage(kind="rate_limit", detail="429", retry_after=30)}
    plan = plan_of(stage("a", owns=["a", "a2"], retries=0), stage("b", owns=["b"]))
    world = World(plan, {"a": [limited, writes({"a2": "rest"})], "b": writes({"b": "x"})}, workers=1)
    world.finish(world.calls()[0])
    assert world.at_work() == []
    assert world.go().files == {"a": "half", "a2": "rest", "b": "x"}
    assert world.now > 30 and world.task("a").attempts == 1 and world.run.agent_calls == 2


def test_a_rate_limit_that_never_lifts_pauses_the_run():
    world = World(plan_of(stage("a")), {"a": {"outage": Outage(kind="rate_limit", detail="quota")}}).go()
    assert world.status == "paused" and "quota" in world.run.reason and world.categories("a") == []


def test_a_failed_login_lets_running_work_land_and_pauses():
    turns = [{"outage": Outage(kind="login", detail="401")}, writes({"a": "x"})]
    world = World(
        plan_of(stage("a", owns=["a"]), stage("b", owns=["b"])), {"a": turns, "b": writes({"b": "x"})}
    )
    assert world.go().status == "paused" and world.files == {"b": "x"}
    assert world.resume().go().status == "passed"


def test_max_plan_tasks_is_told_to_the_planner_and_held_to():
    script = {"plan": [plans(item("a", "a"), item("b", "b")), plans(item("a", "a"))], "*": writes({"a": "x"})}
    world = World(plan_of(*PLAN_AND_BUILD), script, limits={"max_plan_tasks": 1}).go()
    assert world.categories("plan") == ["handoff"] and "at most 1 tasks" in world.calls()[0].brief
