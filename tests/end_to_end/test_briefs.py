"""What a brief says is true, and an agent can act on it as it is written."""

import json
import os
import re

import pytest
from scenes import BUILD, PLAN, answers, blocked, item, plans, stage, verdict, writes

REVIEW = stage("review", "judge", needs=["build"], back_to="plan")
# It prints the first command under "Checks" in the latest brief, as the stand-in noted it.
COPY_THE_CHECK = """
import json, re, sys
calls = [json.loads(line) for line in open(sys.argv[1])]
brief = [call["brief"] for call in calls if "brief" in call][-1]
print(re.search(r"## (Checks|What the gates measured).*?`(.*?)`", brief, re.S)[2])
"""


def brief_of(project, task, call=0):
    return project.calls(task)[call]["brief"]


def shared_start(first, second):
    return os.path.commonprefix([first, second])  # noqa: RUF071


def test_a_later_cycle_is_told_what_has_landed_and_what_was_discarded(project):
    project.blueprint(PLAN, BUILD | {"back_to": "plan"}, REVIEW)
    gives_up = writes("a.txt", **blocked("no idea"))
    project.script(
        {"plan": plans(item("a", "a.txt")), "build/a": [gives_up, writes("a.txt")], "review": verdict("pass")}
    )
    project.live().passed()

    for brief in (brief_of(project, "plan", 1), brief_of(project, "build/a", 1)):
        assert "Nothing had landed by then" in brief and "is in your checkout" not in brief
    review = brief_of(project, "review")
    assert "has not landed" not in review
    assert "These tasks have landed since then, and their work is in your checkout:\n- build/a" in review


def test_a_planner_is_offered_unchanged_only_where_it_is_accepted(project):
    project.blueprint(PLAN, BUILD, REVIEW)
    project.script(
        {
            "plan": [plans(item("a", "a.txt")), plans(item("b", "b.txt"))],
            "build/a": writes("a.txt"),
            "build/b": writes("b.txt"),
            "review": [verdict("fail", "b is missing"), verdict("pass")],
        }
    )
    project.live().passed()

    first, second = brief_of(project, "plan"), brief_of(project, "plan", 1)
    assert "answer `unchanged`" in first
    assert "answer `unchanged`" not in second and "`unchanged` is not accepted" in second
    assert "had landed by then, and their work is in your checkout:\n- build/a" in second
    assert "build/a (coder, cycle 1)" in brief_of(project, "review", 1)


def test_only_a_writer_is_told_that_its_diff_is_measured(project):
    project.blueprint(
        stage("look", "scout"),
        PLAN | {"needs": ["look"]},
        BUILD | {"gates": [{"critic": "judge"}], "plan_first": "judge"},
        REVIEW,
    )
    project.script(
        {
            "look": answers(findings=[]),
            "plan": plans(item("a", "a.txt")),
            "coder:": [answers(findings=["Write it."]), writes("a.txt")],
            "judge:": verdict("pass"),
        }
    )
    project.live().passed()

    told = [call["role"] for call in project.calls() if "diff is measured" in call["brief"]]
    assert len(project.calls()) == 7 and told == ["coder"]


def test_the_tasks_of_a_stage_share_the_start_of_their_briefs(project):
    build = BUILD | {"prompt": "Follow the house style.", "gates": [{"run": "test -e README.md"}]}
    project.blueprint(PLAN, build)
    tasks = plans(item("a", "a.txt"), item("b", "b.txt"))
    project.script({"plan": tasks, "build/a": writes("a.txt"), "build/b": writes("b.txt")})
    project.live(task="Paint the shed").passed()

    shared = shared_start(brief_of(project, "build/a"), brief_of(project, "build/b"))
    for text in ("Write the code.", "house style", "test -e README.md", "diff is measured", "finished plan"):
        assert text in shared
    assert "Paint the shed" in shared_start(shared, brief_of(project, "plan"))


def test_a_gate_whose_condition_is_already_false_is_left_out(project):
    conditions = {"yes": 'task == "Build it"', "no": 'task == "Sell it"', "maybe": "diff.added > 5"}
    gates = [{"run": f"echo {word}", "when": when} for word, when in conditions.items()]
    project.blueprint(stage("build", gates=gates))

    shown = project.run("flow", "--task", "Build it", "--show-briefs").expect(0).out
    assert "`echo yes` exits 0\n" in shown and "`echo no` exits" not in shown
    assert "`echo maybe` exits 0 (when diff.added > 5)" in shown


def test_the_fields_of_an_item_that_is_data_keep_their_names(project):
    project.blueprint(stage("file", "scout", for_each=[{"id": "a", "title": "It hangs", "body": "Run it."}]))
    shown = project.run("flow", "--task", "File it", "--show-briefs").expect(0).out
    assert "title: It hangs" in shown and "body: Run it." in shown


def node_package(project, folder):
    project.write(".gitignore", "node_modules\n")
    project.write(f"{folder}package.json", json.dumps({"name": "shop", "scripts": {"test": "runner # all"}}))
    project.write(f"{folder}node_modules/.bin/runner", '#!/bin/sh\ntest "$CI" = 1 && test -e package.json\n')
    (project.root / folder / "node_modules/.bin/runner").chmod(0o755)
    return "tests"


def python_subproject(project, folder):
    project.write(f"{folder}pytest.ini", "[pytest]\n")
    project.write(f"{folder}test_here.py", "def test_here():\n    open('pytest.ini').close()\n")
    return "tests"


def gate_with_variables(project, folder):
    return {"run": 'test "$MODE" = "two words"', "env": {"MODE": "two words"}}


@pytest.mark.parametrize(
    ("make", "folder"),
    [(node_package, ""), (node_package, "web app/"), (python_subproject, "api/"), (gate_with_variables, "")],
)
def test_a_check_runs_in_an_agents_shell_as_the_brief_spells_it(project, make, folder):
    gate = make(project, folder)
    project.blueprint(stage("build", gates=[gate, {"critic": "judge"}]), REVIEW | {"back_to": "build"})
    (project.desk / "copy.py").write_text(COPY_THE_CHECK)
    run_check = f'sh -ec "$(python {project.desk}/copy.py {project.desk}/calls.jsonl)" >&2'
    project.script({"coder:": writes("a.txt", sh=run_check), "judge:": verdict("pass") | {"sh": run_check}})

    ended = project.live().passed()
    assert len(project.calls()) == 3 and ended.categories("build") == []


def review_of_tests(project, before, after, removed=()):
    """Returns the brief of a reviewer, after a task has changed the files `before` to those `after`."""
    for path, text in before.items():
        project.write(path, text)
    project.blueprint(stage("build"), REVIEW | {"back_to": "build"})
    turn = {"write": after, "sh": f"rm -f {' '.join(removed)}"}
    project.script({"build": turn, "review": verdict("pass")})
    project.live().passed()
    return brief_of(project, "review")


def squares(module, *numbers):
    return "".join(f"def test_{n}():\n    assert {module}.square({n}) == {n * n}\n\n" for n in numbers)


def test_a_renamed_file_shows_as_a_rename_though_most_of_its_lines_changed(project):
    weakened = squares("algebra", 2, 3, 4, 5).replace("== 25", "> 0")
    before = {"tests/test_calc.py": squares("calc", 2, 3, 4, 5)}
    brief = review_of_tests(project, before, {"tests/test_algebra.py": weakened}, removed=before)

    assert "rename to tests/test_algebra.py" in brief
    assert "-    assert calc.square(5) == 25\n+    assert algebra.square(5) > 0\n" in brief


def test_an_assertion_that_is_weakened_as_it_moves_to_another_file_is_singled_out(project):
    before = {"tests/test_a.py": squares("calc", 2, 3, 4, 5), "tests/test_b.py": squares("calc", 6)}
    after = {
        "tests/test_a.py": squares("calc", 2),
        "tests/test_b.py": squares("calc", 6, 3, 4, 5).replace("== 16", "> 0"),
    }
    brief = review_of_tests(project, before, after)

    lost = re.search(r"came back nowhere.*?\n(.*?)\n```", brief, re.S)
    assert lost and lost[1] == "tests/test_a.py: assert calc.square(4) == 16"


def test_a_reviewer_can_read_the_code_as_it_was(project):
    project.blueprint(stage("build"), REVIEW | {"back_to": "build"})
    show = f"grep -o 'git show [0-9a-f]*:' {project.desk}/calls.jsonl | sed s/$/README.md/ | sh"
    saves = verdict("pass") | {"sh": f"{show} > {project.desk}/old"}
    project.script({"build": writes("README.md", "New.\n"), "review": saves})
    project.live().passed()

    assert (project.desk / "old").read_text() == "A project.\n"
