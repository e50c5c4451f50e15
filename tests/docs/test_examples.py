"""The manual's specs pass lint, its commands work, and its preview is the real one."""

import re
import shlex
import subprocess

import click
import pytest
from manual import PAGES, README, fences, specs, tokens
from scenes import stage, writes
from scratch import LIVE

from teamwright.cli.commands import COMMANDS
from teamwright.cli.main import main

# Two servers, and the demo, which takes seconds.
TESTED_ELSEWHERE = ("worker", "ui", "demo")
NEED_A_RUN = ("diff", "apply", "report", "status", "resume", "skill-candidates")
# Each of its examples is wrong on purpose, and tests/compiler checks what lint says of it.
WRONG_ON_PURPOSE = "lint-rules.md"
AGENTS_TO_IMPORT = {
    ".claude/agents/tester.md": "---\nname: tester\ndescription: Tests.\n---\nTest it.\n",
    "src/my_crew/agents.yaml": "finder: {role: Finder, goal: Find it, backstory: Finds things.}\n",
    "src/my_crew/tasks.yaml": "look: {description: Look., expected_output: A list., agent: finder}\n",
}


def commands(page):
    """Each `orchestrate ...` in a block of shell, up to any pipe, comment or closing bracket."""
    text = "\n".join(fences(page, "sh", "")).replace("\\\n", "")
    return re.findall(r"(?m)(?:^|=1 |\$\() *(orchestrate .*?)(?= \| | +#|\)\"|$)", text)


def name_of(command):
    first = [*command.split(), ""][1]
    return first if first in COMMANDS else "run"


def offline(command):
    """A live run becomes its preview, and a synopsis loses its optional parts."""
    return re.sub(r" --execute live| \[[^\]]*\](\.\.\.)?", "", command)


def pages_with(find):
    chosen = [page for page in PAGES if find(page) and page.name != WRONG_ON_PURPOSE]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture
def reader(project):
    """A repository with one test."""
    project.write("test_it.py", "def test_it():\n    pass\n")
    project.commit()
    project.env |= {"TMPDIR": str(project.desk), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return project


@pages_with(specs)
def test_every_spec_passes_lint(project, page):
    for path, text in specs(page):
        project.write(path, text)
    assert project.run("lint", "--json").json == []


@pages_with(commands)
def test_every_offline_command_works(reader, page):
    runnable = [offline(it) for it in commands(page) if name_of(it) not in TESTED_ELSEWHERE]
    for path, text in {**dict(specs(page)), **AGENTS_TO_IMPORT}.items():
        reader.write(path, text)
    reader.write("run-tests.sh", "")
    (reader.root / "run-tests.sh").chmod(0o755)
    if any(name_of(command) in NEED_A_RUN for command in runnable):
        reader.blueprint(stage("a"))
        reader.script({"a": writes("a")})
        reader.live().passed()
    for command in runnable:
        code, said = typed(reader, command)
        assert code == 0, (command, said)


def typed(reader, command):
    """A shell is started only for a command that needs one."""
    if name_of(command) != "resume" and not re.search("[$<>;&*`]", command):
        ended = reader.run(*shlex.split(command)[1:])
        return ended.code, ended.out + ended.err
    env = reader.env | (LIVE if name_of(command) == "resume" else {})
    done = subprocess.run(command, shell=True, cwd=reader.root, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def options_of(command):
    own = {name for it in command.params for name in (*it.opts, *it.secondary_opts)}
    return own.union(["--help"], *map(options_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_that_a_command_is_shown_with_exists(page):
    inline = [it.content for it in tokens(page) if it.type == "code_inline"]
    for shown in (*commands(page), *(it for it in inline if it.startswith("orchestrate "))):
        known = options_of(main.get_command(click.Context(main), name_of(shown))) | options_of(main)
        assert set(re.findall(r"--[a-z][\w-]*", shown)) <= known, shown


def test_the_readmes_preview_is_what_its_command_prints(reader):
    reader.program("codex", "exit 1")
    del reader.env["ORCHESTRATE_SUBAGENT_CLIENT"]
    (shown,) = (text for text in fences(README, "text") if text.startswith("Preview"))
    printed = reader.run("--task", "Add CSV export", "--execute", "dry-run").expect(0).out
    assert re.sub(r" at \w{10}", "", printed) == re.sub(r" at \w{10}", "", shown)


def test_the_migration_changes_each_file_and_leaves_one_that_was_not_migrated(reader):
    ((path, text),) = specs(README.parent / "docs/migrations.md")
    for name, content in {path: text, "é.py": "old_logger = 1\n", "b.py": "old_logger = 2\n"}.items():
        reader.write(name, content)
    reader.commit()
    reader.script({"migrate/é.py": writes("é.py", "logger = 1\n"), "*": {"handoff": {"status": "unchanged"}}})
    ended = reader.live(blueprint="migrate", autonomy=None).passed()
    assert reader.landed(ended) == {"é.py"} and ended.task("migrate/b.py")["state"] == "stuck"
