"""Lock files that setup does not install from, with the real tools and dependencies that need no network."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from scenes import BUILD, PLAN, item, plans, stage

from teamwright.runtime.ecosystems.discovery import find_lock_files


def install(project, *programs):
    for program in programs:
        if not (found := shutil.which(program)):
            pytest.skip(f"{program} is not on PATH")
        (project.bin / program).symlink_to(found)


def start_from(project, files, locking):
    for path, text in files.items():
        project.write(path, text)
    subprocess.run(locking, shell=True, cwd=project.root, env=project.env, check=True, capture_output=True)


def side_by_side(project, gate, **writes):
    """Each task owns only what it writes, and neither lands before both have begun."""
    project.blueprint(PLAN, BUILD | {"gates": [gate], "retries": 0})
    both = [f"build/{it}" for it in writes]
    turns = {f"build/{it}": {"write": files, "after": both} for it, files in writes.items()}
    project.script({"plan": plans(*(item(it, *files) for it, files in writes.items())), **turns})
    return project.live().passed()


def test_two_crates_of_a_workspace_each_gain_a_dependency(project):
    install(project, "cargo", "rustc")
    project.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    crates = {it: f'[package]\nname = "{it}"\nversion = "0.1.0"\n' for it in "abxy"}
    files = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n'} | {f"{it}/src/lib.rs": "" for it in crates}
    start_from(project, files | {f"{it}/Cargo.toml": crates[it] for it in crates}, "cargo generate-lockfile")
    adding = {
        it: {f"{it}/Cargo.toml": f'{crates[it]}[dependencies]\n{new} = {{ path = "../{new}" }}\n'}
        for it, new in ("ax", "by")
    }
    lock = project.show(side_by_side(project, {"run": "cargo tree --locked"}, **adding), "Cargo.lock")
    assert 'name = "x"' in lock and 'name = "y"' in lock


def publish(proxy, *modules):
    for name in modules:
        folder, manifest = proxy / f"mods.test/{name}/@v", f"module mods.test/{name}\n"
        folder.mkdir(parents=True)
        (folder / "v1.0.0.mod").write_text(manifest)
        (folder / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
        with zipfile.ZipFile(folder / "v1.0.0.zip", "w") as archive:
            archive.writestr(f"mods.test/{name}@v1.0.0/go.mod", manifest)
            archive.writestr(f"mods.test/{name}@v1.0.0/{name}.go", f"package {name}\n")


def test_go_sum_covers_what_one_task_requires_and_a_later_one_imports(project):
    install(project, "go")
    publish(project.desk / "proxy", "old", "x", "y")
    project.env |= {"GOPROXY": f"file://{project.desk}/proxy", "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}

    def module(*names):
        return "module api\n\ngo 1.20\n" + "".join(f"require mods.test/{it} v1.0.0\n" for it in names)

    def importing(name):
        return {f"api/{name}.go": f'package api\nimport _ "mods.test/{name}"\n'}

    start_from(project, {"api/go.mod": module("old")} | importing("old"), "go -C api mod tidy")
    gates = [{"run": "go -C api list -deps ./..."}]
    project.blueprint(stage("a", gates=gates), stage("b", needs=["a"], gates=gates))
    first = {"api/go.mod": module("old", "x", "y")} | importing("x")
    project.script({"a": {"write": first}, "b": {"write": importing("y")}})
    ended = project.live().passed()
    assert len(project.show(ended, "api/go.sum").splitlines()) == 6
    assert project.show(ended, "api/go.mod") == first["api/go.mod"]


@pytest.mark.parametrize("gate", ["tests", {"run": "node web/test.js"}], ids=["found", "own"])
def test_a_subfolders_lock_file_is_remade_and_its_tests_get_the_new_packages(project, gate):
    install(project, "npm", "node")
    project.env["npm_config_update_notifier"] = "false"

    def manifest(name, **keys):
        return json.dumps({"name": name, "version": "1.0.0"} | keys)

    files = {"web/package.json": manifest("web", workspaces=["a", "b"], scripts={"test": "node test.js"})}
    files |= {f"web/{it}/package.json": manifest(it) for it in "abxy"} | {"web/test.js": ""}
    files |= {f"web/{it}/index.js": "" for it in "xy"}
    start_from(project, files, "cd web && npm install --package-lock-only --no-audit")
    a = {"web/a/package.json": manifest("a", dependencies={"x": "file:../x"}), "web/test.js": "require('x')"}
    b = {"web/b/package.json": manifest("b", dependencies={"y": "file:../y"})}
    lock = json.loads(project.show(side_by_side(project, gate, a=a, b=b), "web/package-lock.json"))
    assert {"node_modules/x", "node_modules/y"} <= lock["packages"].keys()


def test_a_python_project_in_a_subfolder_is_tested_in_the_environment_of_its_changed_lock_file(place):
    environment = "mkdir -p .venv/bin; printf '#!/bin/sh\necho its own; exit 1' >.venv/bin/python"
    (place.home / "uv").write_text(f"#!/bin/sh\n{environment}; chmod +x .venv/bin/python\n")
    (place.home / "uv").chmod(0o755)
    place.setenv(PATH=f"{place.home}:{place.path}")
    runners = place.found(
        {"api/pyproject.toml": "", "api/uv.lock": "", "api/test_a.py": "def test_a(): pass"}
    )
    assert place.check(*runners).passed
    (place.folder / "api/uv.lock").write_text("more")
    assert place.check(*runners).passed, "its environment has no pytest"
    (place.folder / "api/.venv/bin/pytest").touch()
    assert "its own" in place.check(*runners).output


def test_no_lock_file_of_a_sample_is_followed_nor_one_whose_program_is_missing(place):
    (place.home / "cargo").touch(0o755)
    place.setenv(PATH=place.home)
    paths = [f"{folder}Cargo.{it}" for folder in ("", "examples/a/") for it in ("toml", "lock")]
    found = find_lock_files([*paths, "go.mod", "go.sum"], lambda _: b"")
    assert [lock.path for lock in found] == ["Cargo.lock"]


@pytest.mark.parametrize(
    ("paths", "followed"),
    [
        ("web/package.json web/package-lock.json", True),
        ("package.json yarn.lock web/package.json web/package-lock.json", True),
        ("docs/package.json docs/package-lock.json", False),
        ("go.mod go.sum", True),
        ("go.mod go.sum vendor/modules.txt", False),
    ],
)
def test_a_lock_file_that_the_build_does_without_is_left_alone(place, paths, followed):
    for program in ("npm", "go"):
        (place.home / program).touch(0o755)
    place.setenv(PATH=place.home)
    assert any(find_lock_files(paths.split(), lambda _: b"")) == followed
