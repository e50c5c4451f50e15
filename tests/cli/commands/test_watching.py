"""Following and steering a run from another terminal."""

import re

import pytest
from scenes import stage, writes
from scratch import eventually

QUICK = ("--limit", "check_interval=0.05")


@pytest.fixture
def held(project):
    """A blueprint whose first agent waits for the test."""
    project.blueprint(stage("first", owns=["a"]), stage("second", owns=["b"], needs=["first"]))
    project.script(
        {"first": writes("a", say="reading the code", hold="go"), "second": writes("b", say="last words")}
    )
    return project


@pytest.fixture
def running(held):
    started = held.start_live(*QUICK)
    eventually(held.calls, "the agent has started")
    eventually(lambda: "reading the code" in held.run("status").out, "status says what the agent is doing")
    return started


def test_each_preset_shows_more_than_the_one_before(held, running):
    views = [
        held.run("hud", "--preset", it).expect(0).out for it in ("minimal", "compact", "focused", "full")
    ]
    assert views[0].count("\n") == 1 and "0 of 2 tasks done" in views[0]
    assert sorted(set(views), key=len) == views and "needs first" in views[2]
    assert "\x1b" not in "".join(views)
    assert held.status().json["now"] == {"first": "reading the code", "second": "needs first"}


def test_watchers_follow_the_run_and_end_with_it(held, running, terminal):
    plain, as_json = held.start("status", "--watch"), held.start("status", "--watch", "--json")
    json_logs = held.start("logs", "--follow", "--json")
    logs, redrawn = held.start("logs", "--follow"), terminal("hud", "--watch")
    eventually(lambda: plain.out and as_json.err and "reading the code" in logs.out, "they are watching")
    redrawn.wait_for("reading the code")
    held.release("go")
    running.finish().passed()
    assert "second landed" in plain.finish().expect(0).out and "2 of 2 tasks done" in redrawn.finish(0)
    assert "second landed" in as_json.finish().passed().err
    assert "last words" in json_logs.finish().expect(0).json[-1]["log"]
    assert logs.finish().expect(0).out.count("reading the code") == logs.out.count("last words") == 1


def test_a_watcher_ends_when_the_run_is_killed(held, running):
    watcher = held.start("status", "--watch")
    eventually(lambda: watcher.out, "it is watching")
    running.process.kill()
    assert "interrupted" in watcher.finish().expect(0).out and "orchestrate resume" in watcher.out


def test_a_run_can_be_told_paused_and_cancelled(held, running):
    assert "will be told" in held.run("say", "Use tabs").expect(0).out
    assert "pauses" in held.run("pause", "--json").expect(0).json["message"]
    assert "pausing" in held.run("status").out
    held.release("go")
    assert "Message for the team: Use tabs" in running.finish().expect(3, "paused").err
    assert "is cancelled" in held.run("cancel").expect(0).out
    assert held.status().json["status"] == "cancelled"


def test_the_live_table_shows_the_work_and_ctrl_c_leaves_the_terminal_tidy(held, terminal):
    held.write("Makefile", "test:\n\ttest -e b\n")
    held.spec("teams", "default", {"acceptance": ["tests"]})
    run = terminal("flow", "--task", "x", "--execute", "live", *QUICK)
    run.wait_for("Red at the base: tests")
    run.wait_for("reading the code")
    run.type("\x03")
    assert "orchestrate resume" in run.finish(130).partition("Interrupted")[2]
    assert run.raw.rindex("\x1b[?25h") > run.raw.rindex("\x1b[?25l"), "the cursor is shown again"


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_is_for_terminals_that_want_it(project, terminal, env, coloured):
    project.blueprint(stage("a", run="true"))
    run = terminal("flow", "--execute", "live", env=env)
    run.finish(0)
    assert bool(re.search(r"\x1b\[[\d;]*m", run.raw)) is coloured
