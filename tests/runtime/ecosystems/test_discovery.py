import json
import subprocess
import sys

import pytest
from sites import write

TESTS = {"tests/test_a.py": ""}


def commands(place, files, kind="tests"):
    return [runner.command for runner in place.found(files, kind)]


def program(folder, name):
    write(folder, {name: ""})
    (folder / name).chmod(0o755)


def scripts(**texts):
    return {"package.json": json.dumps({"scripts": texts})}


def test_test_files_alone_find_pytest(place):
    assert commands(place, TESTS) == [("python3", "-m", "pytest", "-q")]


@pytest.mark.parametrize(
    "files",
    [
        {"calc.py": ""},
        {"node_modules/x/test_a.py": "", "examples/go.mod": "", "examples/a_test.go": ""},
        scripts(test='echo "Error: no test specified" && exit 1'),
        {"package.json": "{ not json"},
        {"package.json": '{"scripts": []}'},
        {"Makefile": "test := 1\nall:\n"},
    ],
)
def test_nothing_is_made_up(place, files):
    assert commands(place, files) == []


def test_the_interpreter_is_the_one_the_user_would_use(place):
    program(place.user, ".venv/bin/python")
    assert commands(place, TESTS)[0][0] == f"{place.user}/.venv/bin/python"
    program(place.home, "active/bin/python")
    place.setenv(VIRTUAL_ENV=place.home / "active")
    assert commands(place, TESTS)[0][0] == f"{place.home}/active/bin/python"
    program(place.home, "bin/uv")
    place.setenv(PATH=place.home / "bin")
    assert commands(place, TESTS | {"uv.lock": ""})[0][0] == "python"


def test_a_tool_that_is_installed_on_its_own_is_called_so(place):
    program(place.home, "system/python3")
    program(place.home, "pipx/pytest")
    place.setenv(PATH=f"{place.home}/system:{place.home}/pipx")
    assert commands(place, TESTS) == [("pytest", "-q")]


def test_python_tools_are_found_by_their_settings(place):
    files = {"a.py": "", "pyproject.toml": '[tool.ruff.lint]\n[tool.mypy]\nstrict = true\nfiles = ["a.py"]\n'}
    assert commands(place, files, "lint")[0][-3:] == ("ruff", "check", ".")
    assert commands(place, files, "types")[0][-1] == "mypy"
    assert commands(place, {"a.py": ""}, "lint") == []


@pytest.mark.parametrize(
    "texts, expected",
    [
        ({"test": "jest", "pretest": "tsc", "posttest": "a || b"}, "tsc && jest && ( a || b )"),
        ({"test": "npm run -s unit -- --ci && yarn lint", "unit": "jest", "lint": "xo"}, "jest --ci && xo"),
        ({"test": "pnpm web; jest", "web": "cd web && vitest"}, "( cd web && vitest ); jest"),
        ({"test": "npm run a", "a": "npm test"}, "npm test"),
        ({"test": "npm run unit --workspaces", "unit": "jest"}, "npm run unit --workspaces"),
    ],
)
def test_a_script_is_written_out_with_those_that_it_calls(place, texts, expected):
    assert commands(place, scripts(**texts)) == [expected]


def test_a_manifest_with_a_byte_order_mark_is_read(place):
    assert commands(place, {"package.json": "\ufeff" + scripts(test="jest")["package.json"]}) == ["jest"]


def test_each_language_has_its_runner_and_make_fills_the_gaps(place):
    go = {"api/go.mod": "", "api/a_test.go": ""}
    rust = {"Cargo.toml": "", "crates/a/Cargo.toml": ""}
    make = {"Makefile": "lint:\n\ttrue\n"}
    assert commands(place, TESTS | scripts(test="jest") | go | rust | make) == [
        ("python3", "-m", "pytest", "-q"),
        "jest",
        ("go", "-C", "api", "test", "./..."),
        ("cargo", "test", "--workspace"),
    ]
    assert commands(place, TESTS | make, "lint") == [("make", "-f", "Makefile", "lint")]


def test_what_a_preview_calls_does_not_load_asyncio():
    modules = ", ".join(
        f"teamwright.runtime.{name}" for name in ("ecosystems.discovery", "executors", "ecosystems.table")
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; sys.exit('asyncio' in sys.modules)"], check=True
    )


@pytest.mark.parametrize(
    "makefile, program, tool",
    [
        ("test:\n\tMODE=test pytest\n", "make", "pytest"),
        ("RUN = python -m pytest\ncheck: unit\nunit:\n\t$(RUN)\n", "make", "pytest"),
        ("test:\n\t./run.sh\n", "make", "pytest"),
        ("test:\n\tpython -m unittest\n", "make", "unittest"),
        ("test:\n\tpytest --junitxml=mine.xml\n", "make", None),
        ("test:\n\ttox\n", "python3", "pytest"),
        ("test:\n\t.venv/bin/pytest\n", "python3", "pytest"),
        ("test:\n\t@echo to do\n", "python3", "pytest"),
        ("check:\n\truff check\n", "python3", "pytest"),
    ],
)
def test_a_make_target_goes_before_a_guess_if_it_can_run_in_a_checkout(place, makefile, program, tool):
    (runner,) = place.found(TESTS | {"Makefile": makefile, "run.sh": "exec pytest"})
    assert (runner.command[0], runner.tool) == (program, tool)


def test_django_runs_its_own_tests_unless_pytest_is_set_up(place):
    files = {"site/manage.py": "import django", "site/shop/tests.py": "from django.test import TestCase"}
    assert commands(place, files) == [("python3", "site/manage.py", "test", "--noinput", "site")]
    assert commands(place, files | {"pytest.ini": "[pytest]"})[0][2] == "pytest"


def test_a_module_that_is_only_named_tests_is_no_suite(place):
    assert commands(place, {"engine/tests.py": "def test_odd(value): return value % 2"}) == []


def test_a_package_stands_for_those_beneath_it(place):
    folders = ("api", "web", "web/widget", "docs")
    files = {f"{folder}/package.json": scripts(test="jest")["package.json"] for folder in folders}
    assert commands(place, files) == ["cd ./api/ && jest", "cd ./web/ && jest"]
    assert commands(place, files | scripts(test="turbo test")) == ["turbo --continue test"]


def test_coverage_needs_a_threshold(place):
    files = TESTS | {"go.mod": "", "a_test.go": "", ".coveragerc": "[report]\n"}
    assert commands(place, files, "coverage") == []
    assert commands(place, files | {".coveragerc": "[report]\nfail_under = 90"}, "coverage")[0][-1] == "--cov"
