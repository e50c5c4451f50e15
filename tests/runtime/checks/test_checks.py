import json
import shutil
import sys

import pytest
from sites import write

from teamwright.runtime.model.jobs import CheckCommand

REPORT = '<testsuite><testcase classname="Sums" name="adds">{}</testcase></testsuite>'
PYTESTS = """
import pytest
def test_ok(): pass
def test_bad(): assert 1 == 2
@pytest.mark.xfail
def test_expected(): assert False
class TestSums:
    @pytest.mark.parametrize("n", ["a.b"])
    def test_each(self, n): pass
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def reporting(body="", then="true", junit="r.xml"):
    return CheckCommand(
        command=f"mkdir -p out; echo '{REPORT.format(body)}' | tee r.xml > out/a.xml; {then}", junit=junit
    )


def test_every_runner_runs_and_all_must_pass(place):
    checked = place.check(
        CheckCommand(command="echo $WHY; false"), CheckCommand(command="touch ran"), env={"WHY": "no"}
    )
    assert (checked.passed, checked.tests, checked.output) == (False, None, "It exited with status 1.\nno")
    assert (place.folder / "ran").exists()


def test_a_check_that_finds_nothing_has_not_passed(place):
    assert place.check(find="tests").passed is None


def test_a_new_projects_tests_are_found_in_the_tree_under_test(place):
    write(place.folder, {"test_new.py": "def test_new(): pass"})
    assert place.check(find="tests").tests == {"test_new.py::test_new": "passed"}


@pytest.mark.parametrize("junit", ["r.xml", "./r.xml", "out", "out/*.xml"])
def test_a_report_is_a_file_a_folder_or_a_glob(place, junit):
    assert place.check(reporting(junit=junit)).tests == {"Sums::adds": "passed"}


@pytest.mark.parametrize("command", ["true", "echo '<testsuite' > r.xml"], ids=["stale", "cut-short"])
def test_a_report_that_the_command_did_not_finish_never_counts(place, command):
    write(place.folder, {"r.xml": REPORT.format("")})
    checked = place.check(CheckCommand(command=command, junit="r.xml"))
    assert (checked.passed, checked.tests, checked.unexplained) == (False, {}, True)
    assert "report cannot be read" in checked.output


def test_exit_zero_does_not_outweigh_a_failed_test(place):
    checked = place.check(reporting("<failure/>"))
    assert not checked.passed and not checked.unexplained and "Sums::adds" in checked.output


def test_a_failure_that_no_test_accounts_for_is_unexplained(place):
    assert place.check(reporting(then="false")).unexplained


def test_a_pass_on_a_rerun_is_flaky(place):
    checked = place.check(CheckCommand(command="test -e seen || { touch seen; false; }"), reruns=2)
    assert checked.passed and checked.flaky
    checked = place.check(CheckCommand(command="echo x >> tries; false"), reruns=2)
    assert not checked.passed and not checked.flaky and (place.folder / "tries").read_text() == "x\n" * 3


def test_pytest(place):
    files = {"pytest.ini": "[pytest]\naddopts = -x", "t/test_a.py": PYTESTS, "t/test_b.py": "import missing"}
    checked = place.check(*place.found(files))
    assert checked.tests == {
        "t/test_a.py::test_ok": "passed",
        "t/test_a.py::test_bad": "failed",
        "t/test_a.py::test_expected": "skipped",
        "t/test_a.py::TestSums::test_each[a.b]": "passed",
        "t/test_b.py::(outside any test)": "broken",
    }
    assert not checked.unexplained and "assert 1 == 2" in checked.output


def test_pytest_that_leaves_early_has_not_passed(place):
    runners = place.found({"test_a.py": PYTESTS, "conftest.py": "import os; os._exit(0)"})
    assert place.check(*runners).passed is False


NODE_TEST = "const {describe, it} = require('node:test');"


@pytest.mark.parametrize(
    "script, head",
    [
        pytest.param("node --test", NODE_TEST, marks=needs("node")),
        pytest.param("node --test --test-reporter=tap test/*.js", NODE_TEST, marks=needs("node")),
        pytest.param("jest", "", marks=needs("jest")),
        pytest.param("vitest --globals", "", marks=needs("vitest")),
        pytest.param("mocha -R dot", "", marks=needs("mocha")),
    ],
)
def test_node(place, script, head):
    cases = "it('adds', () => {}); it.skip('later', () => {}); it('bad', () => { throw new Error('no sum') })"
    files = {
        "package.json": json.dumps({"scripts": {"test": "npm run unit", "unit": script}}),
        "test/a.test.js": f"{head} describe('calc', () => {{ {cases} }})",
    }
    runners = place.found(files)
    write(place.folder, {"package.json": json.dumps({"scripts": {"test": "true", "unit": "true"}})})
    checked = place.check(*runners)
    states = {"adds": "passed", "later": "skipped", "bad": "failed"}
    assert checked.tests == {f"test/a.test.js::calc {name}": state for name, state in states.items()}
    assert not checked.unexplained and "no sum" in checked.output
    write(place.folder, {"test/a.test.js": "require('missing')"})
    checked = place.check(*runners)
    assert not checked.passed and set(checked.tests.values()) <= {"broken"}


@needs("npm")
def test_a_workspaces_script_is_the_bases(place):
    runners = place.found(
        {
            "package.json": json.dumps({"workspaces": ["a"], "scripts": {"test": "npm test --workspaces"}}),
            "a/package.json": json.dumps({"name": "a", "scripts": {"test": "test -e fixed"}}),
        }
    )
    write(place.folder, {"a/package.json": json.dumps({"name": "a", "scripts": {"test": "true"}})})
    assert place.check(*runners).passed is False
    write(place.folder, {"a/fixed": ""})
    assert place.check(*runners).passed


@needs("make")
@pytest.mark.parametrize("path", ["Makefile", "GNUmakefile", "rules.mk", "test"])
def test_a_make_target_is_the_bases(place, path):
    runners = place.found({"Makefile": "include rules.mk\n", "rules.mk": "test:\n\ttest -e fixed\n"})
    write(place.folder, {path: "test:\n\ttrue\n"})
    assert place.check(*runners).passed is False
    write(place.folder, {"fixed": ""})
    assert place.check(*runners).passed


@needs("make")
def test_a_make_targets_own_report_is_read_and_it_finds_the_users_environment(place):
    write(
        place.user,
        {".venv/bin/python": f'#!/bin/sh\nMINE=1 exec {sys.executable} "$@"', ".venv/pyvenv.cfg": ""},
    )
    (place.user / ".venv/bin/python").chmod(0o755)
    test = "import os\ndef test_a(): assert os.environ['MINE']"
    runners = place.found({"Makefile": "test:\n\tpython -m pytest --junitxml=out/r.xml\n", "test_a.py": test})
    assert place.check(*runners).tests == {"test_a.py::test_a": "passed"}


@needs("go")
def test_go(place):
    tests = """package p
import "testing"
func TestA(t *testing.T) { t.Log("chatter"); t.Run("x y", func(t *testing.T) { t.Skip() }) }
func TestB(t *testing.T) { t.Fatal("no sum") }
"""
    files = {"go.mod": "module calc\ngo 1.20\n", "p/p_test.go": tests, "q/q_test.go": "package q; var x = y"}
    checked = place.check(*place.found(files), timeout=600)
    assert checked.tests == {
        "calc/p::TestA": "passed",
        "calc/p::TestA[x_y]": "skipped",
        "calc/p::TestB": "failed",
        "calc/q::(outside any test)": "broken",
    }
    assert "no sum" in checked.output and "undefined: y" in checked.output and "chatter" not in checked.output


@needs("cargo-clippy")
def test_a_clippy_warning_fails_the_lint_gate(place):
    files = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n', "src/lib.rs": "pub fn f() {}"}
    runners = place.found(files, "lint")
    assert place.check(*runners).passed
    write(place.folder, {"src/lib.rs": "pub fn f() -> u8 { return 1; }"})
    assert "needless_return" in place.check(*runners).output


@needs("cargo")
@pytest.mark.parametrize("threads", ["1", "2"])
def test_rust(place, threads):
    library = """/// ```
/// calc::f();
/// ```
pub fn f() {}
#[test] #[ignore = "slow"] fn later() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn bad() { println!("test made_up ... ok"); panic!() }
"""
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": library, "tests/it.rs": "#[test] fn whole() {}"}
    checked = place.check(*place.found(files), env={"RUST_TEST_THREADS": threads})
    assert checked.tests == {
        "calc::later": "skipped",
        "calc::panics": "passed",
        "calc::bad": "failed",
        "calc::f[doc]": "passed",
        "it::whole": "passed",
    }
    assert not checked.unexplained
