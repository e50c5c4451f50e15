import pytest

from teamwright.compiler.schema.answers import InvalidAnswer, conform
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
    with pytest.raises(InvalidAnswer, match="summary"):
        conform({"status": "blocked"}, schema)


def test_an_unfit_answer_is_told_each_thing_to_mend(schema):
    with pytest.raises(InvalidAnswer) as unfit:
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


TEXT, NOTE = {"type": "string"}, {"$ref": "#/$defs/note"}
DEFINITIONS = {
    "some text": TEXT,
    "note": {"type": "object", "properties": {"text": TEXT, "reply": NOTE}},
    "cat": {"properties": {"kind": {"const": "cat"}, "owner": TEXT}, "additionalProperties": False},
    "dog": {"properties": {"kind": {"const": "dog"}, "owner": {}, "toy": TEXT}, "required": ["owner"]},
}
PET = {"oneOf": [{"$ref": "#/$defs/cat"}, {"$ref": "#/$defs/dog"}]}


def with_field(field, **keywords):
    return {"properties": {"status": TEXT, "summary": TEXT, "field": field}, "$defs": DEFINITIONS} | keywords


@pytest.mark.parametrize(
    "field",
    [
        {"$ref": "#/$defs/some%20text"},
        {"enum": ["a", "b"]},
        {"const": "a"},
        {"anyOf": [TEXT, {"type": "integer"}]},
        {"oneOf": [TEXT, NOTE]},
        {"allOf": [NOTE]},
        {"not": {"type": "null"}},
        {"type": ["string", "null"], "enum": ["a"]},
    ],
)
def test_null_is_absent_in_an_optional_field_and_unfit_in_a_required_one(field):
    assert conform(SAID | {"field": None}, with_field(field)) == SAID
    with pytest.raises(InvalidAnswer, match="field"):
        conform(SAID | {"field": None}, with_field(field, required=["field"]))


@pytest.mark.parametrize("field", [{}, {"enum": ["a", None]}, {"anyOf": [NOTE, {"type": "null"}]}])
def test_a_null_that_the_schema_allows_is_kept(field):
    assert conform(SAID | {"field": None}, with_field(field)) == SAID | {"field": None}


@pytest.mark.parametrize(
    ("field", "given", "kept"),
    [
        (NOTE, {"reply": {"text": None, "reply": {"reply": None}}}, {"reply": {"reply": {}}}),
        ({"items": NOTE}, [{"text": None}], [{}]),
        ({"prefixItems": [True, NOTE]}, [{"text": None}, {"text": None}], [{"text": None}, {}]),
        ({"additionalProperties": NOTE}, {"a": {"text": None}, "b": None}, {"a": {}}),
        ({"patternProperties": {"^a": TEXT}}, {"a": None, "b": None}, {"b": None}),
        ({"anyOf": [{"type": "null"}, NOTE]}, {"text": None}, {}),
        ({"if": {"required": ["a"]}, "then": NOTE}, {"a": 1, "text": None}, {"a": 1}),
        (PET, {"kind": "cat", "owner": None, "toy": None}, {"kind": "cat"}),
        (PET, {"kind": "dog", "owner": None, "toy": None}, {"kind": "dog", "owner": None}),
    ],
)
def test_nulls_are_dropped_at_any_depth(field, given, kept):
    assert conform(SAID | {"field": given}, with_field(field)) == SAID | {"field": kept}


def test_a_null_item_of_a_list_is_unfit():
    with pytest.raises(InvalidAnswer, match=r"field\[0\]"):
        conform(SAID | {"field": [None]}, with_field({"items": TEXT}))
