import pytest
from msgspec.structs import replace
from world import BLOCKED, PLAN_AND_BUILD, World, check, item, plan_of, plans, says, stage, verdict, writes

from teamwright.compiler.plan import ApprovalGate
from teamwright.runtime.model.events import CancelAsked, PauseAsked, Resumed, Said
from teamwright.runtime.model.jobs import Usage

SHIP = ApprovalGate(name="ship", question="Ship it?")
PLANNED = {
    "plan": [plans(item("a", "a")), plans(item("b", "b"))],
    "*": lambda job: writes({job.caller.item["id"]: ""}),
}


def planning(**settings):
    return World(plan_of(*PLAN_AND_BUILD), PLANNED, autonomy="approve", **settings).go()


def each(names, **keys):
    return stage("each", for_each=list(names), owns=["{{ item }}"], **keys)


def test_a_plan_is_proposed_until_it_is_approved():
    world = planning()
    assert (world.status, world.task("build/a").state) == ("waiting", "proposed")
    assert world.resume().go().status == "waiting"
    assert world.decide().go().files == {"a": ""} and len(world.calls("plan")) == 1


def test_rejections_go_back_with_their_reason_and_spend_no_retry():
    world = planning()
    for _ in range(5):
        assert world.decide(False, reason="leave it alone").go().status == "waiting"
    assert "leave it alone" in world.calls("plan")[1].brief
    assert world.decide().go().files == {"b": ""}


def test_an_edited_plan_is_followed():
    edited = {"status": "done", "summary": "mine", "tasks": [item("c", "c")]}
    assert planning().decide(edited=edited).go().files == {"c": ""}


def test_an_attended_run_waits_for_its_answer_but_not_past_the_timeout():
    assert planning(attended=True).status == "running"
    world = planning(attended=True, limits={"approval_timeout": 60})
    assert world.status == "waiting" and world.now >= 60


def test_a_task_that_waits_for_a_person_holds_no_worker_and_is_checked_again_on_the_new_tip():
    plan = plan_of(stage("a", owns=["a"], gates=[SHIP, check("apart")], retries=0), stage("b", owns=["b"]))
    script = {id: writes({id: "x"}) for id in "ab"}
    world = World(plan, script, {"apart": lambda files: len(files) < 2}, workers=1).go()
    assert (world.status, world.files) == ("waiting", {"b": "x"})
    assert world.decide().go().categories("a") == ["gate"]


def test_an_old_yes_does_not_cover_new_work():
    plan = plan_of(stage("a", owns=["a"], gates=[SHIP, check("fits")]), stage("b", owns=["b"]))
    script = {"a": [writes({"a": "1"}), writes({"a": "2"})], "b": writes({"b": "x"})}
    world = World(plan, script, {"fits": lambda files: "b" not in files or files["a"] == "2"}, workers=1).go()
    assert world.decide().go().status == "waiting" and world.task("a").attempts == 2


@pytest.mark.parametrize(
    ("limits", "calls"),
    [
        ({"max_agent_calls": 2}, 2),
        ({"max_tokens": 250}, 3),
        ({"max_cost_usd": 1}, 2),
        ({"max_duration": 0.005}, 1),
    ],
)
def test_a_spent_budget_lets_work_land_and_pauses(limits, calls):
    usage = {"usage": Usage(input_tokens=80, output_tokens=20, cost_usd=0.5)}
    world = World(
        plan_of(each("abcde")),
        {"*": lambda job: writes({job.caller.item: ""}) | usage},
        workers=1,
        limits=limits,
    )
    assert world.go().status == "paused" and len(world.calls()) == len(world.files) == calls
    assert next(iter(limits)) in world.run.reason
    assert world.resume(**dict.fromkeys(limits, 9999)).go().status == "passed"
    assert world.run.usage == Usage(input_tokens=400, output_tokens=100, cost_usd=2.5)


def test_a_cost_that_is_partly_unknown_is_unknown():
    script = {
        "each/a": says(status="unchanged") | {"usage": Usage(cost_usd=1)},
        "*": says(status="unchanged"),
    }
    assert World(plan_of(each("ab")), script).go().run.usage.cost_usd is None


def test_pause_starts_no_more_and_a_message_reaches_later_briefs():
    world = World(plan_of(each("ab")), {"*": lambda job: writes({job.caller.item: ""})}, workers=1)
    assert world.tell(PauseAsked(), Said("use tabs")).go().status == "paused" and world.files == {"a": ""}
    assert "use tabs" in world.resume().go().calls("each/b")[0].brief


def test_cancel_ends_the_jobs_and_keeps_what_landed():
    world = World(plan_of(each("ab")), {"*": lambda job: writes({job.caller.item: ""})}).go(
        holding=["each/b"]
    )
    assert world.tell(CancelAsked()).status == "cancelled" and not world.pending
    assert world.task("each/b").state == "cancelled" and world.files == {"a": ""}


def test_retry_blocked_numbers_attempts_on_and_repeats_nothing_else():
    plan = plan_of(stage("a", owns=["a"]), stage("b", owns=["b"]), stage("c", "scout", needs=["a", "b"]))
    world = World(plan, {"a": writes({"a": ""}), "b": [BLOCKED, writes({"b": ""})], "c": says()}).go()
    assert world.resume().go().status == "failed"
    assert world.resume(retry_blocked=True).go().status == "passed"
    assert [(call.caller.task, call.caller.attempt) for call in world.calls()] == [
        ("a", 1),
        ("b", 1),
        ("b", 2),
        ("c", 1),
    ]


def test_work_that_was_revived_after_the_review_is_reviewed_too():
    plan = plan_of(each("ab", max_stuck=1), stage("review", "judge", needs=["each"]))
    script = {"each/a": writes({"a": ""}), "each/b": [BLOCKED, writes({"b": ""})], "review": verdict("pass")}
    world = World(plan, script).go()
    assert world.status == "passed"
    assert world.resume(retry_blocked=True).go().status == "passed" and len(world.calls("review")) == 2


def test_an_interrupted_once_stage_is_stuck_until_a_person_says_otherwise():
    world = World(plan_of(stage("file", "scout", once=True, back_to=["file"])), {"file": says()})
    assert world.resume().go().task("file").state == "stuck" and len(world.calls()) == 1
    assert world.resume(retry_blocked=True).go().status == "passed"


def test_a_question_that_no_longer_applies_holds_nothing_up():
    gate = replace(SHIP, when='autonomy == "approve"')
    world = World(plan_of(stage("a", gates=[gate])), {"a": writes({"a": ""})}, autonomy="approve").go()
    assert world.status == "waiting"
    world.reopen(world.journal)
    assert world.tell(Resumed(replace(world.run.settings, autonomy="autonomous"))).go().status == "passed"


def test_retry_blocked_judges_a_deed_again_and_does_not_repeat_it():
    tracker = {"is_up": False}
    plan = plan_of(stage("file", once=True, gates=[check("filed")]))
    world = World(plan, {"file": writes({"ticket": "7"})}, {"filed": lambda files: tracker["is_up"]}).go()
    assert world.status == "failed"
    tracker["is_up"] = True
    assert world.resume(retry_blocked=True).go().status == "passed"
    assert (len(world.calls()), world.files) == (1, {"ticket": "7"})


def test_a_deed_that_is_judged_again_overwrites_no_later_change():
    plan = plan_of(stage("file", once=True, gates=[check("other")]), stage("next"))
    script = {"file": writes({"log": "old"}), "next": writes({"log": "new", "other": ""})}
    world = World(plan, script, {"other": lambda files: "other" in files}).go()
    assert world.resume(retry_blocked=True).go().categories("file") == ["gate", "ownership"]
    assert world.files["log"] == "new"
