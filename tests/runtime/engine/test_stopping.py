"""Pausing, cancelling, outages and budgets, and what a resume then does."""

from msgspec.structs import replace
from world import BLOCKED, World, check, plan_of, says, stage, verdict, writes

from teamwright.compiler.plan import ApprovalGate, CriticGate
from teamwright.runtime.model.events import CancelAsked, PauseAsked, Resumed
from teamwright.runtime.model.jobs import Outage, PublishJob, Usage, WaitJob

SHIP = ApprovalGate(name="ship", question="Ship it?")
LIMITED = {"outage": Outage(kind="rate_limit", detail="429")}
CHANGE = {"a": writes({"a": "x"})}


def test_a_pause_lets_the_critic_judge_work_in_progress():
    plan = plan_of(stage("a", gates=[CriticGate(name="judge", role="judge")]), stage("b", needs=["a"]))
    world = World(plan, {"judge:": verdict("pass"), "coder:": writes({"a": "x"})}).tell(PauseAsked()).go()
    assert (world.status, world.files) == ("paused", {"a": "x"})


def test_a_run_that_waits_at_a_terminal_can_be_paused():
    world = World(plan_of(stage("a", gates=[SHIP])), CHANGE, attended=True).go()
    assert world.tell(PauseAsked()).status == "paused"


def test_a_pause_does_not_wait_out_a_rate_limit():
    world = World(plan_of(stage("a")), {"a": LIMITED})
    world.until(WaitJob)
    assert world.tell(PauseAsked()).status == "paused"


def test_a_cancel_lets_the_branch_be_written_first():
    world = World(plan_of(stage("a"), stage("b", needs=["a"])), CHANGE)
    publishing = world.until(PublishJob)
    assert world.tell(CancelAsked()).status == "running" and list(world.pending) == [publishing.id]
    assert (world.go().status, world.files) == ("cancelled", {"a": "x"})


def test_cancelling_a_killed_run_puts_what_had_landed_on_the_branch():
    world = World(plan_of(stage("a"), stage("b", needs=["a"])), CHANGE)
    world.until(PublishJob)
    world.journal.append((world.now, CancelAsked()))
    assert (world.resume().go().status, world.files) == ("cancelled", {"a": "x"})


def test_a_resumed_question_gets_the_whole_approval_timeout():
    plan = plan_of(stage("a", gates=[SHIP]))
    world = World(plan, CHANGE, attended=True, limits={"approval_timeout": 60}).go()
    assert round(world.resume().until(WaitJob).seconds) == 60


def test_a_job_that_went_on_at_a_worker_is_not_started_again():
    world = World(plan_of(stage("a")), CHANGE)
    (job,) = world.calls()
    world.reopen(world.journal)
    world.tell(Resumed(world.run.settings, reattached=(job.id,)))
    world.pending[job.id] = job
    assert (world.go().status, len(world.calls())) == ("passed", 1)


def test_a_once_job_that_no_worker_had_begun_is_started_again():
    world = World(plan_of(stage("a", once=True)), CHANGE)
    (job,) = world.calls()
    world.reopen(world.journal)
    assert world.tell(Resumed(world.run.settings, unstarted=(job.id,))).go().status == "passed"


def test_a_once_stage_that_had_acted_before_an_outage_is_not_called_again():
    turns = [{"outage": Outage(kind="rate_limit", detail="429", acted=True)}, says()]
    world = World(plan_of(stage("a", "scout", once=True)), {"a": turns}).go()
    assert (world.status, len(world.calls())) == ("failed", 1)


def test_a_once_stage_that_fails_starts_no_cycle():
    plan = plan_of(stage("a"), stage("file", "scout", needs=["a"], once=True, back_to=["a"]))
    world = World(plan, CHANGE | {"file": BLOCKED}).go()
    assert (world.status, world.run.cycle) == ("failed", 1)


def test_resuming_a_failed_run_repeats_its_red_final_checks():
    machine = {"has_tool": False}
    plan = plan_of(stage("a"), gates=[check("tool")])
    world = World(plan, CHANGE, {"tool": lambda files: machine["has_tool"]}).go()
    assert world.status == "failed"
    machine["has_tool"] = True
    assert world.resume().go().run.verified and len(world.calls()) == 1


def with_one_item_let_through(later):
    each = stage("each", for_each=["a", "b"], owns=["{{ item }}"], max_stuck=1)
    script = {"each/a": writes({"a": ""}), "each/b": [BLOCKED, writes({"b": ""})], "later": says()}
    return World(plan_of(each, later), script).go()


def test_retry_blocked_leaves_the_result_of_a_later_once_stage_standing():
    world = with_one_item_let_through(stage("later", "scout", needs=["each"], once=True))
    assert world.resume(retry_blocked=True).task("later").state == "done"
    assert set(world.go().files) == {"a", "b"} and len(world.calls("later")) == 1


def test_retry_blocked_does_not_undo_later_stages_of_a_run_that_has_not_ended():
    world = with_one_item_let_through(stage("later", "scout", needs=["each"], gates=[SHIP]))
    assert world.resume(retry_blocked=True).go().decide().go().status == "passed"
    assert (len(world.calls("each/b")), len(world.calls("later"))) == (1, 1)


def test_retry_blocked_checks_a_stage_again_that_failed_with_no_stuck_task():
    machine = {"has_tool": False}
    each = stage("each", "scout", for_each=["a"], gates=[check("tool")])
    world = World(plan_of(each), {"*": says()}, {"tool": lambda files: machine["has_tool"]}).go()
    assert (world.status, world.task("each/a").state) == ("failed", "done")
    machine["has_tool"] = True
    assert world.resume(retry_blocked=True).go().status == "passed"


def test_many_agents_that_meet_one_rate_limit_do_not_pause_the_run():
    plan = plan_of(stage("each", "scout", for_each=list(range(20))))
    assert World(plan, {"*": [LIMITED, says()]}, workers=20).go().status == "passed"


def test_an_agent_is_told_how_many_tokens_are_left():
    plan = plan_of(stage("a", "scout"), stage("b", "scout", needs=["a"]))
    turn = {"usage": Usage(input_tokens=70, output_tokens=30)}
    world = World(plan, {"*": turn}, limits={"max_tokens": 1000}).go()
    assert [call.budget.tokens for call in world.calls()] == [1000, 900]


def test_only_the_time_budget_holds_back_a_command():
    plan = plan_of(stage("a", "scout"), stage("b", run="true", needs=["a"]))
    assert World(plan, {"*": says()}, limits={"max_agent_calls": 1}).go().status == "passed"
    assert World(plan, {"*": says()}, limits={"max_duration": 0.005}).go().status == "paused"


def test_a_stages_timeout_goes_before_its_roles():
    plan = plan_of(stage("a", timeout=5))
    plan = replace(plan, roles=plan.roles | {"coder": replace(plan.roles["coder"], timeout=50)})
    assert World(plan).calls()[0].timeout == 5
