import os
import subprocess
import sys
from functools import lru_cache
from textwrap import dedent

import pytest

from teamwright.compiler import api
from teamwright.compiler.resolve import catalog
from teamwright.compiler.resolve.spec import Spec

REMEMBERED_SPEC = lru_cache(maxsize=512)(Spec)


class Specs:
    """A repository that holds only specs."""

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / "specs" / (name if "." in name else f"{name}.yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return path

    def lint(self, *files):
        return api.lint(self.root, files=files)

    def errors(self):
        return [found for found in self.lint() if found.severity == "error"]

    def rules(self):
        return [found.rule for found in self.errors()]

    def plan(self, blueprint="flow", **options):
        return api.compile_plan(self.root, blueprint=blueprint, **options)

    def command(self, *words, cwd=None):
        argv = [sys.executable, "-m", "teamwright.cli", *words]
        env = os.environ | {"PATH": os.devnull}  # So that no agent CLI on this machine can be found.
        return subprocess.run(argv, cwd=cwd or self.root, env=env, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def read_each_spec_once(monkeypatch):
    """A spec follows from its path and bytes alone, and most are the same from one test to the next."""
    monkeypatch.setattr(catalog, "Spec", REMEMBERED_SPEC)


@pytest.fixture
def specs(tmp_path, monkeypatch):
    root = tmp_path / "repo"
    (root / ".git").mkdir(parents=True)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ORCHESTRATE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(root)
    return Specs(root)


@pytest.fixture
def assert_current(request):
    """Compares a file with what it should hold. `--snapshot-update` rewrites it."""

    def check(path, text):
        if request.config.getoption("--snapshot-update"):
            path.write_text(text, "utf-8")
        assert path.read_text("utf-8") == text, f"{path.name} is out of date; run pytest --snapshot-update"

    return check
