"""A folder to run jobs in, beside a user's repository, a state folder and a HOME, all made for the test."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from teamwright.compiler.capabilities import CLIS
from teamwright.compiler.plan import Executor, Role, Workspace
from teamwright.runtime.checks.run import run_check
from teamwright.runtime.context.job_context import JobContext
from teamwright.runtime.ecosystems.discovery import discover, find_lock_files
from teamwright.runtime.model.jobs import AgentJob, Caller, Check, CheckJob, CommandJob, JobStart
from teamwright.runtime.processes.log import Log
from teamwright.runtime.runner.agent import run_agent
from teamwright.runtime.runner.command import run_command

CALLER = Caller(run="r1", task="build/api", attempt=2, cycle=1, item={"id": "api"})
CODER = Role(name="coder", function="worker", access="write", handoff="change")
SCHEMA = {
    "type": "object",
    "properties": {
        "status": {"enum": ["done", "unchanged", "blocked"]},
        "summary": {"type": "string"},
        "files": {"type": "array", "items": {"type": "string"}},
        "notes": {"type": "string"},
    },
    "required": ["status", "summary", "files"],
}


def forget_environment():
    """The runtime reads its environment once, as a process's does not change outside tests."""
    for name, module in list(sys.modules.items()):
        if name.startswith("teamwright.runtime") and not name.endswith((".reaper", ".process_tree")):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.startswith("Z")


def eventually(holds, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := holds()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def _shadows(folder):
    """Stands before the machine's PATH, so that no test can start an agent CLI that is installed there."""
    write(folder, dict.fromkeys(CLIS, "#!/bin/sh\nexit 127\n"))
    for kind in CLIS:
        (folder / kind).chmod(0o755)
    return folder


class Place:
    def __init__(self, root, monkeypatch):
        self.root, self._monkeypatch = root, monkeypatch
        self.home, self.user, self.state = root / "home", root / "user", root / "state"
        self.folder, self.temp = self.state / "checkout", self.state / "temp"
        for folder in (self.home, self.user, self.folder, self.temp):
            folder.mkdir(parents=True)
        self.log = Log(self.state / "job.log")
        self.workspace, self.readable = Workspace(), ()
        folders = (_shadows(root / "shadows"), Path(sys.executable).parent, os.environ["PATH"])
        self.path = os.pathsep.join(map(str, folders))
        rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        for name in list(os.environ):
            monkeypatch.delenv(name)
        self.setenv(HOME=self.home, PATH=self.path, LANG="C.UTF-8", RUSTUP_HOME=rustup)
        self.setenv(ORCHESTRATE_ALLOW_UNCONFINED=1)

    def setenv(self, **values):
        for name, value in values.items():
            self._monkeypatch.setenv(name, str(value))
        forget_environment()

    @property
    def context(self):
        return JobContext(
            self.folder, self.temp, self.log, self.workspace, self.user, self.state, self.readable
        )

    @property
    def logged(self):
        return self.log.path.read_text()

    def command_job(self, command, **fields):
        fields = {"timeout": 60, "idle_timeout": 60} | fields
        return CommandJob(id=1, caller=CALLER, command=command, start=JobStart(commit=None), **fields)

    def run(self, command, **fields):
        return asyncio.run(run_command(self.command_job(command, **fields), self.context))

    def agent_job(self, executor, **fields):
        usual = {"caller": CALLER, "role": CODER, "schema": SCHEMA, "timeout": 60, "idle_timeout": 60}
        fields = usual | {"brief": "Do the work.", "closing": "Answer in JSON."} | fields
        return AgentJob(
            id=1, executor=Executor(name="mine", **executor), start=JobStart(commit=None), **fields
        )

    def ask(self, executor, diff=None, **fields):
        return asyncio.run(run_agent(self.agent_job(executor, **fields), self.context, diff))

    def check(self, *runners, **fields):
        check = Check(commands=runners, **{"timeout": 120} | fields)
        return asyncio.run(run_check(CheckJob(id=1, check=check, commit=""), self.context))

    def found(self, files, kind="tests"):
        """Fills the checkout with a base, and gives that base's runners."""
        write(self.folder, files)
        read = {path: text.encode() for path, text in files.items()}.__getitem__
        return discover(files, read, self.user, find_lock_files(files, read)).get(kind, ())


@pytest.fixture
def place(tmp_path, monkeypatch):
    made = Place(tmp_path, monkeypatch)
    yield made
    made.log.close()
    forget_environment()
