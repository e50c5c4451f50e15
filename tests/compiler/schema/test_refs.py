import pytest

from teamwright.compiler.schema.refs import declared_fields, resolve_ref, subschemas

SCHEMA = {
    "properties": {"title": {"type": "string"}},
    "allOf": [{"$ref": "#/$defs/a~1b%20c"}],
    "not": {"required": ["forbidden"]},
    "$defs": {"a/b c": {"required": ["count"], "anyOf": [{"$ref": "#"}, True]}},
}


@pytest.mark.parametrize(
    ("ref", "target"),
    [
        ("#", SCHEMA),
        ("#/$defs/a~1b%20c", SCHEMA["$defs"]["a/b c"]),
        ("#/allOf/0", SCHEMA["allOf"][0]),
        ("#/$defs/missing/deeper", None),
        ("#anchor", None),
        ("other.json#/properties", None),
    ],
)
def test_a_ref_leads_only_to_a_part_of_its_own_schema(ref, target):
    assert resolve_ref(SCHEMA, ref) is target


def test_declared_fields_follow_refs_through_a_cycle_and_leave_out_forbidden_ones():
    assert declared_fields(SCHEMA, SCHEMA) == {"title", "count"}


def test_a_field_named_like_a_keyword_is_no_keyword():
    schema = {"properties": {"items": {"default": {"not": {}}}}}
    assert [at for at, _ in subschemas(schema)] == [(), ("properties", "items")]
