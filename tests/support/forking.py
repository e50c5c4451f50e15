"""A project whose short commands skip the start of Python, which is most of what they cost.

Each still has a process and an environment of its own: it is forked from a server that has only imported.
"""

import multiprocessing
import os
import sys
from contextlib import closing

import pytest
from scratch import Ended, Project

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *("pytest", "jsonschema", "jinja2.sandbox", "lark", "networkx"),
        *(f"teamwright.compiler.{name}" for name in ("linting", "planning", "validation")),
        *(f"teamwright.cli.{name}" for name in ("main", "run", "status", "views.preview")),
    ]
)


@pytest.fixture
def project(tmp_path):
    with closing(ForkingProject(tmp_path)) as project:
        yield project


class ForkingProject(Project):
    def run(self, *args, env=None, cwd=None):
        """With `env`, as for a live run, it is started as from a shell."""
        if env:
            return super().run(*args, env=env, cwd=cwd)
        out, err = self.desk / "forked.out", self.desk / "forked.err"
        place = (cwd or self.root, self.env, out, err)
        process = _PROCESSES.Process(target=_orchestrate, args=([*map(str, args)], *place))
        process.start()
        process.join(60)
        process.kill()
        return Ended(process.exitcode, out.read_bytes(), err.read_text("utf-8"))

    def blueprint(self, *stages, **keys):
        """A preview leaves the plan in the cache, so that a live run need not load the compiler."""
        super().blueprint(*stages, **keys)
        self.run("flow")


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
