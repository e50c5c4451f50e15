import json
import subprocess

import pytest
from scenes import BUILD, PLAN, item, stage
from scratch import eventually
from world import BLOCKED, plans, says, verdict, writes

from teamwright.runtime import sandbox
from teamwright.runtime.model.jobs import Usage

BUDGETS = {"max_agent_calls": 2, "max_tokens": 150, "max_cost_usd": 1, "max_duration": "15ms"}


def shows(*keys):
    return pytest.mark.shows(*(f"team.{key}" for key in keys))


def growing(job):
    return writes({"a": f"cycle {job.caller.cycle}"})


@shows("blueprint", "executor", "goal", "instructions", "members", "members.*.persona", "limits")
def test_an_agent_is_called_as_its_team_says(specs):
    members = {"coder": {"persona": "You are thrifty."}}
    specs.team(goal="Open a shop.", instructions="Use tabs.", members=members, limits={"idle_timeout": 7})
    specs.blueprint(stage("a"))
    (job,) = specs.start().calls()
    assert all(words in job.brief for words in ("Open a shop.", "Use tabs.", "You are thrifty."))
    assert (job.executor.name, job.idle_timeout) == ("model", 7)


@shows("acceptance")
def test_acceptance_is_checked_at_the_end(specs):
    specs.team(acceptance=[{"run": "make"}])
    specs.blueprint(stage("a"))
    assert specs.run({"a": growing}, {"make": lambda files: False}).status == "failed"


@shows("autonomy", "autonomy=approve", "autonomy=notify", "autonomy=autonomous")
def test_only_approve_asks_and_the_specs_can_tell_the_levels_apart(specs):
    specs.blueprint(PLAN | {"prompt": "We are at {{ autonomy }}."}, BUILD)
    for level, status in {"approve": "waiting", "notify": "passed", "autonomous": "passed"}.items():
        specs.team(autonomy=level)
        world = specs.run({"plan": plans(item("a", "a")), "*": growing})
        assert world.status == status and f"We are at {level}." in world.calls()[0].brief


@shows("workers", "workers=auto")
def test_so_many_work_at_once(specs):
    specs.blueprint(stage("each", for_each=["a", "b", "c"], owns=["{{ item }}.txt"]))
    for workers, at_once in ((1, 1), ("auto", 2)):
        specs.team(workers=workers)
        assert len(specs.start().at_work()) == at_once


@shows("limits.max_cycles", "limits.stuck_threshold_cycles", "limits.max_eval_rounds")
def test_each_limit_on_cycles_ends_a_hopeless_run(specs):
    def cycles(turn, **limits):
        specs.team(limits=limits)
        return specs.run({"a": turn}, {"never": lambda files: False}).run.cycle

    specs.blueprint(stage("a", back_to="a"), gates=[{"run": "never"}], back_to="a")
    assert cycles(growing, max_cycles=5) == 5
    assert cycles(growing, max_eval_rounds=1) == 2
    assert cycles(BLOCKED, stuck_threshold_cycles=1) == 1


@shows("limits.max_plan_tasks")
def test_a_longer_plan_is_sent_back(specs):
    specs.team(limits={"max_plan_tasks": 1})
    specs.blueprint(PLAN | {"retries": 0}, BUILD)
    assert specs.run({"plan": plans(item("a", "a"), item("b", "b"))}).categories("plan") == ["handoff"]


@shows("limits.worker_context_limit", "limits.idle_timeout")
def test_a_call_keeps_to_the_limits_on_one_worker(specs):
    specs.team(limits={"worker_context_limit": 2000, "idle_timeout": "9s"})
    specs.blueprint(stage("look", "scout"), stage("review", "judge", needs=["look"]))
    (job,) = specs.run({"look": says(summary="long " * 9000), "review": verdict("pass")}).calls("review")
    assert len(job.brief) < 2000 * 4 and job.idle_timeout == 9


@shows("limits.approval_timeout")
def test_a_run_waits_only_so_long_for_a_person(specs):
    specs.team(limits={"approval_timeout": "1m"})
    specs.blueprint(stage("a", gates=[{"approval": "Ship it?"}]))
    world = specs.run({"a": growing}, attended=True)
    assert (world.status, round(world.now)) == ("waiting", 60)


@shows(*(f"limits.{budget}" for budget in BUDGETS))
def test_each_budget_pauses_the_run(specs):
    specs.blueprint(stage("each", "scout", for_each=[1, 2, 3]))
    for budget, amount in BUDGETS.items():
        specs.team(workers=1, limits={budget: amount})
        world = specs.run({"*": {"usage": Usage(input_tokens=80, output_tokens=20, cost_usd=0.5)}})
        assert (world.status, len(world.calls())) == ("paused", 2), budget


@shows("limits.check_interval")
def test_a_run_looks_for_the_operators_commands_only_so_often(project):
    project.spec("teams", "default", {"limits": {"check_interval": "1h"}})
    project.blueprint(stage("a"))
    project.script({"a": {"hold": "never"}})
    run = project.start_live()
    eventually(project.calls, "the agent starts")
    project.run("cancel").expect(0)
    with pytest.raises(subprocess.TimeoutExpired):
        run.finish(1.5)


@shows(
    "notify",
    "workspace",
    *(f"workspace.{key}" for key in ("setup", "copy", "derived", "ignore", "pass_env", "writable")),
)
def test_a_checkout_is_prepared_and_measured_as_the_team_says(project):
    (shared := project.desk / "shared").mkdir()
    project.write(".gitignore", "ready\nlocal.cfg\n")
    project.write("local.cfg", "")
    workspace = {"setup": "touch ready", "copy": ["local.cfg"], "derived": {"sum.txt": "cp a.txt sum.txt"}}
    workspace |= {"ignore": ["*.log"], "pass_env": ["MY_TOKEN"], "writable": [str(shared)]}
    project.spec("teams", "default", {"workspace": workspace, "notify": f"cat > {project.desk}/told"})
    command = f'test -e ready -a -e local.cfg -a -n "$MY_TOKEN" && touch a.txt a.log {shared}/a'
    project.blueprint(stage("a", run=command, owns=["**"]))
    ended = project.live(env={"MY_TOKEN": "yes"}).passed()
    assert project.landed(ended) == {"a.txt", "sum.txt"} and (shared / "a").exists()
    assert json.loads((project.desk / "told").read_text())["event"] == "stopped"


@shows("workspace.readable")
@pytest.mark.skipif(not sandbox.available(), reason="nothing here can confine a command")
def test_a_command_reads_a_hidden_path_that_the_team_lists(project):
    (project.folder / "home/.netrc").write_text("made up")
    project.spec("teams", "default", {"workspace": {"readable": ["~/.netrc"]}})
    project.blueprint(stage("a", run="grep made ~/.netrc && ! touch ~/new", checkout=False))
    project.live().passed()


@shows("workspace.sandbox")
@pytest.mark.skipif(not sandbox.available(), reason="nothing here can confine a command")
def test_without_the_sandbox_a_command_writes_anywhere(project):
    project.spec("teams", "default", {"workspace": {"sandbox": False}})
    project.blueprint(stage("a", run=f"touch {project.desk}/outside", checkout=False))
    project.live().passed()
    assert (project.desk / "outside").exists()
