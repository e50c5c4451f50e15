"""A failure carries a code and items for programs, which stay out of the documented JSON."""

import pytest
from msgspec import to_builtins
from world import BLOCKED, World, check, plan_of, says, stage, verdict, writes

from teamwright.compiler.plan import CriticGate
from teamwright.runtime.engine.api import acts_once
from teamwright.runtime.model.jobs import Failure, FailureItem
from teamwright.runtime.model.retry import retry_options
from teamwright.runtime.queries.summary import summarise


def items_of(failure):
    return [(item.kind, item.text) for item in failure.items]


@pytest.mark.parametrize(
    ("turn", "code", "items"),
    [
        (writes({"other": "x"}), "paths_not_allowed", [("outside", "other")]),
        (says(), "nothing_changed", []),
        (BLOCKED, "blocked", [("", "no way"), ("", "Which schema?")]),
        ({"failure": Failure("timeout", "slow", "own_code", (FailureItem("x"),))}, "own_code", [("", "x")]),
    ],
)
def test_a_failed_attempt_has_a_code_and_items(turn, code, items):
    world = World(plan_of(stage("a", owns=["a"], retries=0)), {"a": turn}).go()
    world.reopen(world.journal)

    (failure,) = world.run.tasks["a"].failures
    assert (failure.code, items_of(failure)) == (code, items)
    assert set(to_builtins(world.task("a").failures[0])) == {"attempt", "category", "detail"}


def test_a_red_final_gate_names_its_tests():
    commands = {"unit": lambda files: {"t::old": "failed", "t::fine": "passed"}}
    plan = plan_of(stage("a"), gates=[check("unit", junit="report.xml")])
    world = World(plan, {"a": writes({"a": "x"})}, commands).go()

    (gate,) = world.run.final_gates
    assert (gate.code, items_of(gate)) == ("gate_failed", [("gate", "unit"), ("failing", "t::old")])
    assert {"code", "items"}.isdisjoint(to_builtins(summarise(world.run).gates[0]))
    assert "--known-failures" in retry_options(world.run)


def test_an_old_failure_is_not_blamed_for_a_test_with_a_longer_name():
    def unit(files):
        if files:
            return {"t::old": "passed", "t::older": "failed"}
        return {"t::old": "failed", "t::older": "passed"}

    plan = plan_of(stage("a"), gates=[check("unit", junit="report.xml")])
    world = World(plan, {"a": writes({"a": "x"})}, {"unit": unit}).go()
    assert world.status == "failed"
    assert "--known-failures" not in world.run.reason


def test_only_the_own_work_of_a_once_stage_acts_once():
    review = CriticGate(name="review", role="judge")
    plan = plan_of(stage("a", once=True, gates=[review]), stage("b", needs=["a"]))
    script = {"judge:a": verdict("pass"), "a": writes({"a": "x"}), "b": writes({"b": "x"})}
    world = World(plan, script).go()

    assert [(job.caller.task, job.role.name) for job in world.started if acts_once(world.run, job)] == [
        ("a", "coder")
    ]
    assert len(world.calls()) == 3
