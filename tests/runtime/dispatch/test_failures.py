import signal

import pytest
from farm import Farm, Server, free_port
from scenes import stage, writes
from scratch import LIVE, eventually


def held(project, *ids, once=()):
    """Stages side by side, whose agents wait until their id is released."""
    project.blueprint(*(stage(id, owns=[f"{id}.txt"], once=id in once, retries=0) for id in ids))
    project.script({id: writes(f"{id}.txt", hold=id) for id in ids})


def test_a_dead_workers_job_runs_elsewhere_unless_it_acts_once(project, farm):
    farm.spec(worker_timeout=2)
    held(project, "plain", "deploy", once=["deploy"])
    farm.hire("ada")
    run = farm.start()
    assert farm.holder("plain") == farm.holder("deploy") == "ada"
    farm.signal("ada")
    farm.hire("bo")
    eventually(lambda: len(project.calls("plain")) == 2, "it runs again")
    project.release("plain")
    project.release("deploy")

    ended = run.finish().failed()
    plain, deploy = ended.task("plain"), ended.task("deploy")
    assert (plain["state"], plain["attempts"], plain["failures"], plain["worker"]) == ("done", 1, [], "bo")
    assert deploy["state"] == "stuck" and "unknown" in deploy["failures"][0]["detail"]
    assert len(project.calls("deploy")) == 1 and project.landed(ended) == {"plain.txt"}


def test_resume_takes_over_the_jobs_of_a_dead_coordinator(project, farm):
    ids = ("early", "deploy", "late")
    held(project, *ids, once=["deploy"])
    farm.hire("ada", "bo")
    run = farm.start()
    holders = {id: farm.holder(id) for id in ids}
    run.process.kill()
    project.release("early")
    farm.hears(holders["early"], "(early) has ended")

    resumed = project.start("resume", "--json", env=LIVE)
    eventually(lambda: "early landed" in resumed.err, lambda: resumed.err)
    project.release("deploy")
    project.release("late")
    ended = resumed.finish().passed()
    assert project.landed(ended) == {f"{id}.txt" for id in ids}
    assert len(project.calls()) == ended.json["agent_calls"] == 3 and farm.refs() == []


@pytest.mark.parametrize(("command", "statuses"), [("cancel", ["cancelled"]), ("clean --all", [])])
def test_the_jobs_and_refs_of_an_interrupted_run_can_be_ended(project, farm, command, statuses):
    held(project, "work")
    farm.hire("ada")
    run = farm.start()
    farm.holder("work")
    run.process.send_signal(signal.SIGINT)
    assert "orchestrate cancel" in run.finish().expect(130, "interrupted").json["reason"]
    project.run(*command.split()).expect(0)
    farm.hears("ada", "is cancelled")
    assert [it["status"] for it in project.run("history", "--json").json] == statuses
    eventually(lambda: farm.refs() == [], farm.refs)


def test_clean_removes_the_refs_that_a_run_could_not(project, farm):
    held(project, "work")
    project.release("work")
    farm.hook("pre-receive", "! grep -q ' 00000000'")
    farm.hire("ada")
    assert "orchestrate clean" in farm.live().passed().err and farm.refs()
    farm.hook("pre-receive", "true")
    project.run("clean").expect(0)
    assert farm.refs() == []


@pytest.mark.parametrize("durable", [True, False], ids=["with its records", "without"])
def test_a_run_outlives_a_restart_of_the_server(project, temporal, request, durable):
    server = Server(temporal, project.desk, durable=durable)
    request.addfinalizer(server.kill)
    farm = Farm(project, server)
    held(project, "deploy", once=["deploy"])
    farm.hire("ada")
    run = farm.start()
    farm.holder("deploy")
    server.kill()
    project.release("deploy")
    farm.hears("ada", "has ended")
    eventually(lambda: f"{server.address} does not answer" in run.err, lambda: run.err)
    server.start()
    assert project.landed(run.finish().passed()) == {"deploy.txt"} and len(project.calls()) == 1
    farm.signal("ada")  # It would try to take its leave of a server that is gone.


def test_a_worker_that_cannot_push_starts_no_agent(project, farm):
    held(project, "work")
    farm.hook("pre-receive", "! grep -q /letters/")
    farm.hire("ada")
    reason = farm.live().expect(130, "interrupted").json["reason"]
    assert "worker ada" in reason and "cannot be used" in reason
    assert project.calls() == [] and farm.refs() == []


def test_a_run_says_that_it_waits_for_a_busy_worker(project, farm):
    farm.spec(patience=1)
    held(project, "work")
    farm.hire("ada", options=("--slots", "1"))
    runs = [farm.start(), farm.start()]
    eventually(lambda: any("busy with other runs" in run.err for run in runs), "one of them says so")
    project.release("work")
    for run in runs:
        run.finish().passed()


def test_a_worker_drains_and_the_run_then_says_that_it_has_none(project, farm):
    farm.spec(patience=1)
    project.blueprint(stage("first"), stage("second", needs=["first"]))
    project.script({"first": writes("1.txt", hold="go"), "second": writes("2.txt")})
    farm.hire("ada")
    run = farm.start()
    farm.holder("first")
    farm.signal("ada", signal.SIGTERM)
    farm.hears("ada", "Draining")
    project.release("go")
    farm.workers["ada"].finish().expect(0)
    assert not list(farm.home("ada").glob("state/workers/runs/*"))

    stopped = run.finish().expect(130, "interrupted")
    assert stopped.task("first")["state"] == "done" and "No worker serves" in stopped.json["reason"]
    farm.hire("bo")
    assert project.landed(project.resume().passed()) == {"1.txt", "2.txt"} and len(project.calls()) == 2


def test_a_remote_that_goes_away_is_told_and_waited_for(project, farm):
    held(project, "work")
    farm.hire("ada")
    run = farm.start()
    farm.holder("work")
    away = farm.remote.rename(project.folder / "away")
    project.release("work")
    eventually(lambda: "cannot be used" in run.err, lambda: run.err)
    away.rename(farm.remote)
    assert project.landed(run.finish().passed()) == {"work.txt"} and len(project.calls()) == 1


def test_a_worker_of_another_version_does_nothing(project, farm):
    held(project, "work")
    record = project.folder / "other/teamwright-9.9.dist-info/METADATA"
    record.parent.mkdir(parents=True)
    record.write_text("Name: teamwright\nVersion: 9.9\n")
    farm.hire("ada", env={"PYTHONPATH": str(record.parent.parent)})
    checked, unchecked = farm.start(), farm.start("--preflight", "none")
    assert "worker ada cannot serve this run. It runs Teamwright version 9.9" in checked.finish().refused()
    assert "version 9.9" in unchecked.finish().expect(130).json["reason"]
    assert project.calls() == [] and farm.refs() == []


@pytest.mark.parametrize(
    ("keys", "words", "stops_a_worker"),
    [
        (lambda: {"address": f"127.0.0.1:{free_port()}"}, "No Temporal server answers at 127.0.0.1", True),
        (lambda: {"git_remote": "../nowhere.git"}, "nowhere.git cannot be used", True),
        (lambda: {"namespace": "elsewhere"}, "namespace `elsewhere`", True),
        (lambda: {"api_key_env": "FARM_KEY"}, "variable FARM_KEY, which is not set", True),
        (lambda: {"patience": 1}, "orchestrate worker --dispatch farm", False),
    ],
    ids=["server", "remote", "namespace", "key", "worker"],
)
def test_what_is_missing_is_named_before_anything_runs(project, farm, keys, words, stops_a_worker):
    farm.spec(**keys())
    held(project, "work")
    started = [farm.start()]
    started += [project.start("worker", "--dispatch", "farm", env=LIVE)] if stops_a_worker else []
    assert all(words in it.finish().refused() for it in started)
    assert project.run("history", "--json").json == [] and farm.refs() == []
