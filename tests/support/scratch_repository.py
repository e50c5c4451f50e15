"""A user's repository, a run's store beside it, and a job runner that does shell jobs there."""

import asyncio
import os
import subprocess
import sys
from itertools import count

import pytest

from teamwright.compiler.plan import Executor, Role, Workspace
from teamwright.runtime.git.apply import Step, apply
from teamwright.runtime.git.repository import Repository
from teamwright.runtime.git.store import Store
from teamwright.runtime.model.jobs import (
    AgentJob,
    Caller,
    Check,
    CheckCommand,
    CheckJob,
    JobStart,
    Landing,
    MergeJob,
    Pick,
    PublishJob,
)
from teamwright.runtime.runner.job_runner import JobRunner

BRANCH = "teamwright/run"
AGENT = """
import json, subprocess, sys
done = subprocess.run(["sh", "-ec", sys.argv[1]], stdout=subprocess.PIPE, text=True)
print(json.dumps({"status": "done", "summary": done.stdout.rstrip(), "files": sys.argv[2:]}))
sys.exit(done.returncode)
"""
"""An agent that runs a shell script, and hands on what it printed."""
IDENTITY = {"NAME": "Test User", "EMAIL": "user@example.com"}


class User:
    def __init__(self, root):
        self.root = root

    def sh(self, script):
        who = {
            f"GIT_{role}_{key}": text for role in ("AUTHOR", "COMMITTER") for key, text in IDENTITY.items()
        }
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | who
        done = subprocess.run(["sh", "-ec", script], cwd=self.root, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return os.fsdecode(done.stdout)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.sh("git add -A; git commit -q --allow-empty -m Work")

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def beside(self, name, script):
        """Another repository, which the script makes in `name` next to this one."""
        User(self.root.parent).sh(script)
        return User(self.root.parent / name)

    def everything(self):
        """Every file and folder, those of git included."""
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def on_branch(self):
        return set(self.sh(f"git diff --name-only --no-renames -z HEAD {BRANCH}").split("\0")[:-1])


class Run:
    def __init__(self, user, home, name, ref=None, cwd=None, **workspace):
        self.folder, self.home = home / name, home
        self.workspace = Workspace(**{"sandbox": False, **workspace})
        self.repository = Repository.find(cwd or user.root)
        self.store = Store.create(self.folder / "store", home / "mirror", self.repository)
        self.base = self.store.snapshot(self.repository, ref, self.workspace)
        self.tip, self.landed, self.ids = self.base.commit, [], count(1)
        self.reopen()

    def reopen(self):
        self.store = Store(self.folder / "store")
        self.job_runner = JobRunner(self.folder, self.store, self.repository, self.workspace, home=self.home)

    def perform(self, job):
        return asyncio.run(self.job_runner.perform(job))

    def prepare(self):
        asyncio.run(self.job_runner.prepare(self.tip.id))

    def job(self, script, files=(), reviews=None, access="write", **start):
        return AgentJob(
            id=next(self.ids),
            caller=Caller(run="run", task="task", attempt=1, cycle=1),
            role=Role(name="coder", function="worker", access=access, handoff="change"),
            executor=Executor(
                name="sh", kind="command", command=(sys.executable, "-ISc", AGENT, script, *files)
            ),
            env={"HOME": os.environ["HOME"]},
            start=JobStart(**{"commit": self.tip.id, **start}),
            brief="Work.",
            reviews=reviews,
            closing="Answer.",
            schema={"type": "object", "properties": {"status": {}, "summary": {}, "files": {}}},
            timeout=60,
            idle_timeout=60,
        )

    def agent(self, script, **options):
        return self.perform(self.job(script, **options))

    def sees(self, script, **options):
        """What a shell script prints in an agent's checkout."""
        worked = self.agent(script, **options)
        assert worked.handoff, worked.failure
        return worked.handoff["summary"]

    def check(self, script):
        check = Check(commands=(CheckCommand(command=script),), timeout=60)
        return self.perform(CheckJob(id=next(self.ids), check=check, commit=self.tip.id))

    def merge(self, *changes):
        landings = tuple(Landing(pick(change), f"Change {', '.join(change.files)}") for change in changes)
        return self.perform(MergeJob(id=next(self.ids), onto=self.tip, landings=landings, time=1_700_000_000))

    def land(self, *scripts):
        """Work side by side, then merge."""
        outcomes = [self.agent(script) for script in scripts]
        assert all(worked.handoff for worked in outcomes), outcomes
        merged = self.merge(*(worked.change for worked in outcomes))
        assert merged.commits, merged.problem
        self.tip = merged.commits[-1]
        self.landed += (commit.id for commit in merged.commits)
        return outcomes[-1].change

    def publish(self):
        commits, onto = tuple(self.landed), self.base.branch_root
        return self.perform(PublishJob(id=next(self.ids), branch=BRANCH, onto=onto, commits=commits))

    def apply(self):
        steps = [Step(self.base.commit.id, self.tip.id)]
        return apply(self.repository, self.store, steps, saving_to=self.folder / "replaced").files


def pick(change):
    return Pick(change.commit, change.files)


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A repository with one commit, whose owner has no git settings at all."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "EMAIL"):
        monkeypatch.delenv(name, raising=False)
    user = User(tmp_path / "repo")
    user.root.mkdir()
    user.sh("git init -q -b main")
    user.commit({"README.md": "A project.\n"})
    return user


@pytest.fixture
def start(user, tmp_path):
    """Starts a run in the user's repository, or in another."""
    runs = []

    def start(where=user, **options):
        runs.append(Run(where, tmp_path / "state", f"run{len(runs)}", **options))
        return runs[-1]

    yield start
    for run in runs:
        run.job_runner.close()
