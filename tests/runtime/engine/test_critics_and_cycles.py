import pytest
from msgspec.structs import replace
from world import BLOCKED, PLAN_AND_BUILD, World, check, item, plan_of, plans, says, stage, verdict, writes

from teamwright.compiler.plan import CriticGate, RunGate
from teamwright.runtime.model.jobs import Failure

PLAN, BUILD = PLAN_AND_BUILD
REVIEW = stage("review", "judge", needs=["build"], back_to=["plan"])
JUDGE = CriticGate(name="judge", role="judge")


def growing(job):
    return writes({"a": f"cycle {job.caller.cycle}"})


def test_a_failed_review_is_planned_again_with_its_findings_and_landed_work_is_kept():
    script = {
        "plan": [plans(item("a", "a")), plans(item("b", "b"))],
        "build/a": writes({"a": "x"}),
        "build/b": writes({"b": "x"}),
        "review": [verdict("fail", "it crashes"), verdict("pass")],
    }
    world = World(plan_of(PLAN, BUILD, REVIEW), script).go()
    assert (world.status, world.run.cycle, set(world.files)) == ("passed", 2, {"a", "b"})
    assert "it crashes" in world.calls("plan")[1].brief


def test_a_critic_is_not_asked_twice_about_one_tree():
    script = {
        "plan": plans(item("a", "a")),
        "build/a": [writes({"a": "x"}), says(status="unchanged")],
        "review": [verdict("fail"), verdict("pass")],
    }
    world = World(plan_of(PLAN, BUILD, REVIEW), script).go()
    assert world.status == "failed" and len(world.calls("review")) == 1


def test_a_critic_of_a_plan_is_asked_again_when_the_plan_changes():
    plan = plan_of(PLAN, replace(REVIEW, needs=("plan",)))
    script = {
        "plan": [plans(item("a", "a")), plans(item("b", "b"))],
        "review": [verdict("fail"), verdict("pass")],
    }
    assert World(plan, script).go().status == "passed"


@pytest.mark.parametrize(("edit", "categories"), [({"a": "mended"}, ["ownership"]), ({"scratch": "x"}, [])])
def test_a_pass_does_not_count_on_files_that_the_critic_altered(edit, categories):
    plan = plan_of(stage("build"), replace(REVIEW, back_to=()))
    script = {"build": writes({"a": "bug"}), "review": [verdict("pass") | {"write": edit}, verdict("pass")]}
    world = World(plan, script).go()
    assert world.categories("review") == categories and world.files == {"a": "bug"}


@pytest.mark.parametrize(("word", "attempts", "status"), [("fail", 2, "passed"), ("replan", 1, "failed")])
def test_a_critic_gate_sends_work_back_or_stops_it(word, attempts, status):
    script = {"coder:": [writes({"a": "1"}), writes({"a": "2"})], "judge:": [verdict(word), verdict("pass")]}
    world = World(plan_of(stage("a", gates=[JUDGE])), script).go()
    assert (world.task("a").attempts, world.status) == (attempts, status)


def test_a_critic_sees_only_work_that_passed_its_run_gates():
    script = {"coder:": [writes({"a": "bad"}), writes({"a": "good"})], "judge:": verdict("pass")}
    commands = {"good": lambda files: files["a"] == "good"}
    world = World(plan_of(stage("a", gates=[JUDGE, check("good")])), script, commands).go()
    (review,) = world.calls(role="judge")
    assert "good passed" in review.brief and len(world.checks()) == 2


def test_a_critic_without_a_verdict_is_asked_again_and_never_counts_as_a_pass():
    def by_lens(job):
        return {"failure": Failure("handoff", "prose")} if job.caller.lens == "tests" else verdict("pass")

    gate = replace(JUDGE, lenses=("logic", "tests"))
    world = World(plan_of(stage("a", gates=[gate])), {"coder:": writes({"a": "x"}), "judge:": by_lens}).go()
    assert world.categories("a") == ["critic"] and world.files is None
    assert [call.caller.lens for call in world.calls(role="judge")] == ["logic", "tests", "tests", "tests"]


def test_nothing_is_written_before_the_plan_is_accepted():
    script = {
        "coder:": [writes({"early": "x"}, summary="drop it"), says(summary="keep it"), writes({"a": "x"})],
        "judge:": [verdict("fail", "too rash"), verdict("pass")],
    }
    world = World(plan_of(stage("a", plan_first="judge")), script).go()
    assert world.files == {"a": "x"}
    assert [call.role.access for call in world.calls(role="coder")] == ["read", "read", "write"]
    assert (
        "too rash" in world.calls(role="coder")[1].brief and "keep it" in world.calls(role="coder")[2].brief
    )


@pytest.mark.parametrize(
    ("limits", "turn", "cycles", "limit"),
    [
        ({"max_cycles": 4}, growing, 4, "max_cycles"),
        ({"max_cycles": 9}, BLOCKED, 2, "stuck_threshold_cycles"),
        ({"max_cycles": 9, "stuck_threshold_cycles": 4}, BLOCKED, 4, "stuck_threshold_cycles"),
    ],
)
def test_a_hopeless_run_ends_and_names_the_limit(limits, turn, cycles, limit):
    script = {"plan": plans(item("a", "a")), "build/a": turn, "review": verdict("fail")}
    world = World(plan_of(PLAN, replace(BUILD, back_to=("plan",)), REVIEW), script, limits=limits).go()
    assert (world.status, world.run.cycle) == ("failed", cycles) and limit in world.run.reason


def test_the_final_checks_start_no_more_cycles_than_max_eval_rounds():
    plan = plan_of(stage("a"), gates=[check("never")], back_to=["a"])
    limits = {"max_cycles": 9, "max_eval_rounds": 1}
    world = World(plan, {"a": growing}, {"never": lambda files: False}, limits=limits).go()
    assert world.run.cycle == 2 and "it is red" in world.calls()[1].brief


def test_a_final_critic_is_asked_only_once_the_measurements_hold():
    plan = plan_of(stage("a"), gates=[replace(JUDGE, ask="Is it kind?"), check("second")], back_to=["a"])
    commands = {"second": lambda files: files["a"] == "cycle 2"}
    world = World(plan, {"a": growing, "judge:": verdict("pass")}, commands).go()
    (review,) = world.calls(role="judge")
    assert world.run.verified and review.caller.cycle == 2 and "Is it kind?" in review.brief


def test_no_cycle_repeats_a_once_stage_and_what_needs_it_still_waits_its_turn():
    plan = plan_of(
        stage("a"),
        stage("file", "scout", needs=["a"], once=True),
        stage("review", "judge", needs=["file"], back_to=["a"]),
    )
    world = World(plan, {"a": growing, "file": says(), "review": [verdict("fail"), verdict("pass")]}).go()
    assert [call.caller.task for call in world.calls()] == ["a", "file", "review", "a", "review"]


def test_a_brief_stays_within_the_context_limit():
    first = stage("look", "scout", for_each=list(range(50)))
    script = {"scout:": says(summary="long " * 2000), "a": writes({"a": "x"})}
    world = World(
        plan_of(first, stage("a", needs=["look"])), script, limits={"worker_context_limit": 2000}
    ).go()
    assert "long" in world.calls("a")[0].brief and len(world.calls("a")[0].brief) < 2000 * 4


def test_an_item_stays_checked_when_a_later_plan_reuses_its_id():
    gate = RunGate(name="there", command=("has", "{{ item.title }}"), per_item=True)
    script = {
        "plan": [plans(item("t1", "a", title="a")), plans(item("t1", "a", "b", title="b"))],
        "build/t1": [writes({"a": ""}), writes({"a": None, "b": ""})],
        "review": [verdict("fail", "b is missing"), verdict("pass")],
    }
    plan = plan_of(PLAN, replace(BUILD, gates=(gate,)), REVIEW)
    assert World(plan, script, {"has": lambda files, name: name in files}).go().status == "failed"


def test_a_gate_that_applied_in_an_earlier_cycle_holds_for_the_final_tree():
    gate = check("alone", when='"a" in diff.files')
    script = {
        "build": [writes({"a": ""}), writes({"b": ""})],
        "review": [verdict("fail", "b is missing"), verdict("pass")],
    }
    plan = plan_of(stage("build", gates=[gate]), replace(REVIEW, back_to=("build",)))
    assert World(plan, script, {"alone": lambda files: len(files) == 1}).go().status == "failed"


def test_the_next_plan_hears_the_questions_of_a_task_that_was_let_through():
    plan = plan_of(PLAN, replace(BUILD, max_stuck=1), gates=[check("never")], back_to=["plan"])
    script = {"plan": plans(item("a", "a")), "build/a": BLOCKED}
    world = World(plan, script, {"never": lambda files: False}).go()
    assert "Which schema?" in world.calls("plan")[1].brief


def test_a_critic_gate_is_told_what_the_worker_built_on():
    plan = plan_of(stage("look", "scout"), stage("fix", needs=["look"], gates=[JUDGE]))
    script = {"look": says(findings=["off by one"]), "coder:": writes({"a": ""}), "judge:": verdict("pass")}
    assert "off by one" in World(plan, script).go().calls(role="judge")[0].brief


def test_a_reader_goes_on_from_its_answer_with_all_that_the_critic_holds_against_it():
    refusal = says(verdict="fail", findings=3, issues=["no source"], notes=["a typo"])
    script = {"scout:": says(findings=["the cache is stale"]), "judge:": [refusal, verdict("pass")]}
    brief = World(plan_of(stage("look", "scout", gates=[JUDGE])), script).go().calls(role="scout")[1].brief
    assert "the cache is stale" in brief and "no source" in brief and "a typo" not in brief


def test_a_worker_reads_a_critics_question_as_it_will_be_asked():
    each = stage("each", for_each=["cart"], gates=[replace(JUDGE, ask="Is {{ item }} safe?")])
    assert "Is cart safe?" in World(plan_of(each), {}).calls()[0].brief


def test_the_items_of_a_review_can_name_critics():
    each = stage("each", "scout", for_each=[{"id": "a", "role": "judge"}])
    assert World(plan_of(each), {"judge:": verdict("pass")}).go().status == "passed"
