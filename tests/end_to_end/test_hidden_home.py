"""A gate that is red only because the sandbox hides the home folder is not charged to an agent."""

import pytest
from forking import project as project
from scenes import stage, writes

from teamwright.runtime import sandbox

pytestmark = pytest.mark.skipif(not sandbox.available(), reason="this machine has no sandbox")


@pytest.fixture(autouse=True)
def home(project):
    for path in (".bashrc", ".config/other/rc", ".config/tool/rc", "work/notes"):
        project.write(project.folder / "home" / path, "text\n")


@pytest.mark.parametrize("quiet", ["", "2> /dev/null"], ids=["named", "silent"])
def test_the_run_pauses_names_the_path_and_keeps_the_work(project, quiet):
    project.blueprint(stage("a", retries=0, gates=[{"run": f"cat ~/.config/tool/rc {quiet}"}]))
    project.script({"a": writes("a")})
    paused = project.live().expect(3, "paused")
    assert "It needs ~/.config/tool/rc," in paused.json["reason"] and not paused.categories("a")

    project.spec("teams", "default", {"workspace": {"readable": ["~/.config/tool/rc"]}})
    assert project.resume().passed().json["verified"] and len(project.calls()) == 1


def test_code_of_an_agent_never_runs_with_the_home_folder_open(project):
    project.write("check.sh", "true\n")
    project.blueprint(stage("a", retries=0, gates=[{"run": "sh check.sh"}]))
    project.script({"a": writes("check.sh", "cat ~/.bashrc\n")})
    assert project.live().failed().categories("a") == ["gate"]


def test_a_base_that_is_red_either_way_does_not_pause(project):
    project.blueprint(stage("a", retries=0, gates=[{"run": "test -f wanted"}]))
    project.script({"a": writes("a")})
    assert project.live().failed().categories("a") == ["gate"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("cat ~/.aws/config", "It needs ~/.aws/config,"),
        ("echo 1 > ~/work/made", "It writes ~/work/made,"),
        ("grep -qs . ~/.bashrc && grep -qs . ~/work/notes", "It needs ~/work/notes, ~/.bashrc,"),
    ],
    ids=["credential", "write", "two paths"],
)
def test_other_obstacles_of_the_sandbox_pause_too(project, command, reason):
    project.write(project.folder / "home/.aws/config", "made-up\n")
    project.blueprint(stage("a", retries=0, gates=[{"run": command}]))
    project.script({"a": writes("a")})
    paused = project.live().expect(3, "paused")
    assert reason in paused.json["reason"] and not paused.categories("a")


def test_a_path_that_only_setup_needs_is_found(project):
    workspace = {"setup": "cp ~/.config/tool/rc made || true"}
    project.spec("teams", "default", {"workspace": workspace})
    project.blueprint(stage("a", retries=0, gates=[{"run": "test -f made"}]))
    project.script({"a": writes("a")})
    assert "It needs ~/.config/tool/rc," in project.live().expect(3, "paused").json["reason"]

    project.spec("teams", "default", {"workspace": workspace | {"readable": ["~/.config/tool/rc"]}})
    assert project.resume().passed().json["verified"]
