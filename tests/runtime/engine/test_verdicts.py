"""What counts as a critic's pass or a person's yes."""

import pytest
from msgspec.structs import replace
from world import BLOCKED, World, check, plan_of, says, stage, verdict, writes

from teamwright.compiler.plan import ApprovalGate, CriticGate
from teamwright.runtime.model.jobs import Failure

JUDGE = CriticGate(name="judge", role="judge")
SHIP = ApprovalGate(name="ship", question="Ship it?")
CRASH = {"failure": Failure("executor", "crash")}
AS_GATE = plan_of(stage("a", gates=[JUDGE]))
AS_STAGE = plan_of(stage("a"), stage("review", "judge", needs=["a"]))
as_gate_and_as_stage = pytest.mark.parametrize("plan", [AS_GATE, AS_STAGE], ids=["gate", "stage"])


def judged(plan, *verdicts):
    return World(plan, {"coder:": writes({"a": "x"}), "judge:": list(verdicts)}).go()


@as_gate_and_as_stage
@pytest.mark.parametrize("word", ["replan", "maybe"])
def test_only_pass_is_a_pass(plan, word):
    assert judged(plan, verdict(word)).status == "failed"


@as_gate_and_as_stage
def test_a_critic_that_always_edits_the_code_passes_nothing(plan):
    assert judged(plan, verdict("pass") | {"write": {"a": "improved"}}).status == "failed"


@as_gate_and_as_stage
@pytest.mark.parametrize("trouble", [CRASH, BLOCKED], ids=["crash", "blocked"])
def test_retry_blocked_asks_a_critic_that_gave_no_verdict_again(plan, trouble):
    world = judged(plan, trouble)
    assert world.status == "failed"
    world.script["judge:"] = verdict("pass")
    world.script["coder:"] = says(files=[])
    assert world.resume(retry_blocked=True).go().status == "passed"


def test_a_blocked_critic_is_not_asked_again():
    assert len(judged(AS_GATE, BLOCKED).calls(role="judge")) == 1


def test_a_role_that_writes_only_reads_when_it_is_the_critic():
    plan = plan_of(stage("a", "scout", gates=[replace(JUDGE, role="coder")]))
    world = World(plan, {"scout:": says(), "coder:": verdict("pass")}).go()
    assert [call.role.access for call in world.calls(role="coder")] == ["read"]


def test_a_readers_new_answer_gets_a_new_verdict():
    script = {
        "scout:": [says(summary="a guess"), says(summary="a proof")],
        "judge:": [verdict("fail"), verdict("pass")],
    }
    assert World(plan_of(stage("look", "scout", gates=[JUDGE])), script).go().status == "passed"


def test_a_person_is_not_asked_about_work_that_the_critic_refuses():
    world = judged(plan_of(stage("a", gates=[SHIP, JUDGE])), verdict("replan"))
    assert (world.status, world.run.asked_questions) == ("failed", {})


def test_a_no_to_one_final_tree_does_not_stand_for_the_next():
    plan = plan_of(stage("a"), gates=[SHIP], back_to=["a"])
    world = World(plan, {"a": lambda job: writes({"a": str(job.caller.cycle)})}).go()
    assert world.decide(False, reason="again").go().status == "waiting"
    assert (world.decide().go().status, world.files) == ("passed", {"a": "2"})


def test_a_rejection_gets_another_attempt_even_with_no_retries():
    plan = plan_of(stage("a", gates=[SHIP], retries=0))
    world = World(plan, {"a": [writes({"a": "1"}), writes({"a": "2"})]}).go()
    assert world.decide(False, reason="again").go().decide().go().files == {"a": "2"}


def test_a_command_that_a_person_rejects_is_not_run_again():
    world = World(plan_of(stage("a", run="deploy", gates=[SHIP])), {"a": says()}).go()
    assert (world.decide(False, reason="no").go().status, world.task("a").attempts) == ("failed", 1)


def test_a_once_stage_that_a_person_rejects_is_not_put_to_them_again():
    world = World(plan_of(stage("a", "scout", once=True, gates=[SHIP])), {"a": says()}).go()
    assert (world.decide(False, reason="no").go().status, len(world.calls())) == ("failed", 1)


def test_a_task_that_changes_nothing_still_has_to_pass_its_run_gates():
    plan = plan_of(stage("a", gates=[check("fixed")]))
    script = {"a": [says(status="unchanged"), writes({"fix": ""})]}
    world = World(plan, script, {"fixed": lambda files: "fix" in files}).go()
    assert world.run.verified and world.categories("a") == ["gate"]
