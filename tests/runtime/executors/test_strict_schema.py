import jsonschema
import pytest

from teamwright.runtime.executors.codex.schema import strict, without_filler

TASK = {
    "type": "object",
    "properties": {"id": {"type": "string", "pattern": "^a"}, "size": {"enum": ["s", "l"]}},
    "required": ["id"],
}


def holding(field):
    return {"type": "object", "properties": {"it": field}, "$defs": {"task": TASK}}


def test_every_object_is_closed_and_every_field_required():
    schema = holding({"type": "array", "items": {"$ref": "#/$defs/task"}, "uniqueItems": True})
    tasks = strict(schema)["properties"]["it"]["anyOf"][0]
    assert set(tasks) == {"type", "items"}
    assert tasks["items"]["required"] == ["id", "size"] and tasks["items"]["additionalProperties"] is False


@pytest.mark.parametrize("task", [{"$ref": "#/$defs/task"}, {"oneOf": [{"type": "string"}, TASK]}])
def test_a_strict_answer_fits_the_original_once_its_nulls_are_dropped(task):
    schema, answer = holding({"type": "array", "items": task}), {"it": [{"id": "a", "size": None}]}
    jsonschema.validate(answer, strict(schema))
    assert without_filler(answer, schema, schema) == {"it": [{"id": "a"}]}


@pytest.mark.parametrize(
    "field",
    [
        {},
        True,
        {"type": "object"},
        {"type": "array"},
        {**TASK, "additionalProperties": {"type": "string"}},
        {"allOf": [TASK]},
        {"$ref": "#"},
    ],
)
def test_a_free_form_schema_is_not_narrowed(field):
    assert strict(holding(field)) is None
