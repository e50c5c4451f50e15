"""Names that are not UTF-8, and streams that are closed or full, give no traceback."""

import os
import subprocess
import sys

import pytest
from scratch import LIVE, ORCHESTRATE

LATIN_1 = os.fsdecode(b"caf\xe9")
GO_LIVE = ["flow", "--task", "Write", "--execute", "live"]


@pytest.fixture(autouse=True)
def flow(project):
    project.blueprint({"id": "write", "run": "pwd; echo text > new.txt", "owns": ["new.txt"]})


def in_shell(project, script, *args):
    command = ["bash", "-c", script, "bash", *ORCHESTRATE, *args]
    return subprocess.run(command, cwd=project.root, env=project.env | LIVE, capture_output=True)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no such file names")
def test_a_run_works_in_folders_whose_names_are_not_utf_8(project):
    project.root = project.root.rename(project.folder / LATIN_1)
    project.env["ORCHESTRATE_HOME"] = str(project.folder / f"state-{LATIN_1}")
    project.run("flow", "--json").expect(0)
    assert project.landed(project.live().passed()) == {"new.txt"}
    project.run("apply", "--json").expect(0)
    assert project.read("new.txt") == "text\n"


def test_a_criterion_is_cleaned_as_a_task_is(project):
    secret = {"SERVICE_TOKEN": "made-up-value-123"}
    ended = project.live("--accept", f"{LATIN_1} made-up-value-123", env=secret)
    (name,) = [gate["name"] for gate in ended.json["gates"]]
    assert name.startswith("caf\ufffd ") and "made-up" not in name


@pytest.mark.parametrize("script", ['"$@" >&-', '"$@" <&- >&- 2>&-', 'set -o pipefail; "$@" 2>&1 | true'])
def test_a_run_needs_nobody_to_read_its_output(project, script):
    done = in_shell(project, script, *GO_LIVE)
    assert done.returncode == 0, done.stderr
    assert project.landed(project.status()) == {"new.txt"}
    assert in_shell(project, script, "status", "--json").stderr == b""


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_output_to_a_full_disk_is_an_error_but_does_not_fail_a_run(project):
    done = in_shell(project, '"$@" >/dev/full', *GO_LIVE)
    assert done.returncode == 0 and b"`orchestrate report` shows it again" in done.stderr
    done = in_shell(project, '"$@" >/dev/full', "--help")
    assert done.returncode == 2 and done.stderr.startswith(b"Error: No space left")
