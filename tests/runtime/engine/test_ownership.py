"""Which paths a task may change, and what a retry keeps of its earlier work."""

from msgspec.structs import replace
from world import BLOCKED, PLAN_AND_BUILD, World, check, item, plan_of, plans, says, stage, writes

from teamwright.compiler.plan import ApprovalGate, Workspace
from teamwright.runtime.model.jobs import AgentJob, Outage

PLAN, BUILD = PLAN_AND_BUILD
SHIP = ApprovalGate(name="ship", question="Ship it?")


def after_a_faster_task(path, slow_turns):
    """Both tasks start together, and `fast` lands a change to `path` before `slow` hands anything in."""
    script = {
        "plan": plans(item("fast", path), item("slow", "slow.txt")),
        "build/fast": writes({path: "fast"}),
        "build/slow": slow_turns,
    }
    return World(plan_of(PLAN, BUILD), script).go(holding=["build/slow"]).go()


def test_a_task_is_never_granted_a_file_that_another_changed_since_it_began():
    world = after_a_faster_task("shared.txt", writes({"slow.txt": "x", "shared.txt": "slow"}))
    slow = world.task("build/slow")
    assert (slow.state, slow.granted, world.files) == ("stuck", (), {"shared.txt": "fast"})
    assert "shared.txt: changed by another task since this one began" in slow.failures[0].detail


def test_a_retry_may_add_its_dependency_to_a_manifest_that_has_changed():
    turns = [writes({"slow.txt": "x", "package.json": "slow"}), writes({"package.json": "fast, slow"})]
    world = after_a_faster_task("package.json", turns)
    assert world.categories("build/slow") == ["ownership"]
    assert world.files == {"slow.txt": "x", "package.json": "fast, slow"}


def test_a_task_that_was_refused_a_manifest_waits_for_the_task_that_has_it():
    script = {
        "plan": plans(item("holder", "package.json"), item("other", "other.txt")),
        "build/holder": writes({"package.json": "holder"}),
        "build/other": writes({"other.txt": "x", "package.json": "both"}),
    }
    world = World(plan_of(PLAN, BUILD), script).go(holding=["build/holder"])
    assert world.task("build/other").attempts == 1
    assert world.go().files == {"other.txt": "x", "package.json": "both"}


def test_a_retry_is_not_handed_its_old_version_of_a_file_that_has_changed():
    plan = plan_of(stage("file", owns=["x.d/in"]), stage("both", owns=["*.d", "kept"]))
    script = {"file": writes({"x.d/in": "1"}), "both": [writes({"x.d": "2", "kept": "2"}), says(files=[])]}
    world = World(plan, script).go()
    assert world.calls("both")[1].start.carried.paths == ("kept",)
    assert world.files == {"x.d/in": "1", "kept": "2"}


def test_a_file_and_a_folder_of_one_name_do_not_land_in_one_batch():
    plan = plan_of(
        stage("first", owns=["first"], gates=[check("ok")]),
        stage("folder", owns=["x.d/in"]),
        stage("file", owns=["*.d"], retries=0),
    )
    script = {"first": writes({"first": ""}), "folder": writes({"x.d/in": "1"}), "file": writes({"x.d": "2"})}
    world = World(plan, script, {"ok": lambda files: True}).go()
    assert world.categories("file") == ["ownership"] and set(world.files) == {"first", "x.d/in"}


def test_work_from_before_an_outage_outlasts_an_attempt_that_was_lost():
    turns = [{"write": {"a": "1"}, "outage": Outage(kind="rate_limit", detail="429")}, writes({"b": "2"})]
    world = World(plan_of(stage("a", once=True)), {"a": turns})
    world.finish(world.calls()[0]).until(AgentJob)
    assert world.resume().go().status == "failed"
    assert world.resume(retry_blocked=True).go().files == {"a": "1", "b": "2"}


def test_a_task_may_not_change_what_its_role_does_not_own():
    plan = plan_of(stage("a", owns=["**"], retries=0))
    plan = replace(plan, roles=plan.roles | {"coder": replace(plan.roles["coder"], owns=("src/**",))})
    world = World(plan, {"a": writes({"src/a.py": "x", "deploy.sh": "x"})}).go()
    assert (world.categories("a"), world.files) == (["ownership"], None)


def test_a_pattern_covers_a_folder_that_an_earlier_stage_made():
    plan = plan_of(stage("a"), stage("b", needs=["a"], owns=["conf.d"], retries=0))
    world = World(plan, {"a": writes({"conf.d/one": "1"}), "b": writes({"conf.d/two": "2"})}).go()
    assert set(world.files) == {"conf.d/one", "conf.d/two"}


def test_a_blocked_task_is_granted_nothing():
    turn = writes({"a.txt": "x", "further.txt": "x"}, **BLOCKED["handoff"])
    world = World(plan_of(PLAN, BUILD), {"plan": plans(item("a", "a.txt")), "build/a": turn}).go()
    assert world.task("build/a").granted == ()


def test_a_revived_task_waits_for_a_task_that_now_owns_the_path_it_was_granted():
    plan = plan_of(
        PLAN,
        replace(BUILD, gates=(check("never"),), retries=0),
        stage("look", "scout", gates=[SHIP]),
        stage("docs", needs=["look"], owns=["docs/**"], gates=[SHIP]),
    )
    script = {
        "plan": plans(item("a", "a.txt")),
        "build/a": writes({"a.txt": "x", "docs/a.md": "a"}),
        "look": says(),
        "docs": writes({"docs/a.md": "docs"}),
    }
    world = World(plan, script, {"never": lambda files: "a.txt" not in files}).go().decide().go()
    assert (world.task("build/a").granted, world.task("docs").state) == (("docs/a.md",), "in_progress")
    assert world.resume(retry_blocked=True).task("build/a").state == "pending"


def test_a_repair_may_change_what_the_stages_tasks_were_granted():
    script = {
        "plan": plans(item("a", "a.txt")),
        "build/a": writes({"a.txt": "x", "further.txt": "half"}),
        "build/repair": writes({"further.txt": "whole"}) | says(files=[]),
    }
    commands = {"whole": lambda files: files.get("further.txt") == "whole"}
    world = World(plan_of(PLAN, replace(BUILD, gates=(check("whole"),))), script, commands).go()
    assert world.run.verified and world.categories("build/repair") == []


def test_naming_a_derived_file_is_no_false_claim():
    plan = plan_of(stage("a", retries=0), workspace=Workspace(derived={"index.txt": "make index"}))
    world = World(plan, {"a": writes({"a": "x"}) | says(files=["a", "index.txt"])}).go()
    assert world.status == "passed"


def test_a_writer_that_made_only_artifacts_has_done_something():
    plan = plan_of(stage("a", artifacts=["out.pdf"], retries=0))
    world = World(plan, {"a": {"artifacts": {"out.pdf": "x"}}}).go()
    assert (world.status, world.task("a").artifacts) == ("passed", ("out.pdf",))


def test_the_artifacts_of_a_stuck_task_are_handed_to_nobody():
    plan = plan_of(
        stage("each", "scout", for_each=["good", "bad"], artifacts=["*.md"], max_stuck=1),
        stage("use", "scout", needs=["each"]),
    )
    script = {
        "each/good": {"artifacts": {"good.md": "x"}},
        "each/bad": BLOCKED | {"artifacts": {"bad.md": "x"}},
        "use": says(),
    }
    (call,) = World(plan, script).go().calls("use")
    assert [pick.paths for pick in call.start.handed] == [("good.md",)]


def test_a_file_that_the_run_created_is_not_protected():
    plan = plan_of(stage("a"), stage("b", needs=["a"], gates=[check("ok", protect=("test_*",))], retries=0))
    script = {"a": writes({"test_new": "1"}), "b": writes({"test_new": "2"})}
    assert World(plan, script, {"ok": lambda files: True}).go().files == {"test_new": "2"}


def test_the_gate_of_a_skipped_stage_protects_nothing():
    skipped = stage("skipped", when="cycle > 1", gates=[check("ok", protect=("test_*",))])
    plan = plan_of(skipped, stage("a", retries=0))
    world = World(plan, {"a": writes({"test_old": "2"})}, files={"test_old": "1"}).go()
    assert world.files == {"test_old": "2"}
