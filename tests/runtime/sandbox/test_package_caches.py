"""Confined code installs from the user's caches, and cannot alter them."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest
from sites import write

from teamwright.compiler.plan import Workspace
from teamwright.runtime.sandbox import caches

pytestmark = pytest.mark.usefixtures("mechanism")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_user(place, script):
    subprocess.run(script, shell=True, cwd=place.user, check=True, env=os.environ | {"PWD": str(place.user)})


def succeeds_and_leaves_the_home(place, script):
    before = contents(place.home)
    worked = place.run(script)
    assert worked.handoff, worked.failure.detail
    assert contents(place.home) == before


@pytest.mark.parametrize(
    ("variable", "folder", "file"),
    [
        ("PIP_CACHE_DIR", ".cache/pip", "wheels/a.whl"),
        ("UV_CACHE_DIR", ".cache/uv", "archive-v0/a/a.py"),
        ("npm_config_cache", ".npm", "_cacache/index-v5/a"),
        ("CARGO_HOME", ".cargo", "registry/src/index/a-1.0/lib.rs"),
        ("GOMODCACHE", "elsewhere", "example.com/a@v1/a.go"),
        ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", "chromium-1/chrome"),
    ],
)
def test_a_cache_is_warm_and_no_write_reaches_the_users(place, variable, folder, file):
    write(place.user, {"uv.lock": "", "package.json": "{}", "Cargo.toml": "", "go.mod": ""})
    write(place.home, {f"{folder}/{file}": "mine"})
    if folder == "elsewhere":
        place.setenv(**{variable: place.home / folder})
    script = f"""
        grep -q mine "${variable}/{file}" && touch "${variable}/new" || exit 1
        for path in "${variable}/{file}" ~/{folder}/{file}; do
            (ln -L "$path" linked && echo theirs > linked); (echo theirs > "$path"); rm -f "$path" linked
        done; true
    """
    succeeds_and_leaves_the_home(place, script)


def test_a_cache_that_the_team_lists_as_writable_is_the_users(place):
    write(place.home, {".npm/old": ""})
    place.workspace = Workspace(writable=("~/.npm",))
    assert place.run('touch "${npm_config_cache:-$HOME/.npm}/new"').handoff
    assert (place.home / ".npm/new").exists()


@needs("npm")
@pytest.mark.parametrize("is_large", [False, True])
def test_npm_installs_offline(place, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(caches, "LARGE_CACHE", 0)
    write(place.home, {".npm/_cacache/content-v2/other": ""})
    write(place.root, {"lib/package.json": '{"name": "lib", "version": "1.0.0"}', "lib/index.js": ""})
    write(place.user, {"package.json": "{}"})
    as_user(place, "npm pack --offline --silent ../lib && npm install --offline --silent ./lib-1.0.0.tgz")
    lock = json.loads((place.user / "package-lock.json").read_text())
    lock["packages"][""]["dependencies"] = {"lib": "1.0.0"}
    lock["packages"]["node_modules/lib"]["resolved"] = "http://127.0.0.1/lib-1.0.0.tgz"
    manifest = {"dependencies": {"lib": "1.0.0"}}
    write(place.folder, {"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)})
    succeeds_and_leaves_the_home(place, "npm ci --offline && echo theirs >> node_modules/lib/index.js")
    assert bool(place.run('test -e "$npm_config_cache/_cacache/content-v2/other"').failure) == is_large


@needs("go")
def test_go_finds_its_modules_offline(place):
    versions = place.root / "proxy/example.com/lib/@v"
    write(versions, {"v1.0.0.mod": "module example.com/lib\n", "v1.0.0.info": '{"Version": "v1.0.0"}'})
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.com/lib@v1.0.0/lib.go", "package lib\n")
    manifest = "module app\ngo 1.20\nrequire example.com/lib v1.0.0\n"
    write(place.user, {"go.mod": manifest, "app.go": 'package app\nimport _ "example.com/lib"\n'})
    place.setenv(GOPROXY="off", GOSUMDB="off", GOFLAGS="-modcacherw -buildvcs=false")
    as_user(place, f"GOPROXY=file://{place.root}/proxy go mod tidy && go build ./...")
    shutil.copytree(place.user, place.folder, dirs_exist_ok=True)
    succeeds_and_leaves_the_home(place, "go build ./...")
