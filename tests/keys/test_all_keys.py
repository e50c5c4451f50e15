import runpy
from pathlib import Path

import pytest
from scenes import stage

KINDS = ("blueprint", "role", "handoff", "gate", "team", "scenario")
# A schema that is pasted from elsewhere has these, and they say nothing about an answer.
TOLERATED = {"handoff.$id", "handoff.$schema"}


def test_each_key_and_choice_has_a_test(all_keys):
    tests = [it for file in Path(__file__).parent.glob("test_*.py") for it in runpy.run_path(file).values()]
    marks = [mark for test in tests for mark in getattr(test, "pytestmark", ()) if mark.name == "shows"]
    shown = {key for mark in marks for key in mark.args}
    remedy = "Give each new key a test in tests/keys/test_KIND_keys.py, marked @pytest.mark.shows(KEY)."
    assert shown == all_keys - TOLERATED, remedy


@pytest.mark.shows(*(f"{kind}.version" for kind in KINDS))
def test_a_spec_of_a_later_version_is_refused(specs):
    def complaints(version):
        for kind in KINDS:
            specs.write(kind, "mine", version=version)
        return [found.message for found in specs.lint() if "`version`" in found.message]

    assert complaints(1) == []
    assert complaints(2) == ["`version` must be 1, and is 2"] * len(KINDS)


@pytest.mark.shows(*(f"{kind}.description" for kind in KINDS), "blueprint.stages.description")
def test_a_description_is_listed_and_a_stages_is_previewed(project):
    needed = {"blueprint": {"stages": [stage("a", description="Comes first.")]}}
    needed |= {"role": {"function": "worker"}, "gate": {"run": "true"}}
    for kind in KINDS:
        project.spec(f"{kind}s", "mine", {"description": f"My {kind}."} | needed.get(kind, {}))
    listed = [it["description"] for it in project.run("list", "--json").json if it["name"] == "mine"]
    assert listed == [f"My {kind}." for kind in KINDS]
    assert "Comes first." in project.run("mine").expect(0).out
