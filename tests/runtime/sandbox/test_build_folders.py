"""Build output that the user shares between projects goes into the checkout."""

import shutil

import pytest
from sites import write

from teamwright.compiler.plan import Workspace


@pytest.fixture(autouse=True, params=[True, False], ids=["sandbox", "no sandbox"])
def sandbox(request, place):
    place.workspace = Workspace(sandbox=request.param)


@pytest.mark.parametrize("name", ["GOBIN", "COVERAGE_FILE", "UV_PROJECT_ENVIRONMENT", "PYTHONPYCACHEPREFIX"])
def test_a_shared_place_is_moved(place, name):
    place.setenv(**{name: place.root / "shared"})
    assert place.run(f"echo ${name}").handoff["stdout"].startswith(f"{place.folder}/")


def test_a_place_in_the_repository_is_the_same_place_in_the_checkout(place):
    place.setenv(CARGO_TARGET_DIR=place.user / "out", COVERAGE_FILE="build/coverage")
    lines = place.run("echo $CARGO_TARGET_DIR; echo $COVERAGE_FILE").handoff["lines"]
    assert lines == [f"{place.folder}/out", "build/coverage"]


def test_a_program_that_a_job_installs_comes_before_the_users(place):
    place.setenv(GOBIN=place.root / "gobin", PATH=f"{place.root}/gobin:{place.path}")
    assert place.run('test "${PATH%%:*}" = "$GOBIN"').handoff


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
@pytest.mark.parametrize("named_by", ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "settings"])
def test_cargo_builds_in_the_checkout(place, named_by):
    if named_by == "settings":
        write(place.home, {".cargo/config.toml": f'[build]\ntarget-dir = "{place.root}/shared"'})
    else:
        place.setenv(**{named_by: place.root / "shared"})
    write(place.folder, {"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"', "src/lib.rs": ""})
    assert place.run("cargo check --offline").handoff
    assert list(place.folder.rglob("CACHEDIR.TAG")) and not (place.root / "shared").exists()
