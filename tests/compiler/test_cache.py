import os
import shutil
import subprocess
import sys

import pytest

from teamwright.compiler.sources import PACKAGE

HEAVY = "{'yaml', 'jsonschema', 'jinja2', 'lark', 'networkx'}"


def python(code, cwd):
    done = subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_with_nothing_changed_no_parser_is_loaded(specs):
    specs.write("blueprints/flow", "stages: [{id: a, role: reviewer, when: cycle > 1, prompt: '{{ task }}'}]")
    code = (
        "import sys, pathlib; from teamwright.compiler import api; root = pathlib.Path.cwd();"
        f"api.lint(root); api.compile_plan(root, blueprint='flow'); "
        f"print(len({HEAVY} & set(sys.modules)))"
    )
    assert [python(code, specs.root) for _ in range(2)] == ["4", "0"]


def test_a_team_on_a_built_in_blueprint_loads_only_what_it_needs(specs):
    specs.write("teams/default", "workers: 2")
    code = (
        "import sys, pathlib; from teamwright.compiler import api; root = pathlib.Path.cwd();"
        f"api.lint(root); api.compile_plan(root); print(*sorted({HEAVY} & set(sys.modules)))"
    )
    assert python(code, specs.root) == "jsonschema yaml"


def test_an_edit_shows_even_if_size_and_time_are_the_same(specs):
    path = specs.write("blueprints/flow", "stages: [{id: a, run: one}]")
    before = path.stat()
    assert specs.plan().stages["a"].run == "one"
    specs.write("blueprints/flow", "stages: [{id: a, run: two}]")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert specs.plan().stages["a"].run == "two"


def test_a_spec_that_comes_goes_or_is_renamed_shows(specs):
    specs.write("blueprints/flow", "stages: [{id: a, role: judge}]")
    assert specs.rules() == ["unknown-role"]
    role = specs.write("roles/judge", "function: critic")
    assert specs.rules() == []
    role.rename(role.with_name("jury.yaml"))
    assert specs.rules() == ["unknown-role"]


def test_a_path_that_turns_out_to_be_a_file_or_a_folder_shows(specs):
    specs.write(
        "blueprints/flow", "stages: [{id: a, run: x, owns: [bin]}, {id: b, run: x, owns: ['**/*.py']}]"
    )
    assert specs.rules() == ["overlap"]
    (specs.root / "bin").touch()
    assert specs.rules() == []
    (specs.root / "bin").unlink()
    (specs.root / "bin").mkdir()
    assert specs.rules() == ["overlap"]


def test_a_change_to_the_built_ins_the_schemas_or_the_compiler_shows(specs, tmp_path):
    copy = tmp_path / "installed" / "copied"
    for folder in ("compiler", "schemas", "specs"):
        shutil.copytree(PACKAGE / folder, copy / folder)
    specs.write("roles/judge", "extends: referee\ntimeout: x")
    code = "import pathlib; from copied.compiler import api; print(api.lint(pathlib.Path('../repo')))"
    assert "unknown-role" in python(code, copy.parent)
    (copy / "specs/roles/referee.yaml").write_text("function: critic")
    assert "unknown-role" not in python(code, copy.parent)
    for name, old, new in [
        ("schemas/values.json", "a duration", "a while"),
        ("compiler/schema/validation.py", "must be", "has to be"),
    ]:
        (copy / name).write_text((copy / name).read_text("utf-8").replace(old, new), "utf-8")
        assert new in python(code, copy.parent)


@pytest.mark.parametrize("junk", [b"", b'{"key": 1}', b"\xff\x00"])
def test_a_damaged_cache_is_harmless(specs, tmp_path, junk):
    plan = specs.plan("solo")
    (record,) = (tmp_path / "home/cache").rglob("*.json")
    record.write_bytes(junk)
    assert specs.plan("solo") == plan


def test_a_cache_that_cannot_be_written_is_harmless(specs, tmp_path):
    (tmp_path / "home").write_text("a file, not a folder")
    assert specs.plan("solo").blueprint == "solo"
    assert [path.name for path in specs.root.iterdir()] == [".git"]


def test_without_a_home_of_its_own_the_cache_is_in_the_state_folder_where_no_gate_can_write(
    specs, tmp_path, monkeypatch
):
    monkeypatch.delenv("ORCHESTRATE_HOME")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg"))
    specs.lint()
    assert list((tmp_path / "xdg/teamwright").rglob("*.json"))
