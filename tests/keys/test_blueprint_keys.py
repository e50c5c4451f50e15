import pytest
from scenes import stage
from world import BLOCKED, says, verdict, writes

from teamwright.compiler.errors import UserError


def shows(*keys):
    return pytest.mark.shows(*(f"blueprint.stages.{key}" for key in keys))


def growing(job):
    return writes({"a": f"cycle {job.caller.cycle}"})


@pytest.mark.shows("blueprint.stages", *(f"blueprint.stages.{key}" for key in ("id", "role", "run", "needs")))
def test_each_stage_is_done_by_its_agent_or_command_after_what_it_needs(specs):
    specs.blueprint(stage("check", run="make", needs=["look"]), stage("look", "scout"))
    world = specs.start({"*": says()})
    assert world.at_work() == ["look"]
    look, check = world.go().started
    assert (look.role.name, check.command) == ("scout", "make")


@pytest.mark.shows("blueprint.inputs")
def test_an_input_is_asked_for_typed_and_given_its_default(specs):
    inputs = {"size": {"type": "integer"}, "unit": {"default": "kB"}}
    specs.blueprint(stage("a", run=["echo", "{{ inputs.size + 1 }}{{ inputs.unit }}"]), inputs=inputs)
    assert specs.start(inputs=["size=2"]).started[0].command == ("echo", "3kB")
    with pytest.raises(UserError, match="needs the input `size`"):
        specs.start()


@pytest.mark.shows("blueprint.gates", "blueprint.back_to")
def test_a_red_final_gate_starts_a_new_cycle(specs):
    specs.blueprint(stage("a"), gates=[{"run": "second"}], back_to="a")
    world = specs.run({"a": growing}, {"second": lambda files: files["a"] == "cycle 2"})
    assert (world.run.verified, world.run.cycle) == (True, 2)


@shows("uses", "with")
def test_a_used_blueprint_runs_with_what_it_is_given(specs):
    greet = stage("say", run=["echo", "{{ inputs.name }}"])
    specs.write("blueprint", "greet", stages=[greet], inputs={"name": {"default": "world"}})
    specs.blueprint(stage("hello", uses="greet") | {"with": {"name": "{{ task }}"}})
    (job,) = specs.start(task="Ada").started
    assert (job.caller.task, job.command) == ("hello.say", ("echo", "Ada"))


@shows("when", "back_to")
def test_a_uses_stage_gives_its_condition_and_its_way_back_to_the_stages_in_it(specs):
    specs.write("blueprint", "review", stages=[stage("it", "judge")])
    specs.blueprint(stage("a"), stage("b", uses="review", needs=["a"], when="cycle == 1", back_to="a"))
    world = specs.run({"a": growing, "b.it": verdict("fail")})
    assert (world.status, world.run.cycle, world.task("b.it").state) == ("passed", 2, "skipped")


@shows("prompt", "env", "timeout", "handoff")
def test_an_agent_gets_what_its_stage_sets(specs):
    keys = {
        "prompt": "Start {{ task }}.",
        "env": {"AIM": "{{ task }}"},
        "timeout": "2m",
        "handoff": "verdict",
    }
    specs.blueprint(stage("a", "scout", **keys))
    (job,) = specs.start(task="it").calls()
    assert "Start it." in job.brief and "verdict" in job.schema["required"]
    assert (job.env, job.timeout) == ({"AIM": "it"}, 120)


@shows("env", "timeout", "handoff", "checkout")
def test_a_command_gets_what_its_stage_sets(specs):
    specs.blueprint(stage("a", run="make", env={"N": 3}, timeout=5, handoff="report", checkout=False))
    (job,) = specs.start().started
    assert (job.env, job.timeout, job.start.commit) == ({"N": "3"}, 5, None)
    assert job.schema and "findings" in job.schema["required"]


@shows("owns", "retries")
def test_a_change_outside_what_a_stage_owns_fails_each_of_its_attempts(specs):
    specs.blueprint(stage("a", owns=["src/"], retries=4))
    assert specs.run({"a": writes({"docs/a": ""})}).categories("a") == ["ownership"] * 5


@shows("for_each", "max_stuck")
def test_each_item_is_a_task_and_a_few_may_be_stuck(specs):
    specs.blueprint(stage("each", "scout", for_each=["a", "b"], max_stuck=1))
    world = specs.run({"each/a": says(), "*": BLOCKED})
    assert world.status == "passed" and world.task("each/b").state == "stuck"


@shows("when", "gates")
def test_a_stage_runs_on_its_condition_and_is_held_to_its_gates(specs):
    specs.blueprint(stage("a", "scout", when="cycle > 1"), stage("b", run="make", gates=[{"require": False}]))
    world = specs.run({"*": says()})
    assert (world.task("a").state, world.categories("b")) == ("skipped", ["gate"])


@shows("back_to", "once")
def test_a_new_cycle_repeats_all_but_a_once_stage(specs):
    review = stage("review", "judge", needs=["file"], back_to="a")
    specs.blueprint(stage("a"), stage("file", "scout", needs=["a"], once=True), review)
    world = specs.run({"a": growing, "file": says(), "review": [verdict("fail"), verdict("pass")]})
    assert [call.caller.task for call in world.calls()] == ["a", "file", "review", "a", "review"]


@shows("plan_first")
def test_a_worker_writes_only_once_its_plan_is_accepted(specs):
    specs.blueprint(stage("a", plan_first="judge"))
    world = specs.run({"coder:": writes({"a": ""}), "judge:": verdict("pass")})
    calls = [(call.role.name, call.role.access) for call in world.calls()]
    assert calls == [("coder", "read"), ("judge", "read"), ("coder", "write")]


@shows("retires")
def test_a_retired_test_may_go(specs):
    specs.blueprint(stage("a", retires=["t::old"], gates=[{"run": "suite", "junit": "report.xml"}]))
    tests = {"t::old": "passed", "t::kept": "passed"}
    assert specs.run({"a": writes({"t::old": None})}, {"suite": dict}, tests).status == "passed"


@shows("artifacts")
def test_an_artifact_reaches_the_next_stage_and_not_the_branch(project):
    make = stage("make", run="echo 7 > count.txt", artifacts=["count.txt"])
    project.blueprint(make, stage("read", run="cat count.txt", needs=["make"]))
    ended = project.live().passed()
    assert ended.task("read")["handoff"]["lines"] == ["7"] and not project.landed(ended)
