"""A resume takes what jobs may read and write from the specs as they are now."""

import shutil

import pytest
from forking import project as project

from teamwright.compiler.api import compile_plan
from teamwright.runtime.control.resumed_run import remember_specs, with_current_access

ASK = {"id": "ask", "run": "true", "gates": [{"approval": "Go on?"}]}


@pytest.mark.parametrize("specs", ["specs", "other"])
def test_a_path_that_is_added_reaches_the_resumed_run_and_nothing_else_does(project, specs):
    outside = project.folder / "home/outside"
    outside.mkdir()
    project.blueprint(ASK, {"id": "write", "needs": ["ask"], "run": ["touch", str(outside / "made")]})
    shutil.copytree(project.root / "specs", project.root / "other")
    project.live("--specs", specs).expect(3)
    project.run("approve").expect(0)
    project.write(f"{specs}/teams/default.yaml", f"workspace: {{writable: [{outside}], setup: 'exit 1'}}")
    project.write(f"{specs}/blueprints/flow.yaml", "stages: [")
    project.resume().passed()
    assert (outside / "made").exists()


def test_a_team_with_errors_does_not_stop_a_resume(project):
    project.blueprint(ASK)
    project.live().expect(3)
    project.run("approve").expect(0)
    project.spec("teams", "default", "workspace: [")
    assert "keeps the `workspace` that it started with" in project.resume().passed().err


def test_only_a_run_whose_specs_are_known_loses_access(project, monkeypatch):
    monkeypatch.setenv("ORCHESTRATE_HOME", project.env["ORCHESTRATE_HOME"])
    project.spec("teams", "default", {"workspace": {"readable": ["/old"], "sandbox": False}})
    plan = compile_plan(project.root)
    project.spec("teams", "default", {"workspace": {"readable": ["/new"]}})

    def access():
        workspace = with_current_access(plan, project.desk, project.root).team.workspace
        return workspace.readable, workspace.sandbox

    assert access() == (("/old", "/new"), False)
    remember_specs(project.desk, project.root, project.root / "specs")
    assert access() == (("/new",), True)
