from typing import get_args

import pytest
from scenes import stage
from world import verdict, writes

from teamwright.compiler.plan import Gate, GateKind
from teamwright.compiler.schema import spec_format

SORTS = ("tests", "lint", "types", "build", "coverage")


def shows(*keys):
    return pytest.mark.shows(*(f"gate.{key}" for key in keys))


@pytest.fixture(params=["in a file", "inline"])
def gated(request, specs):
    """Gives specs in which the stage `a` has one attempt, and a gate with these keys."""

    def write(**keys):
        if request.param == "in a file":
            specs.write("gate", "mine", **keys)
        specs.blueprint(stage("a", retries=0, gates=[keys if request.param == "inline" else "mine"]))
        return specs

    return write


def test_the_schema_and_the_plan_have_the_same_kinds_of_gate():
    kinds = get_args(Gate)
    assert [kind.__struct_config__.tag for kind in kinds] == list(get_args(GateKind))
    in_schema = [key for form in spec_format.schema("gate")["oneOf"] for key in form["required"]]
    assert [key for kind in kinds for key in kind.MADE_BY] == in_schema


@shows("require", "when")
def test_a_requirement_holds_where_its_condition_does(gated):
    specs = gated(require="diff.added < 2", when="'a' in diff.files")
    ends = [specs.run({"a": writes(dict.fromkeys(files, ""))}).status for files in ("a", "ab", "bc")]
    assert ends == ["passed", "failed", "passed"]


@shows("run", "name", "env", "timeout")
def test_a_command_is_run_as_its_gate_says_and_reported_by_its_name(gated):
    specs = gated(run="make", name="unit", env={"AIM": "{{ task }}"}, timeout="2m")
    world = specs.run({"a": writes({"a": ""})}, {"make": lambda files: False}, task="it")
    assert "The gate unit failed" in world.task("a").failures[0].detail
    assert (world.checks()[0].check.env, world.checks()[0].check.timeout) == ({"AIM": "it"}, 120)


@shows("protect")
def test_a_protected_file_may_not_change(gated):
    specs = gated(run="make", protect=["*.cfg"])
    world = specs.run({"a": writes({"a.cfg": "lax"})}, {"make": lambda files: True}, {"a.cfg": "strict"})
    assert world.categories("a") == ["gate"]


@shows("junit")
def test_the_report_is_looked_for_where_the_gate_says(gated):
    world = gated(run="suite", junit="out/{{ task }}.xml").start(task="it")
    assert [job.check.commands[0].junit for job in world.checks()] == ["out/it.xml"]


@shows("known_failures", "known_failures=base")
def test_a_known_failure_may_stay_red(gated):
    def status(known):
        specs = gated(run="suite", junit="report.xml", known_failures=known)
        return specs.run({"a": writes({"t::new": "passed"})}, {"suite": dict}, {"t::old": "failed"}).status

    assert [status(known) for known in ("base", ["t::old"], ["t::other"])] == ["passed", "passed", "failed"]


@shows("must_fail_before")
def test_a_test_that_passes_without_the_fix_is_refused(gated):
    specs = gated(run="make", must_fail_before=["test_*"])
    world = specs.run({"a": writes({"fix": "", "test_it": ""})}, {"make": lambda files: True})
    assert world.categories("a") == ["gate"]


@shows("critic", "ask", "lenses")
def test_a_critic_is_asked_its_question_through_each_lens(gated):
    specs = gated(critic="judge", ask="Is {{ task }} safe?", lenses=["logic", "tests"])
    world = specs.run({"coder:": writes({"a": ""}), "judge:": verdict("pass")}, task="it")
    calls = [(call.caller.lens, "Is it safe?" in call.brief) for call in world.calls(role="judge")]
    assert calls == [("logic", True), ("tests", True)]


@shows("approval")
def test_a_person_is_asked_before_the_work_lands(gated):
    world = gated(approval="Ship {{ task }}?").run({"a": writes({"a": ""})}, task="it")
    assert [it.question.text for it in world.run.waiting_for.values()] == ["Ship it?"]
    assert world.files is None and world.decide().go().files == {"a": ""}


@shows("find", *(f"find={sort}" for sort in SORTS), "category", "reruns")
def test_each_sort_of_command_is_found_and_a_failure_is_tried_again_then_named(project):
    targets = {"tests": "test", "types": "typecheck"}
    project.write("Makefile", "".join(f"{targets.get(it, it)}:\n\ttrue\n" for it in SORTS))
    gates = [{"name": f"my {sort}", "find": sort} for sort in SORTS]
    gates += [{"name": "red", "run": "false", "category": "ugly"}]
    gates += [{"name": "flaky", "run": f"! mkdir {project.desk}/tried", "reruns": 1}]
    project.spec("teams", "default", {"acceptance": gates, "workspace": {"writable": [str(project.desk)]}})
    project.commit()
    checked = {it["name"]: it for it in project.run("quality-gate", "pre-pr", "--json").json["gates"]}
    assert [checked[f"my {it}"]["commands"][0][-1] for it in SORTS] == [targets.get(it, it) for it in SORTS]
    assert (checked["red"]["category"], checked["flaky"]["passed"]) == ("ugly", True)
