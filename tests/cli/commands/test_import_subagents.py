import tempfile
import textwrap
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from teamwright.compiler import api, templates
from teamwright.compiler.importers.scan import scan_paths
from teamwright.compiler.yaml import loader
from teamwright.compiler.yaml.dumper import as_yaml


def subagent(name, *fields, body="Do it well."):
    return "\n".join(["---", f"name: {name}", *fields, "---", body, ""])


def gathered(folder, content):
    (folder / "it.md").write_bytes(content.encode() if isinstance(content, str) else content)
    return scan_paths([folder / "it.md"], api.open_catalog(folder))


def card(folder, content):
    return next(iter(gathered(folder, content).specs.values())).keys


PIECES = [
    "{{",
    "}}",
    "{%",
    "%}",
    "{#",
    "#}",
    "{",
    "-",
    "+",
    "raw",
    "endraw",
    "{% endraw %}",
    "{%- endraw -%}",
]
PIECES += ["{% raw %}", " ", "\n", "\t", "---", "#", ": ", "'", '"', "\\", "\x1b", "\x85", "\u2028", "1e3"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", exclude_characters="\r")).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(TEXTS)
@example("{{% endraw %}} {%+ endraw\n%} {% endraw")
def test_any_body_is_rendered_as_it_went_in(body):
    with tempfile.TemporaryDirectory() as folder:
        keys = card(Path(folder), subagent("any", body=body))
    saved = loader.load(as_yaml(keys))[0].value
    assert templates.render(saved.get("prompt", ""), {}.__getitem__).strip() == body.strip()


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(TEXTS)
def test_any_text_is_read_back_from_yaml_as_it_was_written(text):
    assert loader.load(as_yaml({"a": text, "b": [text]}))[0].value == {"a": text, "b": [text]}


def test_one_subagent_runs_alone_with_its_own_words_in_the_brief(project):
    body = "Check {{ .Values.image }}, {% if x %}, {# this #} and {% endraw %}.  \n\n\tKeep API keys secret."
    project.write(".claude/agents/a.md", subagent("helm.v3", "tools: Read, Grep", body=body))
    project.run("import", ".claude/agents").expect(0)
    project.run("lint", "--strict").expect(0)
    project.script({"work": {"handoff": {"findings": []}}})
    project.live(blueprint="helm.v3").passed()
    assert body in project.calls(role="helm.v3")[0]["brief"]


def test_several_subagents_become_a_team_that_a_planner_assigns(project):
    project.write("agents/a.md", subagent("spotter", "description: Use when: looking", "tools: Read"))
    project.write("agents/deep/b.md", subagent("mason"))
    project.write("agents/README.md", "# Our agents\n")
    assert len(project.run("import", "agents", "--json").expect(0).json["skipped"]) == 1
    project.run("lint", "--strict").expect(0)
    project.commit()
    task = {"id": "wall", "title": "Wall", "brief": "Build it.", "owns": ["wall.txt"], "role": "mason"}
    project.script({"plan": {"handoff": {"tasks": [task]}}, "mason:": {"write": {"wall.txt": "wall"}}})
    ended = project.live("--team", "subagents", blueprint=None).passed()
    assert "Use when: looking" in project.calls("plan")[0]["brief"]
    assert project.landed(ended) == {"wall.txt"}


@pytest.mark.parametrize(
    ("fields", "access", "tools"),
    [
        ([], "write", None),
        (["tools: '*'"], "write", None),
        (["tools: *"], "write", None),
        (["tools: Read, Grep, TodoWrite"], "read", ["files"]),
        (["tools: Read, Bash(git diff:*)"], "read", None),
        (["tools: [Read, Edit]"], "write", ["files"]),
        (["description: Use when: asked", "tools:", "- Read", "- Bash"], "read", None),
        (["tools: []"], "read", ["files"]),
        (["disallowedTools: Write, Edit"], "read", None),
        (["permissionMode: plan"], "read", None),
    ],
)
def test_a_role_may_do_what_its_tools_let_it(tmp_path, fields, access, tools):
    keys = card(tmp_path, subagent("it", *fields))
    assert (keys["access"], keys.get("tools")) == (access, tools)


def test_what_is_lost_is_said(tmp_path):
    fields = ["model: opus", "hooks: {Stop: []}", "tools: Read, WebFetch, Bash(ls:*)", "maxTurns: 7"]
    result = gathered(tmp_path, subagent("it", *fields))
    said = " ".join(note.message for note in result.notes)
    assert all(word in said for word in ("opus", "hooks", "WebFetch", "Bash(ls:*)"))
    assert result.specs["role", "it"].keys["max_iterations"] == 7


def test_a_dialogue_in_the_description_hides_no_field(tmp_path):
    examples = 'description: Tests. Examples:\\n\\n<example>\nuser: "Go"\nassistant: "Yes"\n</example>'
    keys = card(tmp_path, subagent("it", examples, "tools: Read"))
    assert (keys["description"], keys["access"]) == ("Tests.", "read")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_role(tmp_path, encoding):
    text = subagent("prüfer", "tools: Read", body="Prüfe.\n\nGenau.")
    assert card(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == card(tmp_path, text)


def test_an_indented_file_or_a_longer_rule_gives_the_same_role(tmp_path):
    text = subagent("it", "tools: Read", body="One.\n  Two.")
    assert card(tmp_path, "\n" + textwrap.indent(text, "    ")) == card(tmp_path, text)
    assert card(tmp_path, text.replace("\n---", "\n--------")) == card(tmp_path, text)


def test_talk_of_secrets_stays_and_a_secret_does_not(project):
    talk = (
        'Look for password = "hunter2", api_key: $API_KEY, ghp_ tokens and -----BEGIN RSA PRIVATE KEY-----.'
    )
    key = "-----BEGIN PRIVATE KEY-----\n" + ("Ab1" * 20 + "\n") * 3 + "-----END PRIVATE KEY-----"
    project.write("a.md", subagent("auditor", body=f"{talk}\nUse ghp_{'a1' * 18} or\n{key}\nThen stop."))
    assert "looks like a secret" in project.run("import", "a.md").expect(0).out
    project.run("lint", "--strict").expect(0)
    prompt = project.run("show", "role", "auditor", "--json").json["prompt"]
    assert prompt == f"{talk}\nUse <removed> or\n<removed>\nThen stop.\n"


def test_no_name_replaces_another_spec_or_leaves_the_folder(project):
    project.spec("roles", "mine", mine := "function: critic\n")
    names = ["twin", "twin", "Twin", "mine", "implementer", "../../up"]
    for number, name in enumerate(names):
        project.write(f"agents/{number}.md", subagent(name, body=f"Number {number}."))
    project.write("agents/copy.md", project.read("agents/0.md"))
    specs = project.run("import", "agents", "--json").expect(0).json["specs"]
    written = {each["name"] for each in specs if (each["kind"], each["state"]) == ("role", "written")}
    assert written == {"twin", "twin-2", "Twin-3", "mine-2", "imported-implementer", "up"}
    assert project.read("specs/roles/mine.yaml") == mine
    again = project.run("import", "agents", "--json").expect(0).json["specs"]
    assert again == [each | {"state": "unchanged"} for each in specs]


def test_a_name_that_the_locale_cannot_spell_is_changed(project):
    project.write("a.md", subagent("prüfer"))
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    role = project.run("import", "a.md", "--json", env=ascii).expect(0).json["specs"][0]
    assert (project.root / role["file"]).is_file()


def test_a_team_whose_executor_always_has_a_shell_stays_clean(project):
    project.spec("teams", "default", {"executor": "codex"})
    project.write("a.md", subagent("spotter", "tools: Read"))
    assert "always gives one" in project.run("import", "a.md").expect(0).out
    project.run("lint", "--strict").expect(0)


def test_a_bad_file_is_named_and_the_others_are_imported(project):
    project.write("agents/bad.md", "---\nname: bad\nNo end.")
    assert "never ends" in project.run("import", "agents").refused()
    project.write("agents/good.md", subagent("good"))
    assert "agents/bad.md" in project.run("import", "agents").expect(1).out
    assert (project.root / "specs/roles/good.yaml").exists()


def test_linked_folders_are_searched_once_and_a_broken_link_is_named(tmp_path):
    agents, shared = tmp_path / ".claude/agents", tmp_path / "shared"
    agents.mkdir(parents=True)
    shared.mkdir()
    (shared / "helper.md").write_text(subagent("helper", "description: Helps."))
    (tmp_path / "stray.md").write_text(subagent("stray", "description: Was not asked for."))
    for name, target in {
        "team": shared,
        "again": shared,
        "up": tmp_path,
        "gone": "nowhere",
        "self": "self",
    }.items():
        (agents / name).symlink_to(target)
    (shared / "back").symlink_to(agents)
    result = scan_paths([agents], api.open_catalog(tmp_path))
    assert [name for kind, name in result.specs if kind == "role"] == ["helper"]
    assert [Path(note.source).name for note in result.skipped] == ["gone", "self"]
