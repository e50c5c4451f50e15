import pytest
from scenes import stage

from teamwright.compiler.schema.answers import InvalidAnswer, conform

SAID = {"status": "done", "summary": "s"}
NUMBER = {"type": "number"}
A, B = {"required": ["a"]}, {"required": ["b"]}
FIT_AND_UNFIT = [
    ({"extends": "report"}, {"findings": []}, {}),
    ({"properties": {"a": NUMBER}}, {"a": 1}, {"a": ""}),
    (A, {"a": 1}, {}),
    ({"patternProperties": {"^x": NUMBER}}, {"x1": 1}, {"x1": "one"}),
    ({"propertyNames": {"minLength": 2}}, {}, {"a": 1}),
    ({"minProperties": 3}, {"a": 1}, {"undeclared": 1}),
    ({"maxProperties": 3}, {"a": 1}, {"a": 1, "b": 1}),
    ({"$defs": {"n": NUMBER}, "allOf": [{"properties": {"a": {"$ref": "#/$defs/n"}}}]}, {"a": 1}, {"a": ""}),
    ({"definitions": {"it": A}, "allOf": [{"$ref": "#/definitions/it"}]}, {"a": 1}, {}),
    ({"anyOf": [A, B]}, {"a": 1, "b": 1}, {}),
    ({"oneOf": [A, B]}, {"a": 1}, {"a": 1, "b": 1}),
    ({"not": A}, {"b": 1}, {"a": 1}),
    ({"if": A, "then": B}, {"a": 1, "b": 1}, {"a": 1}),
    ({"if": A, "else": B}, {"a": 1}, {}),
    ({"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}),
    ({"dependentSchemas": {"a": B}}, {"a": 1, "b": 1}, {"a": 1}),
    ({"dependentSchemas": {"a": {"properties": {"c": {}}, "required": ["c"]}}}, {"a": 1, "c": 1}, {"a": 1}),
]


def shows(*keys):
    return pytest.mark.shows(*(f"handoff.{key}" for key in keys))


def call_with(specs, keys):
    specs.write("handoff", "mine", **{"properties": {"a": {}, "b": {}}} | keys)
    specs.blueprint(stage("it", "scout", handoff="mine"))
    return specs.start().calls()[0]


@shows(*dict.fromkeys(key for keys, _, _ in FIT_AND_UNFIT for key in keys))
def test_each_keyword_decides_what_fits(specs):
    for keys, fit, unfit in FIT_AND_UNFIT:
        schema = call_with(specs, keys).schema
        assert conform(SAID | fit, schema) == SAID | fit, keys
        with pytest.raises(InvalidAnswer):
            conform(SAID | unfit, schema)


@shows("description", "title", "$comment", "examples")
def test_an_agent_is_shown_the_notes_of_its_handoff(specs):
    notes = {
        "description": "A tally.",
        "title": "Count",
        "$comment": "For the chart.",
        "examples": [{"a": 17}],
    }
    closing = call_with(specs, notes).closing
    assert all(words in closing for words in ("A tally.", "Count", "For the chart.", '{"a": 17}'))


def test_a_pasted_schema_cannot_refuse_the_usual_fields(specs):
    closed = {"type": "object", "additionalProperties": False, "unevaluatedProperties": False}
    origin = {"$id": "https://example.com/count", "$schema": "http://json-schema.org/draft-04/schema#"}
    schema = call_with(specs, closed | origin).schema
    assert conform(SAID | {"a": 1, "mood": "fine"}, schema) == SAID | {"a": 1}
    assert specs.lint() == []


@shows("type", "additionalProperties", "unevaluatedProperties")
def test_a_schema_that_asks_for_what_a_handoff_cannot_be_is_told(specs):
    specs.blueprint(stage("it", "scout"))
    specs.write("handoff", "mine", type="array", additionalProperties=True, unevaluatedProperties=NUMBER)
    assert [found.rule for found in specs.lint()] == ["bad-value", "no-effect", "no-effect"]
