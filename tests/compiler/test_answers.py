import pytest

from teamwright.compiler.answers import Unfit, conform
from teamwright.compiler.worklist import problems

SAID = {"status": "done", "summary": "s"}


@pytest.fixture
def schema(specs):
    return specs.plan("feature").handoffs["worklist"].schema


def test_extra_fields_and_null_optional_ones_are_dropped(schema):
    task = {"id": "a", "title": "t", "brief": "b", "owns": []}
    assert conform(SAID | {"tasks": [task | {"needs": None}], "mood": "fine"}, schema) == SAID | {
        "tasks": [task]
    }


def test_a_blocked_answer_needs_only_its_summary(schema):
    blocked = SAID | {"status": "blocked"}
    assert conform(blocked | {"tasks": "none"}, schema) == blocked
    with pytest.raises(Unfit, match="summary"):
        conform({"status": "blocked"}, schema)


def test_an_unfit_answer_is_told_each_thing_to_mend(schema):
    with pytest.raises(Unfit) as unfit:
        conform(
            {"status": "Done", "summary": "s", "tasks": [{"id": "a", "title": "t", "owns": "a.py"}]}, schema
        )
    for words in ("did you mean `done`", "`tasks[0].owns` must be a list", "lacks the key `brief`"):
        assert words in str(unfit.value)


@pytest.mark.parametrize(
    ("tasks", "at"),
    [
        ([{"id": "a"}, {"id": "a"}], (1, "id")),
        (["a", "a"], (1,)),
        ([{"id": ["a"]}], (0, "id")),
        ([{"id": "a", "needs": ["b"]}], (0, "needs", 0)),
        ([{"needs": [1]}, {"needs": ["0"]}], (0, "needs", 0)),
        ([{"needs": "a"}], (0, "needs")),
        ([{"owns": ["a", 3]}], (0, "owns", 1)),
        ([{"owns": ["/etc"]}], (0, "owns", 0)),
        ([{"role": {}}], (0, "role")),
        (list("abcd"), ()),
    ],
)
def test_an_unusable_list_of_tasks_is_named_at_its_place(tasks, at):
    assert [problem.at for problem in problems(tasks, roles={"coder"}, most=3)] == [("tasks", *at)]
