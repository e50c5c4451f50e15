"""A preview shows what a live run would do, and does none of it."""

import re
import shlex

import pytest
from scenes import BUILD, PLAN, stage, writes
from scratch import LIVE

SHIP = (
    {**PLAN, "description": "Split the work."},
    {
        **BUILD,
        "owns": ["src/**"],
        "gates": ["tests", "lint", {"require": "diff.added < 800"}],
        "back_to": "plan",
        "max_stuck": 1,
    },
    stage("review", "judge", needs=["build"], back_to="plan", gates=[{"approval": "Ship it?"}]),
    stage("docs", needs=["build"], owns=["docs/{{ item }}.md"], for_each=["api", "cli"], plan_first="judge"),
    stage("announce", run=["echo", "it is out"], needs=["review", "docs"], once=True, when="cycle == 1"),
)


def steady(text):
    return re.sub(r"\b[0-9a-f]{10}(?:[0-9a-f]{30})?\b", "COMMIT", text)


@pytest.fixture
def ship(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.blueprint(*SHIP, gates=[{"name": "smoke", "run": "./smoke.sh", "protect": ["smoke.sh"]}])
    project.write("notes.txt", "untracked")
    project.write(".env", "KEY=made-up")
    return project


@pytest.mark.parametrize("format", ["text", "json", "mermaid", "dot"])
def test_the_preview_in_each_format(ship, snapshot, format):
    preview = ship.run("flow", "--task", "Add export", "--limit", "max_duration=1h", "--format", format)
    assert steady(preview.expect(0).out) == snapshot


def test_a_narrow_terminal_gets_lines_that_fit_and_a_whole_command(ship, terminal, snapshot):
    text = terminal("flow", "--task", "Add export", columns=44).finish(0)
    assert max(map(len, text.splitlines())) <= 44
    assert text.replace("\\\n", "").split()[-6:] == ["flow", "--task", "'Add", "export'", "--execute", "live"]
    assert steady(text) == snapshot


def test_a_list_without_a_limit_is_priced_by_the_item(project):
    each = stage("each", needs=["find"], for_each="find.lines", gates=["tests"], retries=1)
    project.blueprint(stage("find", run="ls"), each)
    assert "at most 2 for each item of each, plus 2 more\n" in project.run("flow").expect(0).out


def test_it_needs_no_specs_no_agent_and_no_task(project):
    project.git("clean", "-fdq")
    del project.env["ORCHESTRATE_SUBAGENT_CLIENT"]
    preview = project.run("--execute", "dry-run", "--json").expect(0).json
    assert preview["waves"] == [["plan"], ["implement"], ["review", "security"]]
    causes = " ".join(problem["cause"] for problem in preview["problems"])
    assert "no task" in causes and "No agent is installed" in causes
    assert "A live run would be refused" in project.run().expect(0).out


def test_it_does_nothing_even_with_the_live_flag(project):
    marker = project.folder / "ran"
    project.spec("teams", "default", {"workspace": {"setup": f"touch {marker}"}})
    project.blueprint(stage("a"), gates=[{"run": ["touch", str(marker)]}])
    before = project.fingerprint()
    text = project.run("flow", "--task", "Add export", "--show-briefs", env=LIVE).expect(0).out
    assert "Write the code." in text.partition("Brief for a")[2]
    assert not marker.exists() and not project.calls() and project.fingerprint() == before


def test_it_shows_the_install_command_of_a_lock_file(project):
    project.write("package.json", "{}")
    project.write("package-lock.json", "{}")
    project.commit()
    for base in ([], ["--base", "main"]):
        assert project.run("--json", *base).expect(0).json["setup"].startswith("npm ci")


@pytest.mark.parametrize("start", [["flow", "--task"], ["team", "--dry-run", "--blueprint", "flow", "--"]])
def test_the_command_that_it_prints_goes_live_with_the_same_choices(project, start):
    project.blueprint(stage("a"))
    project.script({"a": writes("a")})
    task = "- it's $HOME;\n  `twice`"
    first, *rest = start
    command = project.run(first, "--workers", 2, "--json", *rest, task).expect(0).json["command"]
    flag, program, *words = shlex.split(command)
    assert (flag, program) == ("ORCHESTRATE_EXECUTE_LIVE=1", "orchestrate")
    project.run(*words, env=LIVE).expect(0)
    assert project.status().json["task"] == task and "2 workers" in project.run("status").out


def test_a_spec_cannot_add_to_a_diagram(project):
    text = 'x"]; evil --> y["<b> \\N &amp;'
    project.blueprint(stage("a", gates=[{"approval": text}]))
    mermaid = project.run("flow", "--format", "mermaid").expect(0).out
    assert mermaid.count("-->") == 1 and mermaid.count('"') == 4 and "<b>" not in mermaid
    assert text in re.sub(r"#(\d+);", lambda code: chr(int(code[1])), mermaid)
    dot = project.run("flow", "--format", "dot").expect(0).out
    assert "evil" in dot and "evil" not in re.sub(r'"(\\.|[^"\\])*"', "", dot)


def test_reading_commands_do_not_load_the_heavy_libraries(project):
    project.blueprint(stage("a", run="true"))
    project.live().passed()
    for command in ("status", "flow"):
        imports = project.run(command, env={"PYTHONPROFILEIMPORTTIME": "1"}).expect(0).err
        loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
        assert "click" in loaded and not loaded & {"rich.console", "networkx", "jsonschema", "jinja2"}
