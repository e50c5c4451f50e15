"""Finding the command, its options, and what a mistake is answered with."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from scenes import blocked, stage, writes
from scratch import LIVE, ORCHESTRATE

from teamwright.cli.commands import COMMANDS


def test_help_lists_every_command_in_groups_with_examples(project):
    text = project.run("--help").expect(0).out
    assert all(f"\n  {name} " in text for name in COMMANDS)
    assert "Steer a run:" in text and "Examples:" in text
    assert project.run("--version").expect(0).out.startswith("Teamwright 0.")


@pytest.mark.parametrize(
    "args, words",
    [
        (["stauts"], "orchestrate status"),
        (["--task", "x", "--execute", "live"], "ORCHESTRATE_EXECUTE_LIVE=1 orchestrate run --task x"),
        (["resume"], "ORCHESTRATE_EXECUTE_LIVE=1"),
        (["--workers", "0"], "above 0"),
        (["--task", "x", "--task-file", "README.md"], "once"),
        (["--task-file", "missing.md"], "missing.md"),
        (["team", "fix", "the", "bug"], "quotes"),
        (["team", "2:codex", "x", "--workers", "3"], "disagree"),
        (["team", "2:nobody", "x"], "nobody"),
        (["team", "--resume", "1", "another task"], "Leave out the task"),
        (["team", "--resume"], "ORCHESTRATE_EXECUTE_LIVE=1 orchestrate team --resume"),
        (["status"], "no runs yet"),
        (["status", "1", "--session", "2"], "one of them"),
    ],
)
def test_a_mistake_gets_its_cause_and_starts_nothing(project, args, words):
    assert words in project.run(*args).refused()
    assert not project.calls()


def test_the_manual_lists_every_command():
    manual = (Path(__file__).parents[2] / "docs/command-line.md").read_text("utf-8")
    assert [name for name in COMMANDS if not re.search(rf"^\|[^|]*`{name}[ `]", manual, re.MULTILINE)] == []


def test_outside_a_repository_even_a_preview_is_refused(project):
    env = {"GIT_CEILING_DIRECTORIES": str(project.folder)}
    assert "git init" in project.run(cwd=project.desk, env=env).refused()


def test_a_state_folder_that_cannot_be_made_is_named(project):
    project.blueprint(stage("a"))
    assert "README.md" in project.live(env={"ORCHESTRATE_HOME": f"{project.root}/README.md/state"}).refused()


def test_specs_and_the_task_can_come_from_elsewhere(project):
    project.blueprint(stage("only"))
    (project.root / "specs").rename(project.folder / "elsewhere")
    project.write("docs/plan.md", b"\xef\xbb\xbf# Export\r\nAs CSV.\r\n")
    args = ("flow", "--specs", "../../elsewhere", "--task-file", "plan.md", "--json")
    preview = project.run(*args, cwd=project.root / "docs").expect(0).json
    assert preview["waves"] == [["only"]] and preview["task"].split() == ["#", "Export", "As", "CSV."]


def test_team_previews_until_the_flag_is_set(project):
    project.blueprint(stage("a"))
    project.script({"a": [blocked("Not yet."), writes("a")]})
    command = ("team", "2:stand-in", "Build it", "--blueprint", "flow", "--json")
    preview = project.run(*command).expect(0)
    assert (preview.json["workers"], preview.json["provider"]) == (2, "stand-in")
    assert "ORCHESTRATE_EXECUTE_LIVE=1 is not set" in preview.err and not project.calls()
    run = project.run(*command, env=LIVE).failed().json["run"]
    assert project.run("team", "status", "--session", run, "--json").expect(0).json["status"] == "failed"
    assert project.run("team", "--json", "--session", run, "status", env=LIVE).json["run"] == run
    assert project.run("team", "skill-candidates", "--json").expect(0).json["run"] == run
    project.spec("runtimes", "farm", {"kind": "temporal", "address": "127.0.0.1:1", "git_remote": "none"})
    assert "keeps its runtime" in project.resume("--dispatch", "farm").refused()
    project.run("team", "--resume", "--session", run, "--retry-blocked", "--json", env=LIVE).passed()
    assert [it["run"] for it in project.run("team", "history", "--json").expect(0).json] == [run]


def run_with_closed_pipe(project, stream, *args):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        stream: writer,
    }
    try:
        return subprocess.run([*ORCHESTRATE, *args], cwd=project.root, env=project.env | LIVE, **streams)
    finally:
        os.close(writer)


def test_a_closed_pipe_is_quiet(project):
    assert run_with_closed_pipe(project, "stdout", "feature").stderr == b""


def test_a_run_outlives_the_reader_of_its_progress(project):
    project.blueprint(stage("a", run="true"))
    ended = run_with_closed_pipe(project, "stderr", "flow", "--execute", "live")
    assert ended.returncode == 0 and b"Passed" in ended.stdout
    assert run_with_closed_pipe(project, "stdout", "flow", "--execute", "live").returncode == 0


def test_the_shell_completes_commands_blueprints_and_runs(project):
    project.blueprint(stage("a", run="true"))
    run = project.live().passed().json["run"]

    def offered(line):
        env = {
            "_ORCHESTRATE_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        return {row.partition(",")[2] for row in project.run(env=env).expect(0).out.splitlines()}

    assert {"status", "flow", "feature"} <= offered("orchestrate ")
    assert offered("orchestrate run fl") == {"flow"}
    assert offered("orchestrate flow --provider sta") == {"stand-in"}
    assert offered("orchestrate --exe") == {"--execute"}
    assert offered("orchestrate diff ") == offered("orchestrate say ") == {run}


@pytest.mark.parametrize(
    "shell, script, shown",
    [
        (
            "zsh",
            'eval "$(orchestrate completion zsh)"; print $_comps[orchestrate]',
            "_orchestrate_completion",
        ),
        (
            "fish",
            "orchestrate completion fish | source; complete -C 'orchestrate show role impl'",
            "implementer",
        ),
    ],
    ids=["zsh", "fish"],
)
def test_a_shell_with_no_settings_takes_the_completion_script(project, shell, script, shown):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    done = subprocess.run(
        [program, "-c", script], cwd=project.root, env=project.env, capture_output=True, text=True
    )
    assert (done.stdout.strip(), done.stderr) == (shown, "")
