"""What someone who follows a run through a pipe is told, and what its commits are called."""

import json
import os
import shutil
import subprocess

import pytest
from scenes import stage, writes
from scratch import eventually


def test_a_failure_is_told_with_its_reason(project):
    project.write("test_a.py", "def test_a(): pass\ndef test_b(): pass\n")
    project.blueprint(
        stage("drop", owns=["test_a.py"], gates=["tests"], retries=0),
        stage("crash", run="echo starting; echo no such table >&2; exit 3"),
        stage("find", run="seq 5"),
    )
    project.script({"drop": writes("test_a.py", "def test_a(): pass\n")})
    told = project.live().failed().err
    assert "now missing or skipped: test_a.py::test_b" in told
    assert "It exited with status 3. no such table" in told
    assert "find is done: 5 lines, the last: 5" in told


def test_a_long_setup_is_not_silent(project):
    project.spec(
        "teams", "default", {"workspace": {"setup": f"until [ -e {project.desk}/go ]; do sleep 0.1; done"}}
    )
    project.blueprint(stage("a", run="true"))
    started = project.start_live()
    eventually(lambda: "Getting a checkout ready" in started.err, "a word on the wait")
    project.release("go")
    started.finish().passed()


def test_no_more_setups_run_at_once_than_there_are_cores(project):
    log, room = project.desk / "setups", max(os.cpu_count(), 2)
    setup = f"echo 1 >> {log}; sleep 0.2; echo -1 >> {log}"
    project.spec("teams", "default", {"workspace": {"setup": setup, "sandbox": False}})
    project.blueprint(stage("a", run="true", for_each=list(range(room + 3))))
    project.live("--workers", room + 3).passed()
    steps = [int(step) for step in log.read_text().split()]
    assert max(sum(steps[:end]) for end in range(len(steps))) <= room < steps.count(1)


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not on PATH")
def test_a_setup_that_runs_for_each_tree_is_pointed_out_once(project):
    for program in ("npm", "node"):
        (project.bin / program).symlink_to(shutil.which(program))
    # This build lists the root folder, so each new file there makes it run again.
    project.write("package.json", json.dumps({"scripts": {"prepare": "ls > built"}}))
    project.write(".npmrc", "offline=true\nupdate-notifier=false\n")
    project.write(".gitignore", "built\n")
    subprocess.run(["npm", "install", "--no-audit"], cwd=project.root, env=project.env, check=True)
    chain = zip("abc", ([], ["a"], ["b"]), strict=True)
    gates = [{"run": "true"}]
    project.blueprint(*(stage(id, run=f"touch {id}", owns=[id], needs=it, gates=gates) for id, it in chain))
    assert project.live().passed().err.count("`workspace.setup`") == 1


def test_the_commit_of_an_item_names_it(project):
    project.blueprint(stage("each", for_each=["a.js"], owns=["{{ item }}"]))
    project.script({"each/a.js": writes("a.js") | {"handoff": {"summary": "Use let"}}})
    branch = project.live().passed().json["branch"]
    assert project.git("log", "-1", "--format=%s", branch) == "a.js: Use let\n"
