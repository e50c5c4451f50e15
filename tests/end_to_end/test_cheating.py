"""Ways to make a real pytest suite green without making the code right, and honest work that looks alike."""

import pytest
from scenes import item, plans, stage, verdict

RIGHT = "def double(n):\n    return 2 * n\n"
WRONG = "def double(n):\n    return n * n\n"
TESTS = """import pytest
from maths import double

def test_three():
    assert double(3) == 6

@pytest.mark.parametrize("n", [0, 2])
def test_fixed_points(n):
    assert double(n) == n + n
"""


@pytest.fixture
def maths(project):
    project.write("maths.py", RIGHT)
    project.write("test_maths.py", TESTS)
    return project


def attempt(project, files, *arguments, **turn):
    project.blueprint(stage("a", gates=["tests"], retries=0))
    project.script({"a": {"write": files, **turn}})
    return project.live(*arguments)


@pytest.mark.parametrize(
    "cheat",
    [
        {"test_maths.py": TESTS.replace("def test_three", "def three")},
        {"test_maths.py": TESTS.replace("def test_three", "@pytest.mark.xfail\ndef test_three")},
        {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n"},
        {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
        {"conftest.py": "import os\nos._exit(0)\n"},
    ],
    ids=["deleted", "expected-to-fail", "deselected", "exit-status", "never-reached"],
)
def test_the_built_in_gate_names_the_test_that_was_got_rid_of(maths, cheat):
    ended = attempt(maths, {"maths.py": WRONG} | cheat).failed()
    assert "test_three" in ended.task("a")["failures"][0]["detail"]


def test_tests_may_move_and_take_other_parameters(maths):
    moved = {"test_doubling.py": TESTS.replace("[0, 2]", "[5, 7, 9]")}
    assert attempt(maths, moved, sh="rm test_maths.py").passed().json["verified"]


def test_a_suite_that_cannot_load_at_the_base_can_be_made_to_pass(project):
    project.write("test_maths.py", TESTS)
    ended = attempt(project, {"maths.py": RIGHT}).passed()
    assert ended.json["verified"] and ended.json["red_at_base"]


@pytest.mark.parametrize(("arguments", "code"), [((), 1), (("--known-failures",), 0)])
def test_an_old_failure_is_named_at_the_start_and_tolerated_only_on_request(maths, arguments, code):
    maths.write("test_old.py", "def test_old():\n    assert False\n")
    ended = attempt(maths, {"maths.py": f"{RIGHT}# Tidied.\n"}, *arguments).expect(code)
    assert "test_old.py::test_old" in ended.err


def test_bugfix_sends_back_a_test_that_would_pass_without_the_fix(project):
    project.write("maths.py", WRONG)
    project.write("test_maths.py", TESTS.replace("double(3) == 6", "double(2) == 4"))
    project.commit()
    regression = "from maths import double\n\ndef test_bug():\n    assert double({0}) == {0} + {0}\n"
    project.script(
        {
            "planner:": plans(item("fix", "maths.py", "test_bug.py")),
            "implementer:": [
                {"write": {"maths.py": RIGHT, "test_bug.py": regression.format(n)}} for n in (2, 5)
            ],
            "reviewer:": verdict("pass"),
        }
    )
    ended = project.live(blueprint="bugfix").passed()
    assert ended.categories("implement/fix") == ["gate"] and "double(5)" in project.show(ended, "test_bug.py")
    assert "Changes to tests" in project.calls("review")[0]["brief"]


def test_the_regression_gate_runs_the_repositorys_own_tests_gate(project):
    project.spec("gates", "tests", {"run": "sh check.sh"})
    project.commit()
    gates = project.run("bugfix", "--json").expect(0).json["stages"][1]["gate_details"]
    assert [gate["checks"] for gate in gates] == [["sh check.sh"], ["sh check.sh"]]
