"""`--tmux`, with a real tmux server on a socket of the test's own."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from scenes import stage, writes
from scratch import LIVE, eventually


class Tmux:
    def __init__(self, project):
        self.project = project

    def __call__(self, *args):
        done = subprocess.run(["tmux", "-u", *args], env=self.project.env, capture_output=True, text=True)
        return done.stdout.strip()

    def panes(self):
        """What each worker's pane shows, by its title."""
        rows = (row.split(" ", 1) for row in self("list-panes", "-aF", "#D #T").splitlines())
        with_scrollback = ("capture-pane", "-pJ", "-S", "-", "-t")
        return {title: self(*with_scrollback, id) for id, title in rows if "worker" in title}

    def showing(self, *texts):
        def titles():
            panes = self.panes()
            found = [next((title for title in panes if text in panes[title]), None) for text in texts]
            return all(found) and found

        return eventually(titles, lambda: f"{texts} in {self.panes()}", seconds=40)


@pytest.fixture
def tmux(project):
    if not (program := shutil.which("tmux")):
        pytest.skip("tmux is not installed")
    (project.bin / "tmux").symlink_to(program)
    Path(project.env["HOME"], ".tmux.conf").write_text(
        "set -g remain-on-exit on\nset -g default-shell /bin/sh"
    )
    # A socket's path is too short for pytest's folders.
    with tempfile.TemporaryDirectory() as sockets:
        project.env |= {"TMUX_TMPDIR": sockets, "TMPDIR": sockets}
        yield Tmux(project)
        Tmux(project)("kill-server")


def side_by_side(project, count):
    ids = [f"t{number}" for number in range(count)]
    project.blueprint(*(stage(id, owns=[id]) for id in ids))
    project.script({id: writes(id, say=f"busy with {id}.", hold="go") for id in ids})
    return [f"busy with {id}." for id in ids]


def test_each_of_many_workers_has_a_pane_until_the_run_ends(project, tmux):
    sayings = side_by_side(project, 8)
    started = project.start_live("--tmux", "--workers", "8")
    assert len(set(tmux.showing(*sayings))) == 8
    assert [title.split()[1] for title in tmux.panes()] == list("12345678")
    session = tmux("list-sessions", "-F", "#S")
    assert tmux("list-windows", "-F", "#{window_panes}").split() == ["6", "2"]
    assert "ORCHESTRATE_EXECUTE_LIVE" not in tmux("show-environment", "-g")
    project.release("go")
    assert f"tmux attach -t {session}" in started.finish().passed().err
    eventually(lambda: not tmux("list-sessions"), "the session is gone")


def test_a_pane_follows_its_worker_from_job_to_job_and_shows_text_as_text(project, tmux):
    project.blueprint(stage("first", owns=["a"]), stage("second", owns=["b"], needs=["first"]))
    driving = "\x1b]2;taken\x07\x1b[2Jlater words"
    project.script({"first": writes("a", say="early words"), "second": writes("b", say=driving, hold="go")})
    project.start_live("--tmux")
    assert set(tmux.showing("early words", r"\x1b[2Jlater words")) == {"worker 1 · second · coder"}
    assert len(tmux.panes()) == 1


def test_inside_tmux_a_window_opens_and_goes_when_the_run_is_killed(project, tmux):
    sayings = side_by_side(project, 2)
    inside = tmux("new-session", "-dP", "-F", "#{socket_path},#{pid},0", "-s", "mine", "-n", "shell")
    started = project.start_live("--tmux", env={"TMUX": inside})
    tmux.showing(*sayings)
    assert tmux("list-windows", "-aF", "#S #{window_active}").splitlines() == ["mine 1", "mine 0"]
    started.process.kill()
    eventually(lambda: tmux("list-windows", "-aF", "#W") == "shell", "only the user's window is left")
    assert not list(Path(project.env["TMPDIR"]).glob("teamwright-panes-*"))

    resumed = project.start("team", "--resume", project.status().json["run"], "--tmux", "--json", env=LIVE)
    tmux.showing(*sayings)
    tmux("kill-server")
    project.release("go")
    resumed.finish().passed()


def test_without_tmux_nothing_starts(project):
    side_by_side(project, 1)
    assert "Install it" in project.live("--tmux").refused()
    assert not project.calls() and project.run("history", "--json").json == []
    assert "--tmux" in project.run("flow", "--tmux").expect(0).out


def test_a_server_that_is_gone_is_a_refusal(project, tmux):
    side_by_side(project, 1)
    gone = {"TMUX": f"{project.env['TMUX_TMPDIR']}/gone,1,0"}
    assert "tmux cannot open a pane" in project.live("--tmux", env=gone).refused()
    assert not project.calls()
