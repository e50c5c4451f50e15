"""Whole runs of the teams that need tools, with LiteLLM and a scripted model."""

import io
import os
import subprocess

import docx
import pytest
from click.testing import CliRunner
from scratch import LIVE, Ended, eventually
from scripted_model import TRACKER, done, scripted, tool  # noqa: F401
from sites import forget_environment, is_alive

from teamwright.cli.main import main


@pytest.fixture
def model(project, scripted):  # noqa: F811
    project.spec("executors", "litellm", scripted.executor)
    project.env["ORCHESTRATE_SUBAGENT_CLIENT"] = "litellm"
    return scripted


@pytest.fixture
def in_process(project, monkeypatch):
    """Runs a live command here, where LiteLLM, which takes seconds to import, is needed anyway."""

    def run(*args):
        monkeypatch.chdir(project.root)
        forget_environment()
        env = dict.fromkeys(os.environ) | project.env | LIVE
        result = CliRunner().invoke(main, [*args, "--json"], env=env, catch_exceptions=False)
        forget_environment()
        return Ended(result.exit_code, result.stdout_bytes, result.stderr)

    return run


def test_research_writes_a_word_document_and_text_under_that_name_is_refused(project, model, in_process):
    project.spec("roles", "researcher", {"extends": "researcher", "tools": ["memory"]})
    project.spec("roles", "editor", {"extends": "editor", "tools": ["docx", "memory"]})
    project.commit()
    written = done(files=["research.docx"])
    model.plays(
        {
            "You are a researcher.": [
                tool("remember", title="port", text="See app.ini."),
                done(findings=["8080"]),
            ],
            "You are the editor.": [
                tool("read_docx", path="research.docx"),
                tool("recall"),
                done(verdict="pass", findings=[]),
            ],
            "word-document failed": [
                tool("write_docx", path="research.docx", markdown="# Port\n\nIt is 8080."),
                written,
            ],
            "You are a writer.": [tool("write_file", path="research.docx", content="8080."), written],
        }
    )
    ended = in_process("team", "Which port?", "--team", "research", "--autonomy", "autonomous").passed()
    assert ended.categories("write") == ["gate"]
    blob = ["git", "cat-file", "blob", f"{ended.json['branch']}:research.docx"]
    document = docx.Document(io.BytesIO(subprocess.check_output(blob, cwd=project.root, env=project.env)))
    assert [paragraph.text for paragraph in document.paragraphs] == ["Port", "It is 8080."]
    assert model.results() == ["# Port\n\nIt is 8080.", "## port (by researcher in research)\nSee app.ini."]
    assert model.offered(-1) == ["read_docx", "remember", "recall"]


def test_triage_files_each_ticket_once_across_a_kill_and_a_resume(project, model, in_process):
    project.spec(
        "tools", "tracker", {"mcp": {"command": [*TRACKER, str(project.desk)], "allow": ["file_ticket"]}}
    )
    project.spec("roles", "filer", {"extends": "filer", "tools": ["tracker", "memory"]})
    tickets = [
        {"id": it, "title": it, "body": "It fails.", "severity": "minor"} for it in ("login", "footer")
    ]
    script = {"*": {"handoff": {"findings": ["Two."], "tickets": tickets}}}
    project.spec("executors", "early", {"kind": "scripted", "script": script})
    for role in ("collector", "triage-analyser"):  # LiteLLM takes seconds to start.
        project.spec("roles", role, {"extends": role, "executor": "early"})
    project.commit()
    first_steps = {"footer": tool("recall"), "login": tool("remember", title="seen", text="Two.")}
    model.plays(
        {
            f"Your task: file/{it}": [step, tool("file_ticket", title=it), done(findings=[it])]
            for it, step in first_steps.items()
        }
    )
    (project.desk / "hold").touch()
    filed = project.desk / "tickets"
    project.live("--team", "triage", "--workers", "1", blueprint=None).expect(3, "waiting")
    assert not filed.exists()
    project.run("approve").expect(0)

    resumed = project.start("resume", env={"ORCHESTRATE_EXECUTE_LIVE": "1"})
    eventually(lambda: filed.exists() and filed.read_text(), "the first ticket", seconds=60)
    resumed.process.kill()
    resumed.process.wait()
    eventually(lambda: not is_alive((project.desk / "pid").read_text()), "the server's end")
    (project.desk / "hold").unlink()

    ended = in_process("resume").failed()
    assert filed.read_text() == "login\nfooter\n"
    assert [ended.task(it)["state"] for it in ("file/login", "file/footer")] == ["stuck", "done"]
    assert "(by filer in file/login)" in model.results()[0]


def test_the_presets_preview_without_importing_any_extra(project):
    project.spec("executors", "litellm", {"kind": "litellm", "model": "openai/gpt-4o"})
    project.commit()
    heavy = {"litellm", "mcp", "docx", "duckdb", "httpx", "psutil"}
    for team in ("research", "incident"):
        options = ("--team", team, "--provider", "litellm", "--task", "Why?", "--limit", "max_cost_usd=5")
        ended = project.run(*options, env={"PYTHONPROFILEIMPORTTIME": "1"}).expect(0)
        assert not heavy & {line.rpartition("|")[2].strip() for line in ended.err.splitlines()}
        assert "cannot be kept" not in ended.out + ended.err
