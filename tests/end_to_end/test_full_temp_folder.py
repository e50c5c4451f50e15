"""A full TMPDIR interrupts the run. It spends no retry, and makes no check red."""

import json
import shutil
import subprocess

import pytest
from scratch import LIVE, ORCHESTRATE

FILL = 'head -c 9000000 /dev/zero > "$TMPDIR/big"'


@pytest.fixture
def on_small_disk(project):
    """Runs the blueprint with TMPDIR on a disk of 8 MB, after a command that may fill it."""
    unshare, mount = shutil.which("unshare"), shutil.which("mount")
    disk = project.folder / "small"
    disk.mkdir()
    mounting = f"{mount} -t tmpfs -o size=8m,nr_inodes=200 tmpfs {disk}"
    if not unshare or subprocess.run([unshare, "-rm", "sh", "-c", mounting], capture_output=True).returncode:
        pytest.skip("needs unshare, with the right to mount a tmpfs")

    def run(before="true"):
        arguments = ["flow", "--task", "Write", "--execute", "live", "--json"]
        command = [unshare, "-rm", "sh", "-c", f'{mounting}; {before}; exec "$@"', "sh", *ORCHESTRATE]
        env = project.env | LIVE | {"TMPDIR": str(disk)}
        done = subprocess.run([*command, *arguments], cwd=project.root, env=env, capture_output=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ('head -c 8000000 /dev/zero > "$TMPDIR/other"', f"{FILL} 2>/dev/null"),
        ('for n in $(seq 188); do touch "$TMPDIR/$n"; done', 'cd "$TMPDIR" && touch $(seq 20) 2>/dev/null'),
        ("true", f'{FILL}; code=$?; rm "$TMPDIR/big"; exit $code'),
        ("true", f"{FILL} 2>/dev/null"),
    ],
    ids=["full already", "no inodes", "the job tidies up", "the job says nothing"],
)
def test_a_job_is_not_blamed(project, on_small_disk, before, command):
    project.blueprint({"id": "work", "run": command, "retries": 0})
    run = on_small_disk(before)
    assert run["status"] == "interrupted" and "small" in run["reason"] and "no room" in run["reason"]
    assert project.resume().passed().categories("work") == []


def test_a_check_is_not_red(project, on_small_disk):
    project.script({"code": {"write": {"new.txt": "text"}}})
    project.blueprint({"id": "code", "role": "coder", "gates": [{"name": "big", "run": FILL}]})
    assert on_small_disk()["status"] == "interrupted"
    resumed = project.resume().passed()
    assert resumed.json["red_at_base"] == [] and resumed.categories("code") == []


def test_a_job_that_fails_by_itself_is_blamed(project, on_small_disk):
    project.blueprint({"id": "work", "run": "exit 1", "retries": 0})
    assert on_small_disk()["status"] == "failed"
