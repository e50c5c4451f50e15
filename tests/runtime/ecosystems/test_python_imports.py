import subprocess
import sys

import pytest
from sites import write

from teamwright.compiler.plan import Workspace
from teamwright.runtime.ecosystems.discovery import project_problem

FINDER = """
import importlib.util, sys
MAPPING = {{"calc": "{0}/lib/calc"}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""
INSTALLS = {
    "path": {"calc.pth": "{0}/lib\n"},
    "finder": {"calc.pth": "import __editable___calc_finder\n", "__editable___calc_finder.py": FINDER},
}
WHOSE = "python -c 'import calc; print(calc.WHOSE)'"


def make_environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return next(folder.glob("lib/*/site-packages"))


@pytest.fixture
def install(place):
    packages = make_environment(place.user / ".venv")
    place.setenv(VIRTUAL_ENV=place.user / ".venv", PATH=f"{place.user}/.venv/bin:{place.path}")
    write(place.user, {"lib/calc/__init__.py": "WHOSE = 'user'"})
    write(place.folder, {"lib/calc/__init__.py": "WHOSE = 'checkout'"})
    return lambda files: write(packages, {name: text.format(place.user) for name, text in files.items()})


@pytest.mark.parametrize("files", INSTALLS.values(), ids=INSTALLS)
def test_an_editable_install_gives_the_checkouts_code(place, install, files):
    install(files)
    assert subprocess.check_output(WHOSE, shell=True, text=True, cwd=place.home) == "user\n"
    assert place.run(WHOSE).handoff["lines"] == ["checkout"]
    assert project_problem(place.user) is None


@pytest.mark.parametrize("files", INSTALLS.values(), ids=INSTALLS)
def test_the_users_copy_never_stands_in_for_a_deleted_one(place, install, files):
    install(files)
    assert place.run(f"rm -r lib; {WHOSE}").failure


def test_pythonpath_into_the_users_files_is_turned_too(place, install):
    place.setenv(PYTHONPATH=place.user / "lib")
    assert place.run(WHOSE).handoff["lines"] == ["checkout"]


def test_an_agents_own_runs_get_the_checkouts_code(place, install):
    install(INSTALLS["path"])
    place.ask({"kind": "command", "command": ("sh", "-c", f"{WHOSE} > seen")})
    assert (place.folder / "seen").read_text() == "checkout\n"


def test_an_installed_copy_yields_to_the_checkouts_src(place, install):
    install({"calc.py": "WHOSE = 'installed'"})
    write(place.folder, {"pyproject.toml": "", "src/calc.py": "WHOSE = 'checkout'"})
    assert place.run(WHOSE).handoff["lines"] == ["checkout"]


def test_only_an_ignored_module_is_borrowed_from_the_user(place, install):
    install(INSTALLS["path"])
    subprocess.run(["git", "init", "-q", place.folder], check=True)
    write(place.user, {".gitignore": "_version.py", "lib/calc/_version.py": "", "lib/calc/gone.py": ""})
    assert place.run("python -c 'import calc._version'").handoff
    assert "No module named 'calc.gone'" in place.run("python -c 'import calc.gone'").failure.detail


def test_the_environments_own_sitecustomize_and_packages_still_load(place, install):
    install({"dependency.py": ""})
    # Not in site-packages, where Debian's own would hide it.
    write(place.home, {"hooks/sitecustomize.py": "print('theirs')"})
    place.setenv(PYTHONPATH=place.home / "hooks")
    assert place.run("python -c 'import dependency'").handoff["lines"] == ["theirs"]


def test_the_environment_that_setup_made_comes_first(place, install):
    make_environment(place.folder / ".venv")
    prefix = "python -c 'import sys; print(sys.prefix)'"
    assert place.run(prefix).handoff["lines"] == [str(place.user / ".venv")]
    place.workspace = Workspace(setup="python -m venv .venv")
    assert place.run(prefix).handoff["lines"] == [str(place.folder / ".venv")]


def test_an_install_bound_to_a_build_folder_is_refused_unless_there_is_a_setup(place, install):
    install({"__editable__.calc-1.pth": "{0}/build/__editable__.calc-1-py3-none-any\n"})
    assert "workspace.setup" in project_problem(place.user).remedy
    assert project_problem(place.user, has_setup=True) is None
