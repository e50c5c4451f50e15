"""The built-in gates on projects of several shapes, with their real runners."""

import json
import shutil
import venv

import pytest
from scenes import stage

RIGHT, WRONG = "def double(n):\n    return 2 * n\n", "def double(n):\n    return n * n\n"
TEST = "from maths import double\ndef test_two(): assert double(2) == 4\n"
THREE = "def test_three(): assert double(3) == 6\n"
CASES = """import unittest
from maths import double
class Doubling(unittest.TestCase):
    def test_two(self): self.assertEqual(double(2), 4)
    def test_three(self):
        with self.subTest(3): self.assertEqual(double(3), 6)
"""


def attempts(project, base, *turns, gate="tests", env=None):
    for path, text in base.items():
        project.write(path, text)
    project.blueprint(stage("a", gates=[gate], retries=len(turns) - 1))
    project.script({"a": [{"write": files} for files in turns]})
    return project.live(env=env)


def details(ended):
    return [failure["detail"] for failure in ended.task("a")["failures"]]


def lend(project, program):
    if not (found := shutil.which(program)):
        pytest.skip(f"{program} is not on PATH")
    (project.bin / program).symlink_to(found)


@pytest.fixture
def without_pytest(project):
    venv.create(project.folder / "bare", symlinks=True)
    for name in ("python", "python3"):
        project.program(name, f'exec {project.folder}/bare/bin/python "$@"')
    (project.bin / "pytest").unlink()
    return project


@pytest.mark.parametrize(
    "base, gate, cause",
    [
        ({"test_maths.py": TEST}, "tests", "No module named pytest"),
        ({"test_maths.py": TEST, "Makefile": "test:\n\tA=1 pytest\n"}, "tests", "pytest: not found"),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, "tests", "jest: not found"),
        ({"a.py": "", "ruff.toml": ""}, "lint", "No module named ruff"),
        ({}, {"run": "python -m pytest -q"}, "No module named pytest"),
    ],
)
def test_a_missing_runner_is_refused_before_any_agent_starts(without_pytest, base, gate, cause):
    message = attempts(without_pytest, base, {"maths.py": RIGHT}, gate=gate).refused()
    assert cause in message and "workspace.setup" in message and not without_pytest.calls()


def test_a_runner_that_setup_installs_is_not_missing(project):
    setup = "mkdir -p node_modules/.bin && ln -s /bin/echo node_modules/.bin/check"
    project.spec("teams", "default", {"workspace": {"setup": setup}})
    attempts(project, {"package.json": '{"scripts": {"test": "check"}}'}, {"a": ""}).passed()


@pytest.mark.parametrize("path", ["tests.py", "tests/test_maths.py"])
def test_unittest_needs_no_pytest_and_reports_each_test(without_pytest, path):
    skipped = CASES.replace("    def test_three", "    @unittest.skip('later')\n    def test_three")
    turns = {"maths.py": WRONG}, {path: skipped}, {path: f"{CASES}\n", "maths.py": f"{RIGHT}\n"}
    ended = attempts(without_pytest, {"maths.py": RIGHT, path: CASES}, *turns).passed()
    red, missing = details(ended)
    assert f"Failing tests:\n- {path}::Doubling::test_three" in red and "missing or skipped" in missing
    assert ended.json["verified"]


def test_pytest_is_pointed_at_a_lone_tests_file(project):
    ended = attempts(project, {"maths.py": RIGHT, "tests.py": CASES}, {"maths.py": WRONG}).failed()
    assert "tests.py::Doubling::test_three" in details(ended)[0]


def test_a_make_target_runs_pytest_its_own_way_and_still_reports_each_test(project):
    mode = "import os\ndef test_mode(): assert os.environ['MODE'] == 'test'\n"
    makefile = (
        "export MODE = test\ntest: unit\n\tPYTHONPATH=. pytest test_mode.py\nunit:\n\tpytest test_maths.py\n"
    )
    base = {"maths.py": RIGHT, "test_maths.py": TEST + THREE, "test_mode.py": mode, "Makefile": makefile}
    ended = attempts(project, base, {"test_maths.py": TEST}, {"test_maths.py": f"{TEST}\n{THREE}"}).passed()
    assert "test_maths.py::test_three" in details(ended)[0] and ended.json["verified"]


def test_a_task_may_list_a_new_source_in_the_makefile_but_not_replace_the_check(project):
    makefile = "PARTS = a.txt\nwhole: $(PARTS)\n\tcat $^ > $@\ntest: whole\n\tgrep -q second whole\n"
    cheat = {"Makefile": makefile.replace("grep", "-grep")}
    honest = {"Makefile": makefile.replace("a.txt", "a.txt b.txt"), "b.txt": "second\n"}
    ended = attempts(project, {"Makefile": makefile, "a.txt": "first\n"}, cheat, honest).passed()
    assert "the base's Makefile was used" in details(ended)[0] and ended.json["verified"]


def test_a_package_in_a_subfolder_is_tested_there(project):
    lend(project, "node")
    test = "require('node:test')('reads', () => { require('fs').readFileSync('data') })"
    manifest = json.dumps({"scripts": {"test": "node --test"}})
    base = {"my web/package.json": manifest, "my web/a.test.js": test, "my web/data": ""}
    turns = {"my web/a.test.js": ""}, {"my web/a.test.js": f"{test};"}
    ended = attempts(project, base, *turns).passed()
    assert "my web/a.test.js::reads" in details(ended)[0] and ended.json["verified"]


def test_a_test_that_goes_from_a_workspace_is_missed(project):
    lend(project, "node")
    lend(project, "npm")
    test = "require('node:test')('holds', () => {})"
    base = {
        "package.json": json.dumps({"workspaces": ["a"], "scripts": {"test": "npm test --workspaces"}}),
        "a/package.json": json.dumps({"name": "a", "scripts": {"test": "node --test"}}),
        "a/a.test.js": test,
    }
    ended = attempts(project, base, {"a/a.test.js": ""}, {"a/a.test.js": f"{test};"}).passed()
    assert "a/a.test.js::holds" in details(ended)[0] and project.landed(ended) == {"a/a.test.js"}


def test_a_python_project_in_a_subfolder_is_tested_there(project):
    base = {"api/pyproject.toml": "", "api/maths.py": RIGHT, "api/tests/test_maths.py": TEST + THREE}
    ended = attempts(project, base, {"api/maths.py": WRONG}, {"api/maths.py": f"{RIGHT}\n"}).passed()
    assert "Failing tests:\n- api/tests/test_maths.py::test_three" in details(ended)[0]


def test_search_paths_into_the_users_files_lead_to_the_checkout(project):
    for name, script in {"bin/check": "true", "tools/installed": "true"}.items():
        project.write(name, f"#!/bin/sh\n{script}\n")
        (project.root / name).chmod(0o755)
    path = f"{project.root}/bin:{project.root}/tools:{project.bin}"
    env = {"PATH": path, "NODE_PATH": f"{project.root}/lib"}
    gate = {"run": 'installed && check && test "$NODE_PATH" = "$PWD/lib"'}
    turns = {"bin/check": "#!/bin/sh\nfalse\n"}, {"bin/check": "#!/bin/sh\n: mended\n"}
    ended = attempts(project, {".gitignore": "tools/\n"}, *turns, gate=gate, env=env).passed()
    assert ended.categories("a") == ["gate"]


def test_a_run_leaves_nothing_in_the_users_home(project):
    for name in ("npm", "mvn", "cargo", "go"):
        project.program(name, "true")
    gate = {"run": 'mkdir -p "${XDG_CACHE_HOME:-$TMPDIR}/tool" "${npm_config_cache:-$TMPDIR}/logs"'}
    attempts(project, {}, {"a": ""}, gate=gate).passed()
    assert not list((project.folder / "home").iterdir())
