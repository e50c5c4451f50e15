"""A suite that was red before the run, in a test that has nothing to do with the task."""

from scenes import BUILD, PLAN, answers, blocked, item, plans, stage, writes

SUITE = "def test_old():\n    assert False\n\n\ndef test_sound():\n    pass\n"


def test_the_failure_names_the_remedy_and_the_remedy_finishes_the_run(project):
    project.write("test_it.py", SUITE)
    project.blueprint(PLAN, BUILD | {"gates": ["tests"], "back_to": "plan"}, gates=["tests"])
    project.script(
        {
            "plan": [plans(item("fix", "a")), blocked("Not our bug."), answers(status="unchanged", tasks=[])],
            "build/fix": writes("a"),
            "build/repair": blocked("That test has nothing to do with the task."),
        }
    )
    assert "resume with --known-failures --retry-blocked" in project.live().failed().json["reason"]
    ended = project.resume("--known-failures", "--retry-blocked").passed()
    assert ended.json["verified"] and project.landed(ended) == {"a"}
    told = ["may stay red" in call["brief"] for call in project.calls("plan")]
    assert told == [False, False, True]


def test_a_failure_with_another_cause_does_not_blame_old_tests(project):
    project.write("test_it.py", SUITE)
    project.blueprint(stage("a", gates=["tests"]))
    project.script({"a": blocked("No idea.")})
    assert "--known-failures" not in project.live().failed().json["reason"]
