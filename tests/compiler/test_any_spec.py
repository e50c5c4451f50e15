"""No spec crashes the compiler, and specs in which lint finds no error give a plan."""

import copy
import json
import os
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from teamwright.compiler import expressions
from teamwright.compiler.api.planning import plan_for
from teamwright.compiler.diagnostics import BrokenSpecs, as_text
from teamwright.compiler.errors import EvaluationError
from teamwright.compiler.lint.driver import findings
from teamwright.compiler.resolve.catalog import Catalog
from teamwright.compiler.sources import KINDS, Source, SpecDirectory
from teamwright.compiler.values import children, strings

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=int(os.getenv("EXAMPLES", "100"))
)
SOUND = yaml.safe_load(Path(__file__).with_name("sound_specs.yaml").read_text("utf-8"))


def places(value, at=()):
    for key, child in children(value):
        yield (*at, key)
        yield from places(child, (*at, key))


PLACES = [at for at in places(SOUND) if len(at) > 1]
KEYS = st.sampled_from(
    sorted({at[-1] for at in PLACES if isinstance(at[-1], str)} | {"$ref", "allOf", "enum", "", "version"})
)
WORDS = st.sampled_from(sorted({text for _, text in strings(SOUND)} | {"", "#", "{{", "{% x", "..", "a.b"}))
VALUES = st.recursive(
    st.none() | st.booleans() | st.sampled_from([0, 1, -1, 2.0, 0.5, 1e30]) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)
EDITS = st.tuples(st.sampled_from(PLACES), st.sampled_from(["set", "drop", "add"]), KEYS, VALUES)
NAMES = [
    "plan",
    "item",
    "task",
    "inputs.n",
    "plan.tasks",
    "handoff",
    "diff.files",
    "one.say",
    "1",
    "'a'",
    "[]",
    "true",
    "null",
]
FORMS = [
    "({} == {})",
    "({} and {})",
    "({} in {})",
    "({} + {})",
    "({} < {})",
    "{}[{}]",
    "[{}, {}]",
    "(not {})",
    "{}.id",
    "len({})",
]


def nested(forms):
    def joined(inner):
        return st.builds(str.format, st.sampled_from(forms), inner, inner)

    return st.recursive(st.sampled_from(NAMES), joined, max_leaves=5)


def compiled(specs):
    """The findings, after checking that they agree with planning."""

    def source(kind, name, spec):
        return Source(
            f"/specs/{kind}s/{name}.yaml",
            spec if isinstance(spec, bytes) else json.dumps(spec, indent=1).encode(),
        )

    shelf = SpecDirectory(
        {kind: tuple(source(kind, *each) for each in specs.get(kind, {}).items()) for kind in KINDS}, ()
    )
    catalog = Catalog(shelf, SpecDirectory(dict.fromkeys(KINDS, ()), ()))
    found = findings(catalog, lambda _: None, None)
    assert all(each.line >= 1 and each.column >= 1 for each in found), as_text(found)
    if "default" in specs["team"]:
        try:
            plan_for(catalog, lambda _: None, None, None)
        except BrokenSpecs:
            assert any(each.severity == "error" for each in found)
    return found


def test_the_specs_that_are_edited_here_start_sound():
    assert as_text(compiled(SOUND)) == ""


@seeded
@given(st.lists(EDITS, min_size=1, max_size=2))
def test_edited_specs_give_findings_or_a_plan(edits):
    specs = copy.deepcopy(SOUND)
    for at, action, key, value in edits:
        if at in set(places(specs)):
            owner = specs
            for step in at[:-1]:
                owner = owner[step]
            if action == "drop":
                del owner[at[-1]]
            else:
                owner[key if action == "add" and len(at) > 2 and isinstance(owner, dict) else at[-1]] = value
    compiled(specs)


@seeded
@given(
    st.lists(
        st.sampled_from(
            [*"[]{}:,-?&*!|>'\"#\n\t %", "a", "stages", ": ", "<<", "\n  ", "---", "\x85", "é", "\\"]
        )
    )
)
def test_any_text_gives_findings(pieces):
    assert compiled(SOUND | {"blueprint": SOUND["blueprint"] | {"note": "".join(pieces).encode()}})


@seeded
@given(
    nested([*FORMS, "any({} for item in {})", "matches({}, {})"]),
    nested(
        [*FORMS, "({} if {})", "({} is defined)", "({} | default({}))", "({} | map(attribute={}))", "{}[{}:]"]
    ),
)
def test_any_expression_and_template_can_be_checked(expression, printed):
    specs = copy.deepcopy(SOUND)
    template = f"{{% for t in {printed} %}}{{{{ t }}}}{{% endfor %}}{{{{ {printed} }}}}"
    specs["blueprint"]["feature"]["stages"][1]["gates"] = [{"when": expression, "run": ["echo", template]}]
    compiled(specs)
    try:
        expressions.evaluate(
            expression, {"plan": {"tasks": [{"id": "a"}]}, "task": "t", "item": 1}.__getitem__
        )
    except EvaluationError as error:
        assert error.message
