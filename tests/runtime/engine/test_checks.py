"""What a `run` gate accepts, and what `verified` rests on."""

import pytest
from msgspec.structs import replace
from world import BLOCKED, PLAN_AND_BUILD, World, check, item, plan_of, plans, says, stage, writes

from teamwright.compiler.plan import RequireGate, RunGate
from teamwright.runtime.model.events import JobFinished
from teamwright.runtime.model.jobs import Checked, CheckJob, Merged, MergeJob, pack_tests

PLAN, BUILD = PLAN_AND_BUILD
SUITE = check("suite", junit="report.xml")
CHANGE = {"a": writes({"a": "x"})}


def suite(files):
    """Each file `FILE::NAME` is a test whose text is its state."""
    return {path: state for path, state in files.items() if "::" in path}


def crashing_suite(files):
    """With the file `crash`, the command also fails for a reason that is in no test's result."""
    if "crash" in files:
        return Checked(passed=False, report=pack_tests(suite(files)), unexplained=True)
    return suite(files)


def one_item(turn, files, command=suite):
    plan = plan_of(PLAN, replace(BUILD, gates=(SUITE,), retries=0))
    script = {"plan": plans(item("a", "**")), "build/a": turn, "build/repair": BLOCKED}
    return World(plan, script, {"suite": command}, files).go()


def test_a_run_with_nothing_measured_passes_but_is_not_verified():
    world = World(plan_of(stage("a")), CHANGE).go()
    assert (world.status, world.run.verified) == ("passed", False)


@pytest.mark.parametrize("tests", [{}, {"t::a": "skipped"}])
def test_a_suite_in_which_no_test_ran_is_red(tests):
    world = World(plan_of(stage("a", gates=[SUITE], retries=0)), CHANGE, {"suite": lambda files: tests}).go()
    assert "no report with a test that ran" in world.task("a").failures[0].detail


def test_a_found_command_that_runs_no_test_neither_fails_nor_verifies():
    world = World(plan_of(stage("a"), gates=[RunGate(name="tests", find="tests")]), CHANGE)
    job = world.until(CheckJob)
    world.pending.pop(job.id)
    world.tell(JobFinished(job.id, Checked(passed=True, report=pack_tests({})))).go()
    assert (world.status, world.run.verified) == ("passed", False)


def test_a_command_that_fails_is_red_though_every_test_in_its_report_passed():
    failing = Checked(passed=False, report=pack_tests({"t::a": "passed"}))
    plan = plan_of(stage("a", gates=[SUITE], retries=0))
    assert World(plan, CHANGE, {"suite": lambda files: failing}).go().status == "failed"


def test_known_failures_do_not_excuse_a_crash():
    plan = plan_of(stage("a", gates=[replace(SUITE, known_failures="base")], retries=0))
    world = World(plan, {"a": writes({"crash": ""})}, {"suite": crashing_suite}, {"t::old": "failed"}).go()
    assert (world.status, world.files) == ("failed", None)


@pytest.mark.parametrize("change", [{"t::good": None}, {"crash": ""}], ids=["drop a test", "crash"])
def test_an_item_may_not_make_a_red_suite_worse(change):
    world = one_item(writes(change), {"t::good": "passed", "t::bad": "failed"}, crashing_suite)
    assert (world.categories("build/a"), world.files) == (["gate"], None)


def test_an_item_may_not_add_a_failing_test_to_a_green_suite():
    world = one_item(writes({"t::new": "failed"}), {"t::good": "passed"})
    assert (world.categories("build/a"), world.files) == (["gate"], None)


def test_a_stage_whose_repair_is_stuck_fails_whatever_max_stuck_allows():
    each = stage("each", for_each=["a"], gates=[check("red")], max_stuck=1)
    script = {"each/a": writes({"a": ""}), "each/repair": BLOCKED, "later": says()}
    world = World(
        plan_of(each, stage("later", "scout", needs=["each"])), script, {"red": lambda files: False}
    )
    assert world.go().status == "failed" and world.calls("later") == []


def test_a_repair_is_not_held_to_the_gates_of_single_items():
    own = RequireGate(name="own", expression='item == "a"', per_item=True)
    each = stage("each", for_each=["a"], gates=[own, check("mended")])
    script = {"each/a": writes({"a": ""}), "each/repair": writes({"mended": ""})}
    assert World(plan_of(each), script, {"mended": lambda files: "mended" in files}).go().run.verified


def test_a_once_stage_gets_no_repair():
    each = stage("each", for_each=["a"], gates=[check("red")], once=True)
    world = World(plan_of(each), {"*": writes({"a": ""})}, {"red": lambda files: False}).go()
    assert (world.status, len(world.calls())) == ("failed", 1)


def test_no_repair_is_made_for_a_gate_that_another_stage_has_turned_green():
    each = stage("each", for_each=["a", "b"], owns=["{{ item }}"], gates=[check("mended")])
    script = {
        "each/a": writes({"a": ""}),
        "each/b": says(status="unchanged"),
        "other": writes({"mended": ""}),
    }
    plan = plan_of(each, stage("other", owns=["mended"]))
    world = World(plan, script, {"mended": lambda files: "mended" in files})
    world.go(holding=["each/b", "other"]).go(holding=["each/b"]).go()
    assert world.run.verified and world.calls("each/repair") == []


def test_an_item_may_retire_a_test_and_it_stays_retired():
    script = {"plan": plans(item("a", "t::old", retires=["old"])), "build/a": writes({"t::old": None})}
    files = {"t::old": "passed", "t::fine": "passed"}
    world = World(plan_of(PLAN, replace(BUILD, gates=(SUITE,))), script, {"suite": suite}, files).go()
    assert world.run.verified and world.run.final_gates[0].retired == ("t::old",)


def test_a_fix_without_its_regression_test_is_refused():
    plan = plan_of(stage("a", gates=[check("ok", must_fail_before=("test_*",))], retries=0))
    world = World(plan, CHANGE, {"ok": lambda files: True}).go()
    assert "wants a test that fails without the fix" in world.task("a").failures[0].detail


def test_a_retry_runs_a_red_gate_again_even_on_the_same_tree():
    results = iter([False, True])
    plan = plan_of(stage("a", gates=[check("flaky")], retries=1))
    assert World(plan, CHANGE, {"flaky": lambda files: next(results)}).go().run.verified


def test_a_retry_makes_a_derived_file_again():
    world = World(plan_of(stage("a", retries=1)), CHANGE)
    job = world.until(MergeJob)
    world.pending.pop(job.id)
    world.tell(JobFinished(job.id, Merged(problem="The generator is down."))).go()
    assert (world.status, world.categories("a")) == ("passed", ["gate"])


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        (RequireGate(name="late", expression="cycle > 1"), "failed"),
        (RequireGate(name="late", expression="cycle > 1", when="cycle > 1"), "passed"),
        (RunGate(name="broken", command=("run", "{{ a.missing.deeper }}")), "failed"),
    ],
    ids=["false", "does not apply", "has no value"],
)
def test_a_final_gate_that_applies_has_to_hold(gate, status):
    assert World(plan_of(stage("a"), gates=[gate]), CHANGE).go().status == status
