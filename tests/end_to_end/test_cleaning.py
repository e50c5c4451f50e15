"""`clean` frees what it can, keeps what is needed, and is not stopped by a damaged run."""

import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from scenes import stage, writes
from scratch import LIVE


def cleaned(project, *options):
    return project.run("clean", *options, "--json").expect(0).json


def folder_of(project, run):
    return next(project.folder.glob(f"state/repositories/*/runs/{run}"))


def test_a_run_that_status_offers_to_resume_is_kept(project):
    project.blueprint(stage("a", retries=0))
    project.script({"a": [{"exit": 1}, writes("a")]})
    run = project.live().failed().json["run"]
    assert "--retry-blocked" in project.run("status").expect(0).out
    assert "resumed" in cleaned(project)["kept"][run]
    project.resume("--retry-blocked").passed()


def test_a_squash_merged_run_is_freed_once_head_has_all_of_its_files(project):
    project.blueprint(stage("a"))
    project.write("untracked", "mine\n")
    project.script({"a": writes("new", sh="rm README.md")})
    run = project.live().passed().json
    project.git("merge", "--squash", "--quiet", run["branch"])
    assert "never applied" in cleaned(project)["kept"][run["run"]]
    project.git("commit", "--quiet", "--message=Only a part", "new")
    assert "never applied" in cleaned(project)["kept"][run["run"]]
    project.write("unrelated", "x\n")
    project.git("add", "unrelated")
    project.git("commit", "--quiet", "--message=The rest")
    project.git("branch", "-D", run["branch"])
    assert cleaned(project)["removed"] == [run["run"]]


def test_the_mirror_does_not_grow_with_each_gc_and_loses_nothing(project):
    project.write("big", os.urandom(500_000))
    project.blueprint(stage("a"))
    project.script({"a": writes("a")})
    project.git("checkout", "--quiet", "-b", "doomed")
    project.write("README.md", "Only the run will have this.\n")
    project.commit()
    project.git("gc", "--quiet")
    first = project.live().passed().json
    project.git("checkout", "--quiet", "main")
    project.git("branch", "-D", "doomed", first["branch"])
    project.git("reflog", "expire", "--expire=now", "--all")
    for _ in range(3):
        project.git("gc", "--quiet", "--prune=now")
        project.live().passed()
        project.git("gc", "--quiet", "--prune=now")
        assert cleaned(project)["removed"] == []
        files = [path.stat() for path in project.folder.glob("state/repositories/*/mirror/objects/*/*")]
        assert sum(file.st_size for file in files if file.st_nlink == 1) < 50_000
    project.run("apply", first["run"]).expect(0)
    assert project.read("README.md") == "Only the run will have this.\n"


def test_runs_can_be_read_and_cleaned_on_a_full_disk(project):
    unshare, mount = shutil.which("unshare"), shutil.which("mount")
    if not (unshare and mount) or subprocess.run([unshare, "-rm", "true"], capture_output=True).returncode:
        pytest.skip("unshare cannot make a mount namespace here")
    project.blueprint(stage("a", run="head -c 500000 /dev/urandom > big", owns=["big"]))
    script = f"""
        mkdir "$ORCHESTRATE_HOME"; {shlex.quote(mount)} -t tmpfs -o size=8m tmpfs "$ORCHESTRATE_HOME"
        orchestrate run flow --task Build --execute live; orchestrate apply
        cat /dev/zero > "$ORCHESTRATE_HOME/filler" || true
        orchestrate status; orchestrate history; orchestrate report
        orchestrate clean
        head -c 400000 /dev/zero > "$ORCHESTRATE_HOME/room"
    """
    command = [unshare, "-rm", "sh", "-ec", script]
    done = subprocess.run(command, cwd=project.root, env=project.env | LIVE, capture_output=True, text=True)
    assert done.returncode == 0 and "Cleaned 1 run" in done.stdout, done.stdout + done.stderr


def lose_rows(folder):
    with closing(sqlite3.connect(folder / "journal.db")) as journal, journal:
        journal.execute("DELETE FROM events WHERE seq IN (1, 3)")


def nest_deeply(folder):
    script = "for n in $(seq 12); do p=$(printf 'd/%.0s' $(seq 100)); mkdir -p $p; cd $p; done"
    subprocess.run(["sh", "-ec", script], cwd=folder / "store", check=True)


def block_the_lock(folder):
    (folder / "lock").unlink()
    (folder / "lock").mkdir()


DAMAGE = {
    "missing rows": lose_rows,
    "empty journal": lambda folder: (folder / "journal.db").write_bytes(b""),
    "empty facts": lambda folder: (folder / "store/facts.json").write_bytes(b""),
    "no objects": lambda folder: [shutil.rmtree(path) for path in (folder / "store/objects").glob("??")],
    "unreadable lock": block_the_lock,
    "garbled record": lambda folder: (folder / "applied").write_bytes(b"\xff\0"),
    "deep folder": nest_deeply,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_run_stops_no_command_for_the_others(project, damage):
    project.blueprint(stage("a"))
    project.script({"a": [writes("first"), writes("second")]})
    sound, damaged = (project.live().passed().json["run"] for _ in range(2))
    DAMAGE[damage](folder_of(project, damaged))
    if damage in ("garbled record", "deep folder"):
        project.run("apply", damaged).expect(0)
    else:
        message = project.run("apply", damaged).refused()
        assert damaged in message and len(message.splitlines()) >= 2
    assert sound in [run["run"] for run in project.run("history", "--json").expect(0).json]
    project.run("apply", sound).expect(0)
    assert sound in cleaned(project)["removed"]
    # Without its lock, nobody can tell whether a run is still running.
    removable = [sound] if damage == "unreadable lock" else [sound, damaged]
    assert sorted(cleaned(project, "--all")["removed"]) == removable
