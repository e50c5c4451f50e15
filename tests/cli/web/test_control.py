"""Starting and steering runs from the page."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from scenes import BUILD, PLAN, item, plans, stage, writes
from scratch import eventually


@pytest.fixture
def planned(project):
    project.blueprint(PLAN, BUILD)
    project.script({"plan": plans(item("a", "a.txt")), "build/a": writes("a.txt")})


def draft(**keys):
    return {
        "name": "mine",
        "preset": "",
        "seen": "",
        "team": {"goal": "Build it", "blueprint": "flow"} | keys,
    }


def question(update):
    return update["overview"]["questions"][0]["id"]


def test_without_the_live_flag_nothing_starts_and_a_decision_says_what_to_do(project, serve, planned):
    server = serve(live=False)
    assert "ORCHESTRATE_EXECUTE_LIVE=1 orchestrate ui" in server.refused("start", draft())
    assert not project.calls() and not (project.root / "specs/teams").exists()

    run = project.live(autonomy="approve").expect(3).json["run"]
    decision = {"question": question(server.api(f"runs/{run}")), "approved": True}
    obstacle = server.api(f"runs/{run}/decide", decision)
    assert f"ORCHESTRATE_EXECUTE_LIVE=1 orchestrate resume {run}" in obstacle["remedy"]
    assert "ORCHESTRATE_EXECUTE_LIVE" in server.refused(f"runs/{run}/resume", {})
    assert not project.calls("build/a")

    server.api(f"runs/{run}/cancel", {})
    assert project.status().json["status"] == "cancelled"


def test_a_refusal_at_preflight_reaches_the_page(serve, planned):
    message = serve().refused("start", draft(limits={"max_cost_usd": 1}))
    assert "cannot be kept" in message and "max_agent_calls" in message


def test_a_run_outlives_the_server_and_never_sees_its_token(project, serve):
    project.blueprint(stage("work"))
    project.script({"work": writes("a.txt", hold="go")})
    server = serve()
    project.write("click.py", "raise SystemExit('The repository stood in for a library.')")
    server.api("start", draft())
    (project.root / "click.py").unlink()
    (call,) = eventually(project.calls, "the agent")
    server.started.stop()
    project.release("go")
    eventually(lambda: project.status().json["status"] == "passed", "the run to pass")
    assert server.token not in str(call)


def test_approving_a_run_that_is_just_exiting_makes_it_go_on(project, serve, planned):
    server = serve()
    # The run has recorded its stop by now, but it keeps its lock until this notify command ends.
    wait = f"until [ -e {project.desk}/go ]; do sleep 0.1; done"
    linger = f'if grep -q \'"status": *"waiting"\'; then {wait}; fi'
    run = server.api("start", draft(notify=linger))["run"]
    asked = question(server.until(run, "waiting"))
    with ThreadPoolExecutor() as pool:
        approval = pool.submit(server.api, f"runs/{run}/decide", {"question": asked, "approved": True})
        try:
            eventually(lambda: not server.api(f"runs/{run}")["overview"]["questions"], "the decision")
            assert not approval.done()
        finally:
            project.release("go")
        assert approval.result() is None
    server.until(run, "passed")
    assert "not waiting" in server.refused(f"runs/{run}/decide", {"question": asked, "approved": True})


def test_an_update_holds_only_what_is_new_and_a_crash_shows(project, serve):
    project.blueprint(stage("first"), stage("second", needs=["first"]), stage("third", needs=["second"]))
    project.script(
        {"first": writes("a.txt"), "second": writes("b.txt", hold="go"), "third": writes("c", hold="never")}
    )
    server, started = serve(), project.start_live()
    eventually(lambda: project.calls("second"), "the second agent")
    (row,) = server.api("runs")["unfinished"]
    route = f"runs/{row['run']}"
    whole = server.api(route)
    assert [it["job"]["task"] for it in whole["activities"] if it["job"].get("role")] == ["second"]

    project.release("go")
    eventually(lambda: project.calls("third"), "the third agent")
    news = server.api(route, since=whole["version"])
    assert set(news["tasks"]) == {"1:second", "1:third"} and news["order"] is None
    assert news["events"][0]["number"] == whole["events"][-1]["number"] + 1

    started.process.kill()
    server.until(row["run"], "interrupted")
    assert server.api("runs", search="interrupted build")["matching"] == 1
