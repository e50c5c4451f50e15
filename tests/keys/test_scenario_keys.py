import pytest
from scenes import BUILD, PLAN, blocked, item, plans, stage, verdict, writes

STATES = ("done", "stuck", "pending", "proposed", "in_progress", "skipped", "cancelled")
CATEGORIES = ("timeout", "executor", "handoff", "blocked", "ownership", "claim", "gate", "critic", "rejected")
RESULTS = ("passed", "failed", "not run")
LEVELS = ("approve", "notify", "autonomous")


def shows(*keys):
    return pytest.mark.shows(*(f"scenario.{key}" for key in keys))


def choices(key, values):
    return [f"{key}={value}" for value in values]


def play(project, **scenarios):
    """The result of each, by name."""
    for name, keys in scenarios.items():
        project.spec(
            "scenarios", name, {"blueprint": "flow", "task": "Build it", "repository": "empty"} | keys
        )
    return {it["name"]: it for it in project.run("test", "--json").json["scenarios"]}


def assert_pass(project, **scenarios):
    results = play(project, **scenarios)
    assert [(name, miss["message"]) for name, it in results.items() for miss in it["mismatches"]] == []
    assert results.keys() == scenarios.keys()
    return results


@shows("team", "blueprint", "task", "inputs", "autonomy", *choices("autonomy", LEVELS))
def test_the_run_is_set_up_as_the_scenario_says(project):
    gate = {"require": "task == 'Build it' and inputs.n == 3 and inputs.name == '007' and 'b' in inputs.tags"}
    gates = [gate, {"require": "autonomy == inputs.level"}]
    inputs = {"n": {"type": "integer"}, "name": {"type": "string"}, "tags": {"type": "array"}, "level": {}}
    project.spec("teams", "crew", {"acceptance": [{"name": "ours", "require": True}]})
    project.blueprint(stage("a", run="true", when=False), gates=gates, inputs=inputs)
    given, expect = {"n": 3, "name": "007", "tags": ["a", "b"]}, {"gates": {"ours": "passed"}}
    keys = {"team": "crew", "expect": expect}
    assert_pass(project, **{it: keys | {"autonomy": it, "inputs": given | {"level": it}} for it in LEVELS})


@shows("repository", *choices("repository", ("copy", "empty")), "files", "really_run")
def test_the_run_starts_from_these_files(project):
    project.blueprint(stage("look", run="ls"))
    keys = {"files": {"extra.txt": ""}, "really_run": ["look"]}
    results = assert_pass(project, copy=keys | {"repository": "copy"}, empty=keys)
    seen = {name: sorted(it["run"]["tasks"][0]["handoff"]["lines"]) for name, it in results.items()}
    assert seen == {"copy": ["README.md", "extra.txt", "specs"], "empty": ["extra.txt"]}


@shows("commands", *(f"commands.*.{key}" for key in ("write", "delete", "stdout", "handoff", "exit")))
def test_a_scripted_command_fails_prints_writes_and_hands_on(project):
    project.spec("handoffs", "size", {"properties": {"n": {"type": "integer"}}, "required": ["n"]})
    project.blueprint(
        stage("find", run="false", retries=1),
        stage("make", run=["false"], needs=["find"], for_each="find.lines", owns=["{{ item }}"]),
        stage("measure", run="false", handoff="size", gates=[{"require": "handoff.n == 3"}]),
    )
    commands = {
        "find": [{"exit": 3}, {"stdout": "a.txt\nold.txt\n"}],
        "make": {"write": {"a.txt": "{{ stays text }}"}},
        "make/old.txt": {"delete": ["old.txt"]},
        "measure": {"handoff": {"n": 3}},
    }
    expect = {"tasks": {"find": {"failures": ["executor"]}}}
    expect |= {"files": {"a.txt": "{{ stays text }}", "old.txt": None}}
    assert_pass(project, case={"files": {"old.txt": ""}, "commands": commands, "expect": expect})


@shows(
    *("worklist", "worklist.tasks", "agents", "decisions", "decisions=approve"),
    *(f"decisions.{key}" for key in ("task", "approve", "reject", "edit", "edit.tasks")),
)
def test_a_person_answers_as_the_scenario_says(project):
    project.blueprint(PLAN, BUILD, stage("look", "scout", gates=[{"approval": "Enough?"}]))
    agents = {"look": {"handoff": {"findings": []}}, "coder:": writes("a.txt")}
    edit = {"task": "plan", "edit": {"tasks": [item("mine", "a.txt")]}}
    given = {"worklist": {"tasks": [item("given", "a.txt")]}, "autonomy": "autonomous"}
    assert_pass(
        project,
        edited={
            "agents": agents | {"plan": plans(item("theirs", "a.txt"))},
            "decisions": [{"task": "look", "reject": "More."}, edit, {"approve": True}],
            "expect": {"tasks": {"build/mine": "done", "look": {"failures": ["rejected"]}}},
        },
        given=given
        | {"agents": agents, "decisions": ["approve"], "expect": {"tasks": {"build/given": "done"}}},
    )


@shows(
    "expect",
    *(f"expect.{key}" for key in ("status", "verified", "cycles", "tasks", "gates", "changed", "files")),
    *(f"expect.tasks.*.{key}" for key in ("state", "role", "attempts", "failures")),
    "expect.files.*.contains",
)
def test_each_expectation_that_is_not_met_is_shown_at_its_line(project):
    project.blueprint(stage("build"), gates=[{"name": "there", "run": "test -e a.txt"}])
    task = {"state": "stuck", "role": "scout", "attempts": 2, "failures": ["gate"]}
    expect = {"status": "failed", "verified": False, "cycles": 2, "tasks": {"build": task, "biuld": "done"}}
    expect |= {"gates": {"there": "failed"}, "changed": []}
    expect |= {"files": {"a.txt": {"contains": "B"}, "b.txt": None, "c.txt": {"contains": "C"}}}
    agents = {"build": {"write": {"a.txt": "A", "b.txt": "B", "c.txt": "ACE"}}}
    mismatches = play(project, case={"agents": agents, "expect": expect})["case"]["mismatches"]
    lines = project.read("specs/scenarios/case.yaml").splitlines()
    assert [(lines[it["line"] - 1].split('"')[1], it["expected"], it["actual"]) for it in mismatches] == [
        ("status", "failed", "passed"),
        ("verified", False, True),
        ("cycles", 2, 1),
        ("state", "stuck", "done"),
        ("role", "scout", "coder"),
        ("attempts", 2, 1),
        ("failures", ["gate"], []),
        ("biuld", "done", None),
        ("there", "failed", "passed"),
        ("changed", [], ["a.txt", "b.txt", "c.txt"]),
        ("a.txt", {"contains": "B"}, "A"),
        ("b.txt", None, "B"),
    ]
    assert "did you mean `build`?" in mismatches[7]["message"]


@shows(
    *choices("expect.tasks.*", STATES),
    *choices("expect.tasks.*.state", STATES),
    *("limits", "expect.status=waiting", "expect.status=paused"),
)
def test_a_task_can_be_left_in_each_state(project):
    project.blueprint(
        stage("look", "scout"),
        stage("skip", run="true", when=False),
        PLAN,
        BUILD | {"back_to": "plan"},
        stage("later", run="true", needs=["build"]),
    )
    first, second = plans(item("a", "a"), item("b", "b", needs=["a"])), plans(item("c", "c"))
    agents = {"look": {"handoff": {"findings": []}}, "plan": [first, second], "coder:": blocked("No way.")}
    states = dict(
        zip(("look", "build/a", "later", "build/c", "plan", "skip", "build/b"), STATES, strict=True)
    )
    replanned = {"agents": agents, "decisions": ["approve"]}
    facts = {id: {"state": state} for id, state in states.items()}
    assert_pass(
        project,
        short=replanned | {"expect": {"status": "waiting", "tasks": states}},
        long=replanned | {"expect": {"status": "waiting", "tasks": facts}},
        spent={"limits": {"max_agent_calls": 0}, "expect": {"status": "paused"}},
    )


def test_a_turn_can_require_that_its_conversation_goes_on(project):
    project.blueprint(stage("a", retries=3, gates=[{"approval": "Good?"}]))
    continued = writes("a.txt", "2") | {"continues": True}
    # No conversation comes before the first call, so that one fails.
    turns = [continued, {"fault": "rate_limit"}, continued, continued]
    expect = {"tasks": {"a": {"failures": ["executor", "rejected"]}}}
    decisions = [{"reject": "No."}, {"approve": True}]
    assert_pass(project, case={"agents": {"a": turns}, "decisions": decisions, "expect": expect})


@shows(*choices("expect.tasks.*.failures", CATEGORIES), "expect.status=failed")
def test_an_attempt_can_fail_in_each_way(project):
    gates = [{"require": "'bad' not in handoff.summary"}, {"critic": "judge"}, {"approval": "Good?"}]
    project.blueprint(stage("a", owns=["a.txt"], retries=9, gates=gates))
    turns = [{"fault": "hang"}, {"fault": "crash"}, {"say": "Done."}, {}, writes("b.txt")]
    turns += [writes("a.txt", handoff={"summary": "bad"}), writes("a.txt", "1"), writes("a.txt", "2")]
    agents = {"coder:": [*turns, blocked("No way.")], "judge:": [verdict("fail"), verdict("pass")]}
    failures = [
        "timeout",
        "executor",
        "handoff",
        "claim",
        "ownership",
        "gate",
        "critic",
        "rejected",
        "blocked",
    ]
    expect = {"status": "failed", "tasks": {"a": {"failures": failures}}}
    assert_pass(project, case={"agents": agents, "decisions": [{"reject": "No."}], "expect": expect})


@shows(*choices("expect.gates.*", RESULTS), "expect.status=passed")
def test_a_final_check_can_have_each_result(project):
    gates = [{"name": "yes", "require": True}, {"name": "chosen", "require": "task == 'Pass'"}, "lint"]
    project.blueprint(stage("a", run="true", when=False), gates=gates)
    assert_pass(
        project,
        red={
            "expect": {"status": "failed", "gates": {"yes": "passed", "chosen": "failed", "lint": "not run"}}
        },
        green={"task": "Pass", "expect": {"status": "passed"}},
    )
