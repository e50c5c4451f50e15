import json

import pytest

from teamwright.compiler import api
from teamwright.compiler.importers.scan import scan_paths

AGENTS = """\
spotter:
  role: >
    {topic} spotter
  goal: Find out about {topic}
  backstory: 'You keep {{ braces }}, {{these}}, {% tags %} and {"json": {end-date}} as they are.'
  llm: some/model
author:
  role: Author
  goal: Write
  max_iter: 9
"""
TASKS = """\
write_up:
  description: Write it up.
  expected_output: A page.
  output_file: notes/{topic}.md
look:
  description: Look into {topic}.
  expected_output: Facts.
"""
CODE = """\
raise SystemExit("This file is read, never run.")

class Crew:
    def finder(self):
        return Agent(config=self.agents_config["spotter"], tools=[SearchTool()])

    def first(self):
        return Task(config=self.tasks_config["look"], agent=self.finder())

    def second(self):
        return Task(config=self.tasks_config["write_up"], agent=self.author(), context=[self.first()])
"""


def test_a_crew_runs_in_its_codes_order_with_its_placeholders_as_inputs(project):
    project.write("news/config/agents.yaml", AGENTS)
    project.write("news/config/tasks.yaml", TASKS)
    project.write("news/crew.py", CODE)
    shown = project.run("import", "news").expect(0).out
    assert "`llm`" in shown and "`SearchTool`" in shown and "--input topic=" in shown
    project.run("lint", "--strict").expect(0)
    project.commit()
    project.script(
        {"look": {"handoff": {"findings": ["Bees hum."]}}, "write_up": {"write": {"notes/bees.md": "Hum."}}}
    )
    ended = project.live("--input", "topic=bees", "--input", "end-date=May", blueprint="news").passed()
    look, write_up = project.calls()
    assert (look["role"], write_up["role"]) == ("spotter", "author-writer")
    assert 'You keep {{ braces }}, {{these}}, {% tags %} and {"json": May} as they are.' in look["brief"]
    assert "Look into bees." in look["brief"] and "Bees hum." in write_up["brief"]
    assert project.landed(ended) == {"notes/bees.md"}


@pytest.fixture
def crew(tmp_path):
    def imported(**tasks):
        (tmp_path / "agents.yaml").write_text(AGENTS)
        (tmp_path / "tasks.yaml").write_text(
            json.dumps({name: {"description": "Go"} | it for name, it in tasks.items()})
        )
        result = scan_paths([tmp_path / "tasks.yaml"], api.open_catalog(tmp_path))
        stages = [it for it in result.specs.values() if it.kind == "blueprint"][-1].keys["stages"]
        return {stage["id"]: stage for stage in stages}, " ".join(note.message for note in result.notes)

    return imported


def test_asynchronous_tasks_run_side_by_side_and_the_next_waits_for_them(crew):
    stages, _ = crew(a={}, b={"async_execution": True}, c={"async_execution": True}, d={"context": ["a"]})
    assert [stage.get("needs") for stage in stages.values()] == [None, ["a"], ["a"], ["a", "b", "c"]]


def test_an_agent_is_not_guessed(crew):
    stages, said = crew(task={}, b={"agent": "nobody"}, c={"agent": "author\n"})
    assert {id: it["role"] for id, it in stages.items()} == {
        "task_task": "crew-member",
        "b": "crew-member",
        "c": "author",
    }
    assert "`task` names no agent" in said and "unknown agent `nobody`" in said


def test_guardrails_and_human_input_become_gates(crew):
    stages, said = crew(a={"guardrails": ["Under 200 words", "check_length"], "human_input": True})
    assert [next(iter(gate)) for gate in stages["a"]["gates"]] == ["critic", "approval"]
    assert "`check_length` is code" in said


@pytest.mark.parametrize("file", ["../out.md", "/tmp/out.md", "*.md"])
def test_an_output_file_gives_no_right_beyond_one_path_in_the_repository(crew, file):
    stages, said = crew(a={"agent": "author", "output_file": file})
    assert stages["a"]["role"] == "author" and "owns" not in stages["a"] and file in said


def test_a_crew_with_a_broken_file_is_refused_whole(project):
    project.write("agents.yaml", AGENTS)
    project.write("tasks.yaml", TASKS + TASKS)
    assert "tasks.yaml: line 8" in project.run("import", "agents.yaml").refused()
    assert not (project.root / "specs/roles/spotter.yaml").exists()


def with_tools(folder, tools):
    """The access of an agent that has these tools, and the notes about it."""
    (folder / "agents.yaml").write_text(AGENTS)
    (folder / "crew.py").write_text(f"""\
from crewai_tools import FileWriterTool as Scribe
READERS = [SearchTool()]
WRITERS = [FileWriterTool()]
saver = FileWriterTool()

class Crew:
    shared = READERS + WRITERS

    def __init__(self):
        self.own = [saver]

    def made(self):
        return [*READERS, saver]

    def other(self):
        local = WRITERS

    def author(self):
        local = [SearchTool()]
        local = local + local
        grown = []
        grown.append(FileWriterTool())
        return Agent(config=self.agents_config["author"], {tools})
""")
    result = scan_paths([folder], api.open_catalog(folder))
    return result.specs["role", "author"].keys["access"], " ".join(note.message for note in result.notes)


@pytest.mark.parametrize(
    "tools",
    [
        "[SearchTool()] + [FileWriterTool()]",
        "READERS + WRITERS + READERS",
        "[*READERS, *WRITERS]",
        "[saver]",
        "self.shared",
        "self.own",
        "self.made()",
        "list(WRITERS)",
        "grown",
        "WRITERS if drafting else READERS",
        "imported + WRITERS",
        "READERS + [Scribe()]",
    ],
)
def test_a_tool_that_writes_is_found_however_the_list_is_made(tmp_path, tools):
    access, notes = with_tools(tmp_path, f"tools={tools}")
    assert access == "write" and "`FileWriterTool` is left out" in notes


@pytest.mark.parametrize("tools", ["READERS + [OtherTool()]", "local", "None"])
def test_an_agent_without_such_a_tool_only_reads(tmp_path, tools):
    access, notes = with_tools(tmp_path, f"tools={tools}")
    assert access == "read" and "cannot be told" not in notes


@pytest.mark.parametrize("tools", ["tools=READERS + imported", "tools=self.get_mcp_tools()", "**common"])
def test_tools_that_cannot_be_told_are_named(tmp_path, tools):
    access, notes = with_tools(tmp_path, tools)
    assert access == "read" and "cannot be told; if one writes files, give the role `access: write`" in notes
