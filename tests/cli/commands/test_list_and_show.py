import yaml
from click.testing import CliRunner

from teamwright.cli.main import main
from teamwright.compiler import api, sources


def test_the_list_tells_built_in_specs_from_the_repositorys_even_if_one_is_broken(project):
    project.spec("roles", "reviewer", {"extends": "reviewer", "description": "Stricter."})
    project.spec("roles", "torn", "function: [")
    roles = {each["name"]: each for each in project.run("list", "roles", "--json").expect(0).json}
    assert roles["implementer"]["source"] == "built-in" and roles["torn"]["broken"]
    assert roles["reviewer"]["replaces_built_in"] and roles["reviewer"]["description"] == "Stricter."
    assert project.run("list", "role").out == project.run("list", "roles").out
    assert {each["kind"] for each in project.run("list", "--json").json} >= {"role", "gate", "team"}


def test_a_role_is_shown_with_what_it_inherits_and_what_its_team_overrides(project):
    project.spec("roles", "strict", {"extends": "reviewer", "timeout": "2m"})
    project.spec("teams", "fast", {"members": {"strict": {"max_iterations": 5}}})
    role = project.run("show", "roles", "strict", "--team", "fast", "--json").expect(0).json
    assert (role["function"], role["timeout"], role["max_iterations"]) == ("critic", 120, 5)


def test_a_blueprint_is_shown_with_the_stages_that_it_uses(project):
    project.blueprint({"id": "inner", "uses": "solo"}, {"id": "say", "run": "true", "checkout": False})
    stages = yaml.safe_load(project.run("show", "blueprint", "flow").expect(0).out)["stages"]
    assert [stage["id"] for stage in stages] == ["inner.implement", "say"]
    assert stages[1] == {"id": "say", "run": "true", "checkout": False}


def test_unknown_names_get_suggestions_and_broken_specs_their_errors(project):
    assert "`reviewer`?" in project.run("show", "role", "reviwer").refused()
    assert "`role`?" in project.run("list", "rolse").refused()
    project.spec("roles", "torn", "function: wroker\n")
    assert "torn.yaml:1" in project.run("show", "role", "torn").refused()
    assert project.run("show", "role", "torn", "--raw").out == "function: wroker\n"


def test_the_shell_may_make_the_copys_file_before_the_command_runs(project):
    project.spec("roles", "reviewer", "")
    raw = project.run("show", "role", "reviewer", "--raw").expect(0).out
    assert raw == (sources.BUILT_IN / "roles/reviewer.yaml").read_text()


def test_every_built_in_spec_resolves_and_its_raw_text_lints_clean_as_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORCHESTRATE_HOME", str(tmp_path / "state"))
    (tmp_path / ".git").mkdir()
    copies = {}
    for path in sources.BUILT_IN.glob("*/*.yaml"):
        words = ["show", path.parent.name, path.stem]
        assert yaml.safe_load(CliRunner().invoke(main, words).stdout)["name"], path
        copies[tmp_path / "specs" / path.parent.name / path.name] = CliRunner().invoke(
            main, [*words, "--raw"]
        )
    for path, shown in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(shown.stdout)
    assert copies and api.lint(tmp_path) == []
