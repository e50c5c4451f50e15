"""A project whose commands skip the start of Python, which is most of what a short one costs.

Each still has a process, a session and an environment of its own. It is forked from a server that has only
imported.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from scratch import Project, Started

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *("pytest", "jsonschema", "jinja2.sandbox", "lark", "networkx", "uvicorn"),
        *(f"teamwright.compiler.{name}" for name in ("lint.driver", "api.planning", "schema.validation")),
        *(f"teamwright.runtime.control.{name}" for name in ("launch", "results", "steering")),
        *(
            f"teamwright.cli.{name}"
            for name in ("main", "commands.run", "commands.status", "views.preview", "web.server")
        ),
    ]
)


@pytest.fixture
def project(tmp_path):
    with closing(ForkingProject(tmp_path)) as project:
        yield project


class ForkingProject(Project):
    def start(self, *args, env=None, cwd=None):
        """Python reads some variables only as it starts, so with one of those it really starts."""
        if any(name.startswith(("PYTHON", "LC_")) for name in self.env | (env or {})):
            return super().start(*args, env=env, cwd=cwd)
        files = self.desk / f"command-{len(self._started)}"
        self._started.append(_Forked([*map(str, args)], files, cwd or self.root, self.env | (env or {})))
        return self._started[-1]


class _Forked(Started):
    def __init__(self, args, files, cwd, env):
        self._out, self._err = files.with_suffix(".out"), files.with_suffix(".err")
        self._out.touch()
        self._err.touch()
        self.process = _Process(target=_in_a_session, args=(args, cwd, env, self._out, self._err))
        self.process.start()


class _Process(_PROCESSES.Process):
    """With the methods of `subprocess.Popen` that tests use."""

    def wait(self, seconds=None):
        self.join(seconds)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired("orchestrate", seconds)
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _in_a_session(*command):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _orchestrate(*command)


def _orchestrate(args, cwd, env, out, err):
    from teamwright.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, (path, mode) in enumerate([(os.devnull, "rb"), (out, "wb"), (err, "wb")]):
        with open(path, mode) as file:  # noqa: PTH123
            os.dup2(file.fileno(), number)
    sys.argv[1:] = args
    main(prog_name="orchestrate")
