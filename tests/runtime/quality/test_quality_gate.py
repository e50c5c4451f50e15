import signal
from pathlib import Path

import pytest
from scratch import eventually

GREEN, RED = "def test_sum():\n    assert 1 + 1 == 2\n", "def test_sum():\n    assert 1 + 1 == 3\n"


def check(project, *args, code):
    verdict = project.run("quality-gate", *args, "--json").expect(code).json
    return verdict | {"gates": {gate["name"]: gate for gate in verdict["gates"]}}


def results(verdict):
    return {name: gate["passed"] for name, gate in verdict["gates"].items()}


def test_it_checks_the_files_as_the_user_sees_them_and_leaves_no_trace(project):
    project.write("test_old.py", GREEN)
    project.commit()
    project.write("test_old.py", RED)
    project.write("test_new.py", RED)
    project.spec("gates", "lint", {"run": "touch litter; echo too long; false", "category": "tidiness"})
    before = project.fingerprint()
    verdict = check(project, code=1)
    assert verdict["failed_categories"] == ["tidiness", "regression"]
    assert len(verdict["gates"]["tests"]["failing_tests"]) == 2
    assert "too long" in verdict["gates"]["lint"]["output"]
    assert results(verdict)["types"] is None
    assert project.fingerprint() == before and project.calls() == []
    assert project.run("history", "--json").expect(0).json == []
    assert not list(Path(project.env["ORCHESTRATE_HOME"]).glob("repositories/*/runs/*"))


def test_the_text_names_the_category_the_test_and_the_output(project):
    project.write("test_sum.py", RED)
    out = project.run("quality-gate", "quick").expect(1).out
    assert "tests failed (regression)" in out and "test_sum" in out and "assert (1 + 1) == 3" in out


def test_checking_nothing_is_no_pass(project):
    verdict = check(project, "pre-pr", code=1)
    assert verdict["status"] == "unchecked"
    assert [name for name, passed in results(verdict).items() if passed is not None] == ["specs"]


@pytest.mark.parametrize(
    "args, names",
    [
        (["quick"], "lint tests"),
        ([], "lint types build tests coverage"),
        (["pre-pr", "--profile", "minimal"], "build tests smoke specs"),
    ],
)
def test_a_mode_and_a_profile_choose_the_gates(project, args, names):
    project.spec("gates", "tests", {"run": "true"})
    project.spec("teams", "default", {"acceptance": ["tests", {"name": "smoke", "run": "test -f README.md"}]})
    assert list(check(project, *args, code=0)["gates"]) == names.split()


def test_acceptance_that_needs_a_run_is_not_run_and_the_rest_counts(project):
    acceptance = [
        {"name": "opinion", "critic": "judge"},
        {"name": "person", "approval": "Ship it?"},
        {"name": "planned", "require": "len(plan.tasks) > 0"},
        {"name": "twin", "run": "true"},
        {"name": "twin", "run": "false", "when": "cycle > 1", "category": "docs"},
    ]
    project.spec("teams", "default", {"acceptance": acceptance})
    verdict = check(project, "pre-pr", code=1)
    assert [results(verdict)[name] for name in ("opinion", "person", "planned", "twin")] == [None] * 3 + [
        True
    ]
    assert verdict["failed_categories"] == ["docs"] and project.calls() == []


def test_a_broken_blueprint_fails_only_pre_pr_and_a_broken_gate_is_refused(project):
    project.spec("gates", "tests", {"run": "true"})
    project.spec("blueprints", "feature", {"stages": [{"id": "a", "role": "ghost"}]})
    check(project, "quick", code=0)
    assert "ghost" in check(project, "pre-pr", code=1)["gates"]["specs"]["output"]
    project.spec("gates", "tests", {"rnu": "true"})
    assert "tests.yaml" in project.run("quality-gate").refused()


def test_strict_wants_a_linter_and_refuses_a_flaky_pass(project):
    project.spec("gates", "tests", {"run": "test -f tried || { touch tried; false; }", "reruns": 1})
    assert check(project, "quick", code=0)["gates"]["tests"]["flaky"]
    strict = results(check(project, "full", "--profile", "strict", code=1))
    assert (strict["tests"], strict["lint"], strict["types"]) == (False, False, None)


def test_known_failures_are_those_of_the_last_commit(project):
    project.spec("gates", "tests", {"find": "tests", "known_failures": "base"})
    project.write("test_old.py", RED + "def test_kept(): pass\ndef test_dropped(): pass\n")
    assert results(check(project, "quick", code=1))["tests"] is False
    project.commit()
    project.write("test_old.py", RED + "def test_kept(): pass\n")
    assert len(check(project, "quick", code=0)["gates"]["tests"]["known_failures"]) == 1
    assert results(check(project, "quick", "--profile", "strict", code=1))["tests"] is False
    project.write("test_new.py", RED)
    (failing,) = check(project, "quick", code=1)["gates"]["tests"]["failing_tests"]
    assert "test_new" in failing


def test_a_failed_setup_is_not_blamed_on_a_gate(project):
    project.spec("gates", "tests", {"run": "true"})
    project.spec("teams", "default", {"workspace": {"setup": "echo no network; false"}})
    assert "no network" in project.run("quality-gate").refused()


def test_ctrl_c_gives_no_verdict(project):
    project.spec("gates", "tests", {"run": "echo started; sleep 60"})
    started = project.start("quality-gate")
    state = Path(project.env["ORCHESTRATE_HOME"])
    eventually(lambda: list(state.glob("repositories/*/runs/*/logs/*.log")), "the gate starts")
    started.process.send_signal(signal.SIGINT)
    assert started.finish().expect(130).out == ""
    assert not list(state.glob("repositories/*/runs/*"))
