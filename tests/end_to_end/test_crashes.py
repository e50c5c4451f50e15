"""A run can be stopped at any moment, and loses nothing."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from scenes import stage, writes
from scratch import eventually

from teamwright.runtime.control import launch
from teamwright.runtime.control.run_options import RunOptions
from teamwright.runtime.git.repository import Repository
from teamwright.runtime.storage.journal import FORMAT
from teamwright.runtime.storage.run_folders import Runs

CHAIN = (stage("a", owns=["a"]), stage("b", owns=["b"], needs=["a"]), stage("c", owns=["c"], needs=["b"]))


def latest(project):
    return Runs.of(project.root, project.folder / "state").find()


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda sent: sent.name)
def test_a_signal_leaves_no_agent_and_resume_repeats_nothing_finished(project, sent):
    project.blueprint(*(link | {"retries": 0} for link in CHAIN))
    project.script({"a": writes("a"), "b": [writes("half", sh="sleep 60"), writes("b")], "c": writes("c")})
    started = project.start_live()
    (call,) = eventually(lambda: project.calls("b"), "b is at work")
    assert "another process" in project.resume().refused()
    started.process.send_signal(sent)

    assert started.finish().code == (-sent if sent == signal.SIGKILL else 130)
    eventually(lambda: not is_alive(call["pid"]), "the agent has ended")
    assert project.status().json["status"] == "interrupted"
    ended = project.resume().passed()
    assert project.landed(ended) == {"a", "b", "c"} and len(project.calls("a")) == 1
    assert ended.task("b")["attempts"] == 1 and not (latest(project).path / "checkouts").exists()


def test_a_journal_cut_at_any_event_resumes_to_the_same_branch(project, monkeypatch):
    def appends(name):
        return stage(name, run=f"echo {name} >> log", owns=["log"], gates=[{"run": "test -s log"}])

    project.spec("teams", "default", {"workspace": {"sandbox": False}})
    project.blueprint(appends("first"), appends("second") | {"needs": ["first"]})
    branch, folder = project.live().passed().json["branch"], latest(project)
    whole = shutil.copy(folder.journal, project.desk / "whole.db")
    with closing(sqlite3.connect(whole)) as db:
        (events,) = db.execute("SELECT count(*) FROM events").fetchone()
    monkeypatch.setattr(os, "environ", project.env)

    for cut in range(1, events):
        shutil.copy(whole, folder.journal)
        with closing(sqlite3.connect(folder.journal)) as db, db:
            db.execute("DELETE FROM events WHERE seq > ?", (cut,))
        # A crash leaves the branch where the journal says, or at most one publication ahead.
        known = folder.read()
        project.git("update-ref", f"refs/heads/{branch}", known.branch_tip)
        run = launch.resume(
            Repository(project.root), folder, RunOptions(), retry_blocked=False, watch=lambda *_: None
        )
        assert run.verified and project.git("show", f"{branch}:log") == "first\nsecond\n", cut
        assert len(project.git("rev-list", f"HEAD..{branch}").split()) == 2, cut


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's tmpfs")
def test_a_full_disk_is_a_clear_error_and_resume_works_once_there_is_room(project):
    disk = project.folder / "state"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("filling a disk needs the right to mount a small one")
    try:
        project.blueprint(*(link | {"retries": 0} for link in CHAIN))
        fill = f"cat /dev/zero > {disk}/filler; true"
        project.script({"a": writes("a"), "b": [writes("b", sh=fill), writes("b")], "c": writes("c")})
        assert "room" in project.live().expect(130, "interrupted").json["reason"]
        (disk / "filler").unlink()
        assert project.status().json["status"] == "interrupted"
        assert project.landed(project.resume().passed()) == {"a", "b", "c"} and len(project.calls("a")) == 1
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_journal_from_a_later_version_is_refused_by_name(project):
    project.blueprint(stage("a", run="true"))
    project.live().passed()
    with closing(sqlite3.connect(latest(project).journal)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    assert "Upgrade" in project.run("status").refused() and "Upgrade" in project.resume().refused()


def test_a_run_with_an_unknown_event_is_refused_and_hides_no_other(project):
    project.blueprint(stage("a", run="true"))
    sound, _ = (project.live().passed().json["run"] for _ in range(2))
    with closing(sqlite3.connect(latest(project).journal)) as db, db:
        db.execute("UPDATE events SET event = ? WHERE seq = 2", (b"{}",))
    assert "does not know" in project.run("status").refused()
    assert [run["run"] for run in project.run("history", "--json").expect(0).json] == [sound]


def test_clean_keeps_work_until_it_is_home(project):
    project.blueprint(stage("a"))
    project.script({"a": [writes("first"), writes("second")]})
    first, second = (project.live().passed().json for _ in range(2))
    assert project.run("clean", "--json").expect(0).json["removed"] == []

    project.git("merge", "--quiet", first["branch"])
    assert project.run("clean", "--json").expect(0).json["removed"] == [first["run"]]
    assert "clean" in project.run("diff", first["run"]).refused()
    assert project.status(first["run"]).json["status"] == "passed"
    project.run("apply", second["run"]).expect(0)
    assert project.run("clean", "--json").expect(0).json["removed"] == [second["run"]]
    assert project.read("second") == "x\n"


def test_a_run_that_was_killed_can_be_cancelled_and_keeps_what_landed(project):
    project.blueprint(*CHAIN)
    project.script({"a": writes("a"), "b": writes("b", hold="never")})
    started = project.start_live()
    eventually(lambda: project.calls("b"), "b is at work")
    started.process.kill()
    started.finish()
    project.run("cancel").expect(0)
    status = project.status()
    assert status.json["status"] == "cancelled" and project.landed(status) == {"a"}
    assert "cancelled" in project.resume().refused()


def test_a_power_cut_does_not_repeat_a_stage_that_acts_once(project):
    # SQLite syncs its write-ahead log only at a checkpoint, so the main file alone is sure to be left.
    on_disk, once_results = project.desk / "on-disk.db", project.desk / "deeds"
    act = f"cp $ORCHESTRATE_HOME/repositories/*/runs/*/journal.db {on_disk}; echo deployed >> {once_results}"
    project.spec("teams", "default", {"workspace": {"sandbox": False}})
    project.blueprint(stage("deploy", run=act, once=True))
    project.live().passed()
    shutil.copy(on_disk, latest(project).journal)

    assert project.resume().failed().task("deploy")["state"] == "stuck"
    assert once_results.read_text() == "deployed\n"
