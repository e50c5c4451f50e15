"""`orchestrate test`."""

import re
from pathlib import Path

import pytest

BUILD = {"id": "build", "role": "coder"}
PLANNED = ({"id": "plan", "role": "lead"}, BUILD | {"needs": ["plan"], "for_each": "plan.tasks"})
WRITES = {"build": {"write": {"a.txt": "A"}}}
TASK = {"id": "a", "title": "Add a", "brief": "Write it.", "owns": ["a.txt"]}


def play(project, **scenario):
    project.spec("scenarios", "case", {"blueprint": "flow", "task": "Build it"} | scenario)
    return project.run("test", "--json")


def complaints(ended):
    (scenario,) = ended.expect(1).json["scenarios"]
    return [mismatch["message"] for mismatch in scenario["mismatches"]]


def test_it_sees_what_the_user_sees_and_leaves_no_trace(project):
    check = "grep -q edited README.md && test -e new.txt -a -e extra.txt -a -e local.cfg -a ! -e .env"
    project.write(".gitignore", "local.cfg\n")
    project.spec("teams", "default", {"workspace": {"copy": ["local.cfg"]}})
    project.blueprint(BUILD | {"gates": [{"run": check}]})
    for path in ("README.md", "new.txt", "local.cfg", ".env"):
        project.write(path, "edited\n")
    expect = {"verified": True, "changed": ["a.txt"], "files": {"a.txt": "A", ".env": None}}
    scenario = {
        "blueprint": "flow",
        "task": "x",
        "files": {"extra.txt": ""},
        "agents": WRITES,
        "expect": expect,
    }
    project.spec("scenarios", "case", scenario)
    before = project.fingerprint(), project.git("for-each-ref"), project.git("count-objects")
    project.run("test").expect(0)
    assert (project.fingerprint(), project.git("for-each-ref"), project.git("count-objects")) == before
    assert not (project.folder / "state/repositories").exists()


def test_no_real_agent_notify_or_run_stage_is_started(project):
    mark = f"touch {project.desk}/acted"
    project.spec("roles", "coder", {"function": "worker", "executor": "stand-in"})
    team = {"notify": mark, "limits": {"max_cost_usd": 1}, "workspace": {"writable": [str(project.desk)]}}
    project.spec("teams", "default", team)
    project.blueprint(BUILD, {"id": "deploy", "needs": ["build"], "run": mark})
    play(project, agents=WRITES, commands={"deploy": {}}).expect(0)
    assert project.calls() == [] and not (project.desk / "acted").exists()
    play(project, agents=WRITES, really_run=["deploy"]).expect(0)
    assert (project.desk / "acted").exists()


def test_a_mismatch_is_shown_at_its_line(project):
    project.blueprint(BUILD)
    project.spec("scenarios", "case", f"blueprint: flow\ntask: x\nagents: {WRITES}\nexpect:\n  cycles: 2\n")
    text = project.run("test").expect(1).out
    assert "specs/scenarios/case.yaml:5:11: error: cycles: expected 2, got 1" in text
    assert "0 of 1 scenario passed" in text


def test_a_run_is_expected_to_pass_unless_the_scenario_says_otherwise(project):
    project.blueprint(BUILD | {"gates": [{"run": "echo the reason; false"}], "retries": 0})
    (message,) = complaints(play(project, agents=WRITES))
    assert 'expected "passed"' in message and "the reason" in project.run("test").out


@pytest.mark.parametrize(
    "stages, scenario, said",
    [
        ([BUILD], {"expect": {"status": "failed"}}, "the role `coder` was called for `build`"),
        ([{"id": "go", "run": "true"}], {"expect": {"status": "failed"}}, "list `go` under `really_run`"),
        ([BUILD], {"agents": {"*": WRITES["build"], "biuld": {}}}, "did you mean `build`?"),
        ([BUILD], {"agents": WRITES, "really_run": ["build"]}, "`build` is no `run` stage"),
        ([BUILD], {"agents": WRITES, "decisions": ["approve"]}, "nothing asked for this decision"),
        ([BUILD], {"agents": WRITES, "inputs": {"n": 1}}, "There is no input `n`"),
        (PLANNED, {"worklist": {"tasks": [TASK | {"needs": ["ghost"]}]}}, "unknown id `ghost`"),
    ],
)
def test_a_script_that_does_not_fit_the_run_fails(project, stages, scenario, said):
    project.blueprint(*stages)
    (message,) = complaints(play(project, **scenario))
    assert said in message


def test_a_decision_names_its_task_where_several_wait(project):
    asks = [{"approval": "Ship it?"}]
    project.blueprint(*({"id": name, "role": "coder", "owns": [name], "gates": asks} for name in "ab"))
    agents = {name: {"write": {name: "x"}} for name in "ab"}
    (message, _) = complaints(play(project, agents=agents, decisions=["approve"]))
    assert "give this decision a `task`" in message
    expect = {"status": "waiting", "changed": ["b"]}
    play(project, agents=agents, decisions=[{"task": "b", "approve": True}], expect=expect).expect(0)


def test_it_can_serve_as_a_gate_in_a_run(project):
    assert project.run("test", "refactor", env={"ORCHESTRATE_RUN": "check"}).expect(0)


def test_only_the_users_scenarios_run_unless_others_are_named(project):
    project.blueprint(BUILD)
    assert "no scenarios" in project.run("test").refused()
    assert [it["name"] for it in play(project, agents=WRITES).expect(0).json["scenarios"]] == ["case"]
    named = project.run("test", "custom", "specs/scenarios/case.yaml", "--json").expect(0)
    assert [it["name"] for it in named.json["scenarios"]] == ["custom", "case"]
    assert "Did you mean `case`?" in project.run("test", "cas").refused()


def test_a_broken_scenario_is_refused_and_found_by_lint(project):
    refusal = play(project, blueprint="featur", files={"../outside": ""}).refused()
    assert "did you mean `feature`?" in refusal and "../outside" in refusal
    assert [it["rule"] for it in project.run("lint", "--json").expect(1).json] == [
        "unknown-blueprint",
        "bad-value",
    ]


def test_the_manuals_example_passes(project):
    manual = (Path(__file__).parents[2] / "docs/scenarios.md").read_text("utf-8")
    examples = re.findall(r"```yaml\n# (specs/\S+)\n(.*?)```", manual, re.DOTALL)
    for path, text in examples:
        project.write(path, text)
    assert "1 of 1 scenario passed" in project.run("test").expect(0).out
