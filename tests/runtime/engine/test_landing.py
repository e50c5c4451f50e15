import pytest
from msgspec.structs import replace
from world import PLAN_AND_BUILD, World, check, item, plan_of, plans, says, stage, writes

from teamwright.compiler.plan import RunGate
from teamwright.runtime.model.events import JobFinished
from teamwright.runtime.model.jobs import Published, PublishJob

PLAN, BUILD = PLAN_AND_BUILD
SUITE = check("suite", junit="report.xml")


def suite(files):
    """Each file `FILE::NAME` is a test whose text is its state."""
    return {path: state for path, state in files.items() if "::" in path}


def each_writes(job):
    return writes({job.caller.item: "x"})


def test_changes_that_pass_alone_and_fail_together_do_not_both_land():
    plan = plan_of(*(stage(id, owns=[id], gates=[check("apart")], retries=0) for id in "ab"))
    script = {id: writes({id: "x"}) for id in "ab"}
    world = World(plan, script, {"apart": lambda files: len(files) < 2}).go()
    assert world.status == "failed" and world.files == {"a": "x"} and world.categories("b") == ["gate"]
    assert [(gate.passed, gate.tree) for gate in world.task("b").gates] == [(False, '{"a":"x","b":"x"}')]


def test_changes_that_wait_together_share_one_check():
    plan = plan_of(stage("each", for_each=list("abcdefghijkl"), owns=["{{ item }}"], gates=[check("ok")]))
    world = World(plan, {"*": each_writes}, {"ok": lambda files: True}, workers=12).go()
    assert world.run.verified and len(world.files) == 12 and len(world.checks()) == 2


def test_a_failing_batch_is_split_until_only_the_culprit_is_refused():
    each = stage("each", for_each=list("abcdefgh"), owns=["{{ item }}"], gates=[check("no-f")], retries=0)
    world = World(plan_of(each), {"*": each_writes}, {"no-f": lambda files: "f" not in files}, workers=8).go()
    assert set(world.files) == set("abcdegh") and world.task("each/f").state == "stuck"


@pytest.mark.parametrize(("bad", "most"), [("b", 9), ("bcdefghijklmnopq", 36)])
def test_finding_culprits_takes_few_checks(bad, most):
    names = "abcdefghijklmnopq"
    each = stage("each", for_each=list(names), owns=["{{ item }}"], gates=[check("ok")], retries=0)
    commands = {"ok": lambda files: set(bad).isdisjoint(files)}
    world = World(plan_of(each), {"*": each_writes}, commands, workers=len(names)).go()
    assert set(world.files) == set(names) - set(bad) and len(world.checks()) <= most


def test_a_gate_that_a_later_stage_breaks_fails_the_run():
    plan = plan_of(stage("a", gates=[check("good")]), stage("b", needs=["a"]))
    script = {"a": writes({"f": "good"}), "b": writes({"f": "bad"})}
    world = World(plan, script, {"good": lambda files: files["f"] == "good"}).go()
    assert (world.status, world.run.verified) == ("failed", False)


def test_a_gate_that_finds_no_command_never_verifies():
    plan = plan_of(stage("a"), gates=[RunGate(name="tests", find="tests"), check("ok")])
    world = World(plan, {"a": writes({"a": "x"})}, {"ok": lambda files: True}).go()
    assert (world.status, world.run.verified) == ("passed", False)
    assert [gate.passed for gate in world.run.final_gates] == [None, True]


@pytest.mark.parametrize(("second", "repaired"), [("passed", False), ("failed", True)])
def test_a_red_suite_may_take_every_task_and_then_a_repair(second, repaired):
    script = {
        "plan": plans(item("a", "t::a"), item("b", "t::b", "note", needs=["a"])),
        "build/a": writes({"t::a": "passed"}),
        "build/b": writes({"t::b": second, "note": "x"}) | says(files=[]),
        "build/repair": writes({"t::b": "passed"}),
    }
    files = {"t::a": "failed", "t::b": "failed"}
    world = World(plan_of(PLAN, replace(BUILD, gates=(SUITE,))), script, {"suite": suite}, files).go()
    assert world.run.verified and bool(world.calls("build/repair")) is repaired
    assert world.run.red_at_base["suite"].tests == ("t::a", "t::b")


def test_an_item_may_not_break_a_test_even_in_a_red_suite():
    script = {"plan": plans(item("a", "t::*")), "build/a": writes({"t::good": "failed"})}
    files = {"t::good": "passed", "t::bad": "failed"}
    world = World(plan_of(PLAN, replace(BUILD, gates=(SUITE,))), script, {"suite": suite}, files).go()
    assert world.categories("build/a") == ["gate"] * 3


BASE = {"old::add": "passed", "old::sub[1]": "passed", "old::sub[2]": "passed", "other::add": "passed"}


@pytest.mark.parametrize(
    ("change", "retires", "status"),
    [
        ({"old::add": None}, [], "failed"),
        ({"old::add": "skipped"}, [], "failed"),
        ({"old::sub[2]": "skipped"}, [], "failed"),
        ({"old::add": None, "new::renamed": "passed"}, [], "failed"),
        ({"old::add": None, "other::add": None, "new::add": "passed"}, [], "failed"),
        ({"old::add": None, "new::add": "passed"}, [], "passed"),
        ({"old::sub[2]": None, "old::sub[3]": "passed"}, [], "passed"),
        ({"old::add": None}, ["old.py::add"], "passed"),
        ({"old::add": None}, ["*add"], "passed"),
        ({"old::add": None}, ["dd"], "failed"),
        ({"old::sub[1]": None, "old::sub[2]": None}, ["sub"], "passed"),
    ],
)
def test_a_test_may_move_or_be_retired_but_not_vanish(change, retires, status):
    plan = plan_of(stage("a", gates=[SUITE], retries=0, retires=retires))
    assert World(plan, {"a": writes(change)}, {"suite": suite}, BASE).go().status == status


def test_a_file_of_tests_that_could_not_load_is_not_missed_once_mended():
    mended = writes({"::t": None, "t::a": "passed"})
    world = World(plan_of(stage("a", gates=[SUITE])), {"a": mended}, {"suite": suite}, {"::t": "broken"})
    assert world.go().run.verified


@pytest.mark.parametrize(
    ("known", "change", "status"),
    [
        ((), {"code": "x"}, "failed"),
        ("base", {"code": "x"}, "passed"),
        (("t::old",), {"code": "x"}, "passed"),
        ("base", {"t::new": "failed"}, "failed"),
    ],
)
def test_a_known_failure_hides_no_new_one(known, change, status):
    plan = plan_of(stage("a", gates=[replace(SUITE, known_failures=known)], retries=0))
    files = {"t::old": "failed", "t::fine": "passed"}
    assert World(plan, {"a": writes(change)}, {"suite": suite}, files).go().status == status


@pytest.mark.parametrize(("test", "status"), [("needs the fix", "passed"), ("vacuous", "failed")])
def test_a_regression_test_must_fail_without_the_fix(test, status):
    def tests(files):
        fails = files.get("test_bug") == "needs the fix" and "fix" not in files
        return {"t::old": "failed", "t::fine": "passed", "t::bug": "failed" if fails else "passed"}

    gate = replace(SUITE, must_fail_before=("test_*",), known_failures="base")
    world = World(
        plan_of(stage("a", gates=[gate], retries=0)),
        {"a": writes({"fix": "", "test_bug": test})},
        {"suite": tests},
    )
    assert world.go().status == status


def test_a_migration_checks_each_item_and_tolerates_a_few():
    gate = RunGate(name="new", command=("has", "{{ item }}"), per_item=True)
    each = stage("each", for_each=list("abc"), owns=["{{ item }}"], gates=[gate], retries=0, max_stuck=1)
    world = World(plan_of(each), {"*": each_writes}, {"has": lambda files, name: name != "b"}).go()
    assert world.run.verified and set(world.files) == {"a", "c"} and len(world.run.final_gates) == 2


def test_a_run_whose_branch_cannot_be_written_is_not_called_passed():
    world = World(plan_of(stage("a")), {"a": writes({"a": "x"})})
    while not isinstance(job := next(iter(world.pending.values())), PublishJob):
        world.finish(job)
    world.tell(JobFinished(job.id, Published(problem="It is checked out.")))
    assert (world.status, world.run.reason) == ("paused", "It is checked out.")
    assert world.resume().go().status == "passed" and world.files == {"a": "x"}


@pytest.mark.parametrize(("state", "status"), [("failed", "passed"), ("broken", "failed")])
def test_every_test_may_be_a_known_failure_unless_none_can_be_loaded(state, status):
    plan, script = plan_of(stage("a", gates=[SUITE], retries=0)), {"a": writes({"a": ""})}
    world = World(plan, script, {"suite": suite}, {"t::old": state}, known_failures=True)
    assert world.go().status == status


def test_a_gate_without_a_report_says_why_its_failure_is_not_known():
    plan, script = plan_of(stage("a", gates=[check("red")], retries=0)), {"a": writes({"a": ""})}
    world = World(plan, script, {"red": lambda files: False}, known_failures=True).go()
    assert "no `junit` report" in world.task("a").failures[0].detail


def test_one_red_item_in_a_large_batch_stops_no_other():
    gate = RunGate(name="fine", command=("fine", "{{ item }}"), per_item=True)
    each = stage("each", for_each=list("abcdefgh"), owns=["{{ item }}"], gates=[gate], max_stuck=1, retries=0)
    world = World(plan_of(each), {"*": each_writes}, {"fine": lambda files, name: name != "f"}, workers=8)
    assert (world.go().status, "".join(sorted(world.files))) == ("passed", "abcdegh")


def test_a_repair_is_made_by_a_role_that_writes():
    each = stage("each", "scout", for_each=[item("a", "a", role="coder")], gates=[check("mended")])
    script = {"each/a": writes({"a": "half"}), "coder:each/repair": writes({"a": "whole"})}
    world = World(plan_of(each), script, {"mended": lambda files: files.get("a") == "whole"})
    assert world.go().status == "passed"


def test_a_final_gate_can_protect_what_a_stage_names():
    gate = check("fine", protect=("{{ find.summary }}",))
    plan = plan_of(stage("find", "scout"), stage("fix", needs=["find"], retries=0), gates=[gate])
    script = {"find": says(summary="spec.txt"), "fix": writes({"spec.txt": "loosened"})}
    world = World(plan, script, {"fine": lambda files: True}, {"spec.txt": "strict"}).go()
    assert (world.categories("find"), world.categories("fix")) == ([], ["gate"])


@pytest.mark.parametrize(
    ("retired", "status"),
    [("tests/test_old.py", "passed"), ("tests/", "passed"), ("test_old", "failed"), ("old.py", "failed")],
)
def test_a_path_retires_the_tests_in_it(retired, status):
    plan = plan_of(stage("a", gates=[SUITE], retires=[retired], retries=0))
    files = {"tests/test_old.py::test_sum": "passed", "t::fine": "passed"}
    script = {"a": writes({"tests/test_old.py::test_sum": None})}
    assert World(plan, script, {"suite": suite}, files).go().status == status


def test_an_item_may_be_called_repair():
    each = stage("each", for_each=["repair"], gates=[check("mended")])
    script = {"each/repair": writes({"a": "x"}), "each/repair-gates": writes({"mended": "x"})}
    assert World(plan_of(each), script, {"mended": lambda files: "mended" in files}).go().run.verified
