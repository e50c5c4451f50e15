import json
import re
import shutil

import jsonschema
import pytest
import yaml


@pytest.fixture
def bare(project):
    """No specs, and no agent."""
    shutil.rmtree(project.root / "specs")
    del project.env["ORCHESTRATE_SUBAGENT_CLIENT"]
    return project


def test_what_it_writes_is_clean_and_previews_with_no_agent_installed(bare):
    shown = bare.run("init").expect(0).out
    assert "No tests were found" in shown and "id: orchestrate-lint" in shown
    assert bare.run("lint", "--strict", "--json").expect(0).json == []
    assert bare.run("--execute", "dry-run", "--json").expect(0).json["blueprint"] == "project"


def test_it_gates_on_the_repositorys_own_commands_and_names_no_machine_path(bare):
    bare.write("tests/test_it.py", "def test_it(): pass\n")
    bare.write("pyproject.toml", "[tool.ruff]\n")
    bare.write("AGENTS.md", "Be brief.\n")
    bare.write(".venv/bin/python", "")
    started = bare.run("init", "--json", cwd=bare.root / "tests").expect(0).json
    assert str(bare.root) in started["commands"]["tests"][0]
    assert yaml.safe_load(bare.read("specs/blueprints/project.yaml"))["gates"] == ["tests", "lint"]
    assert "AGENTS.md" in yaml.safe_load(bare.read("specs/teams/default.yaml"))["instructions"]
    assert not any(str(bare.folder) in bare.read(f"tests/{each['file']}") for each in started["files"])


def test_the_settings_that_it_suggests_in_comments_are_valid(bare):
    bare.run("init").expect(0)
    team = bare.read("specs/teams/default.yaml")
    bare.write("specs/teams/default.yaml", re.sub(r"(?m)^# (?= *[a-z_]+:( |$))(?!approve)", "", team))
    bare.run("lint", "--strict").expect(0)
    assert bare.run("show", "team", "default", "--json").json["limits"]["max_duration"] == 7200


def test_each_spec_names_a_schema_that_a_clone_has_and_that_stands_alone(bare):
    bare.run("init").expect(0)
    for path in (bare.root / "specs").glob("*/*.yaml"):
        named = re.match(r"# yaml-language-server: \$schema=(\.\./\S+)", path.read_text())[1]
        schema = json.loads((path.parent / named).read_text())
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
        assert ".json#" not in json.dumps(schema)
    mapped = json.loads(bare.read(".vscode/settings.json"))["yaml.schemas"]
    assert mapped and all((bare.root / schema).is_file() for schema in mapped)


def test_it_overwrites_nothing(bare):
    mine = {
        "specs/teams/default.yml": "workers: 1\n",
        "specs/.schemas/role.json": "{}",
        ".vscode/settings.json": "// mine\n{}",
        ".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: orchestrate-lint}]}]",
    }
    for path, text in mine.items():
        bare.write(path, text)
    shown = bare.run("init").expect(0).out
    assert {path: bare.read(path) for path in mine} == mine
    assert not (bare.root / "specs/teams/default.yaml").exists()
    assert '"yaml.schemas"' in shown and "not this version's" in shown and "repos:" not in shown
    assert "written" not in {each["state"] for each in bare.run("init", "--json").json["files"]}
