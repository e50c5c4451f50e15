"""`test` scripts that go through a task runner. Each runner is the real one, from PATH."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from scenes import stage, writes
from sites import write

from teamwright.runtime.model.jobs import CheckCommand

UNREPORTED = ".::(tests that do not report)"
OFFLINE = {"TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1", "NX_NO_CLOUD": "true"}
OFFLINE |= {"npm_config_update_notifier": "false", "npm_config_package_manager_strict": "false"}
NEVER_STALE = {"cache": True, "inputs": []}
SETTINGS = {
    "turbo.json": json.dumps({"tasks": {"test": {"inputs": ["none"]}}}),
    "lerna.json": json.dumps({"version": "1.0.0"}),
    "pnpm-workspace.yaml": "packages: [a, b, c]",
    "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {}}),
}


def needs(*programs):
    missing = [it for it in programs if not shutil.which(it)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not on PATH")


def package(name, test, **keys):
    return json.dumps({"name": name, "version": "1.0.0", "scripts": {"test": test}} | keys)


def root(test):
    return {"package.json": package("root", test, workspaces=["a", "b", "c"], packageManager="npm@10.0.0")}


@pytest.fixture
def place(place):
    place.setenv(**OFFLINE)
    return place


def with_nx(place, **settings):
    """Nx wants to be installed in the workspace."""
    (place.folder / "node_modules").symlink_to(Path(shutil.which("nx")).parent.parent)
    return {"nx.json": json.dumps({"targetDefaults": {"test": NEVER_STALE}} | settings)}


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("turbo run test --concurrency=1 --affected", marks=needs("turbo")),
        pytest.param("nx affected -t test --base main --parallel=1", marks=needs("nx")),
        pytest.param("lerna run test --concurrency=1 --since", marks=needs("lerna", "nx")),
        pytest.param("pnpm -r --workspace-concurrency=1 test", marks=needs("pnpm")),
    ],
)
def test_every_packages_tests_are_listed_though_one_fails(place, script):
    head = "const {it} = require('node:test');"
    files = SETTINGS | root(script) | {f"{it}/package.json": package(it, "node --test") for it in "ab"}
    files |= {f"{it}/a.test.js": f"{head} it.skip('later'); it('bad', () => {{ throw 1 }})" for it in "ab"}
    files |= with_nx(place) if script.startswith(("nx", "lerna")) else {}
    runners = place.found(files)
    write(place.folder, {"b/package.json": package("b", "true")})
    checked = place.check(*runners)
    states = {"later": "skipped", "bad": "failed"}
    assert checked.tests == {f"{it}/a.test.js::{name}": states[name] for it in "ab" for name in states}
    assert checked.passed is False and checked.unexplained == ("nx.json" in files)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("turbo run test", marks=needs("turbo")),
        pytest.param("turbo run test --cache=local:rw", marks=needs("turbo")),
        pytest.param("nx run a:test", marks=needs("nx")),
        pytest.param("lerna run test", marks=needs("lerna", "nx")),
    ],
)
def test_no_gate_takes_a_pass_from_a_cache(place, command):
    files = SETTINGS | root(command) | {"a/package.json": package("a", "test -e ../mended"), "mended": ""}
    write(place.folder, files | ({} if "turbo" in command else with_nx(place)))
    outside_a_gate = {"shell": True, "cwd": place.folder, "capture_output": True}
    assert subprocess.run(f"NX_DAEMON=false {command}", **outside_a_gate).returncode == 0
    (place.folder / "mended").unlink()
    checked = place.check(CheckCommand(command=command))
    assert checked.passed is False and "test -e ../mended" in checked.output


@needs("nx", "jest", "vitest")
def test_nx_targets_without_a_script_report_too(place):
    if not Path(shutil.which("nx")).parent.with_name("@nx").joinpath("jest").exists():
        pytest.skip("@nx/jest is not installed beside nx")
    by_executor = {"executor": "@nx/jest:jest", "options": {"jestConfig": "b/jest.config.js"}}
    targets = {"a": {}, "b": {"test": by_executor}}
    targets["c"] = {"test": {"command": "vitest --globals", "options": {"cwd": "c"}}}
    files = {"package.json": package("root", "nx run-many -t test --exclude root")}
    files |= with_nx(place, plugins=[{"plugin": "@nx/jest/plugin", "include": ["a/**"]}])
    files |= {f"{it}/project.json": json.dumps({"name": it, "targets": targets[it]}) for it in targets}
    files |= {f"{it}/jest.config.js": "module.exports = {}" for it in "ab"}
    files |= {f"{it}/a.test.js": "it('adds', () => {})" for it in targets}
    checked = place.check(*place.found(files))
    assert checked.tests == {f"{it}/a.test.js::adds": "passed" for it in targets}, place.logged


@needs("npm")
def test_a_package_that_cannot_report_hides_neither_its_failure_nor_the_others_tests(place):
    files = root("npm test --workspaces") | {"a/a.test.js": "require('node:test')('bad', () => { throw 1 })"}
    files |= {"a/package.json": package("a", "node --test"), "b/package.json": package("b", "false")}
    checked = place.check(*place.found(files))
    assert checked.tests["a/a.test.js::bad"] == "failed" and checked.unexplained


OLD_FAILURE = {"a/a.test.js": "require('node:test')('old', () => { throw 1 })", "a/lib.js": ""}
OLD_FAILURE |= {"b/b.test.js": "require('node:test')('adds', () => {})", "b/lib.js": ""}


@needs("turbo", "npm")
@pytest.mark.parametrize(
    ("change", "is_all"),
    [
        ({}, True),
        ({"c/package.json": package("c", "true")}, True),
        ({"a/lib.js": "throw 'the build of the package with the old failure'"}, False),
        ({"b/lib.js": "throw 'a step after the runner'"}, False),
        ({"c/package.json": package("c", "node --test"), "c/c.test.js": "throw 'a new package'"}, False),
    ],
)
def test_an_old_failure_explains_no_other_scripts_failure(place, change, is_all):
    scripts = {
        "a": {"test": "node --test", "build": "node lib.js"},
        "b": {"test": "node --test && node lib.js"},
    }
    files = root("rm -rf .turbo && turbo run test --cache-dir=.turbo") | OLD_FAILURE
    files |= {"turbo.json": json.dumps({"tasks": {"test": {"dependsOn": ["build"]}, "build": {}}})}
    files |= {f"{it}/package.json": json.dumps({"name": it, "scripts": scripts[it]}) for it in scripts}
    runners = place.found(files)
    write(place.folder, change)
    checked = place.check(*runners, reruns=1)
    assert checked.tests == {"a/a.test.js::old": "failed", "b/b.test.js::adds": "passed"}
    assert checked.unexplained != is_all, place.logged


@needs("npm")
def test_a_green_suite_sees_the_scripts_that_run_no_tests_as_they_are(place):
    reads = "require('node:assert').equal(require('./package.json').scripts.start, 'node .')"
    manifest = json.dumps({"name": "a", "scripts": {"test": "node --test", "start": "node ."}})
    files = root("npm test --workspaces") | {"a/package.json": manifest, "a/a.test.js": reads}
    assert place.check(*place.found(files)).passed


@needs("npm")
def test_a_script_is_not_taken_for_tests_by_its_name(place):
    scripts = {"test": "node --test", "test:types": "npm exec -c false"}
    files = root("npm run test:types --workspaces; npm test --workspaces") | OLD_FAILURE
    checked = place.check(*place.found(files | {"a/package.json": json.dumps({"scripts": scripts})}))
    assert checked.tests["a/a.test.js::old"] == "failed" and checked.unexplained


@needs("npm")
def test_a_package_that_cannot_report_and_passes_leaves_a_failed_test_explained(place):
    files = root("npm test --workspaces && node --test") | {"a/package.json": package("a", "true")}
    checked = place.check(*place.found(files | OLD_FAILURE))
    assert checked.passed is False and not checked.unexplained


@needs("pnpm")
def test_a_step_that_fails_before_the_tests_is_not_passed_over(place):
    scripts = {"test": "pnpm run build --filter=lib && node --test", "build": "false"}
    files = {"package.json": json.dumps({"scripts": scripts}), "b.test.js": OLD_FAILURE["b/b.test.js"]}
    assert place.check(*place.found(files)).passed is False


@needs("node")
def test_a_gates_own_options_for_node_are_kept(place):
    files = {"package.json": package("a", "node --test"), "nx.json": "{}", "a.test.js": "gc()"}
    assert place.check(*place.found(files), env={"NODE_OPTIONS": "--expose-gc"}).passed


@needs("make")
def test_pytest_reports_from_behind_a_script_that_hides_it(place):
    files = {"Makefile": "test:\n\tpython run.py\n", "test_a.py": "def test_a(): pass"}
    runners = place.found(files | {"run.py": "import pytest; raise SystemExit(pytest.main())"})
    assert place.check(*runners).tests == {"test_a.py::test_a": "passed", UNREPORTED: "passed"}
    write(place.folder, {"run.py": ""})
    checked = place.check(*runners)
    assert checked.passed and checked.tests == {UNREPORTED: "passed"}


@needs("turbo")
def test_a_run_sends_back_a_change_that_deletes_one_packages_test(project):
    for program in ("turbo", "npm", "node"):
        (project.bin / program).symlink_to(shutil.which(program))
    project.env |= OFFLINE
    files = {"turbo.json": SETTINGS["turbo.json"], "a/a.test.js": "require('node:test')('adds', () => {})"}
    write(project.root, files | root("turbo run test") | {"a/package.json": package("a", "node --test")})
    project.blueprint(stage("a", gates=["tests"], retries=0))
    project.script({"a": writes("a/a.test.js", "")})
    (failure,) = project.live().failed().task("a")["failures"]
    assert "missing or skipped:\n- a/a.test.js::adds" in failure["detail"]
