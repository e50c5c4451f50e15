"""The specs that come with the package."""

import msgspec
import pytest

from teamwright.compiler import api, expressions, globs
from teamwright.compiler.plan import RunGate
from teamwright.compiler.sources import BUILT_IN


def names(kind):
    return sorted(path.stem for path in (BUILT_IN / kind).glob("*.yaml"))


@pytest.fixture
def plan_of(tmp_path_factory, monkeypatch):
    """The tests share one cache, and so compile each plan once."""
    root = tmp_path_factory.getbasetemp() / "built-ins"
    monkeypatch.setenv("ORCHESTRATE_HOME", str(root / "state"))
    return lambda **chosen: api.compile_plan(root, **chosen)


def outline(value):
    """Without defaults and prose, so that a snapshot changes only when the plan's shape does."""
    if isinstance(value, msgspec.Struct):
        fields = (
            field for field in msgspec.structs.fields(value) if field.name not in ("prompt", "description")
        )
        given = ((field, getattr(value, field.name)) for field in fields)
        return {field.name: outline(it) for field, it in given if it and it != field.default}
    return [outline(each) for each in value] if isinstance(value, tuple) else value


def test_they_pass_a_strict_lint(project):
    assert project.run("lint", "--strict", "--specs", BUILT_IN, "--json").expect(0).json == []


@pytest.mark.parametrize("name", names("blueprints"))
def test_a_blueprints_plan(plan_of, snapshot, name):
    plan = plan_of(blueprint=name)
    shape = {"stages": tuple(plan.stages.values()), "gates": plan.gates, "back_to": plan.back_to}
    assert {key: outline(value) for key, value in shape.items()} == snapshot


@pytest.mark.parametrize("name", names("teams"))
def test_a_teams_plan(plan_of, snapshot, name):
    plan = plan_of(team=name)
    cast = [
        plan.roles[role] for role in (*(stage.role for stage in plan.stages.values()), *plan.team.members)
    ]
    assert {
        "blueprint": plan.blueprint,
        "autonomy": plan.team.autonomy,
        "final gates": [gate.name for gate in plan.gates],
        "roles": {role.name: f"{role.function}, {role.access}, {role.handoff}" for role in cast},
    } == snapshot


def test_each_blueprint_and_team_has_a_scenario(plan_of, tmp_path):
    scenarios = api.open_catalog(tmp_path).every("scenario")
    plans = [plan_of(blueprint=it["blueprint"].value, team=it["team"].value) for it in scenarios]
    assert sorted({plan.blueprint for plan in plans}) == names("blueprints")
    assert sorted({plan.team.name for plan in plans}) == names("teams")


@pytest.mark.parametrize("name", names("scenarios"))
def test_a_built_in_scenario_passes(project, name):
    assert f"✓ {name}" in project.run("test", name).expect(0).out


def test_roles_leave_executor_model_and_time_to_the_user(tmp_path):
    for role in api.open_catalog(tmp_path).every("role"):
        assert not {"executor", "model", "timeout"} & role.root.value.keys(), role.name


@pytest.mark.parametrize(
    "path, is_test",
    [
        ("test_app.py", True),
        ("tests/unit/test_app.py", True),
        ("pkg/app_test.py", True),
        ("pkg/app_test.go", True),
        ("src/app.test.tsx", True),
        ("src/app.spec.mjs", True),
        ("src/__tests__/app.js", True),
        ("test/app.js", True),
        ("crates/app/tests/api.rs", True),
        ("src/latest_news.py", False),
        ("src/contest.go", False),
        ("tests/conftest.py", False),
        ("tests/data/input.json", False),
    ],
)
def test_a_bug_fix_is_asked_for_a_failing_test_only_if_it_touches_a_test(plan_of, path, is_test):
    gates = plan_of(blueprint="bugfix").stages["implement"].gates
    (gate,) = (gate for gate in gates if isinstance(gate, RunGate) and gate.must_fail_before)
    scope = {"diff": {"files": ["app.py", path], "added": 3, "removed": 1}}
    assert expressions.evaluate(gate.when, scope.__getitem__) is is_test
    assert not is_test or globs.matches(globs.expand(gate.must_fail_before, lambda _: None), path)


def test_a_bug_fix_that_needs_no_new_test_is_verified(project):
    project.write("calc.py", "ANSWER = 41\n")
    project.write("test_calc.py", "from calc import ANSWER\n\ndef test_answer():\n    assert ANSWER == 42\n")
    project.commit()
    reports = {"handoff": {"findings": ["It is off by one."]}}
    project.script({"investigator:": reports, "fix": {"write": {"calc.py": "ANSWER = 42\n"}}})
    assert project.live(blueprint="investigate").passed().json["verified"]
