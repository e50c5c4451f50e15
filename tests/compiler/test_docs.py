import json
import re

import msgspec
import pytest
from jsonschema import Draft202012Validator

from teamwright.compiler import expressions, plan, templates
from teamwright.compiler.diagnostics import as_text
from teamwright.compiler.schema import spec_format
from teamwright.compiler.sources import KINDS, PACKAGE
from teamwright.compiler.values import children

EXAMPLE = re.compile(r"```yaml ?(\S*)\n(# specs/(\S+)\n.*?)```", re.S)


def page(name):
    return (PACKAGE / "docs" / f"{name}.md").read_text("utf-8")


def write_examples(specs, text):
    examples = EXAMPLE.findall(text)
    assert examples
    for encoding, content, name in examples:
        specs.write(name, content.encode(encoding or "utf-8"))


INTRODUCTION, *ENTRIES = page("lint-rules").split("\n### ")


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.split()[0])
def test_a_rules_example_prints_what_the_docs_show(specs, entry):
    write_examples(specs, entry)
    (shown,) = re.findall(r"```text\n(.*?)\n```", entry, re.S)
    assert [as_text([each]).splitlines()[0] for each in specs.lint()] == [shown]
    assert shown.endswith(f"[{entry.split()[0]}]")


@pytest.mark.parametrize(
    "text", [page("specs"), page("expressions"), INTRODUCTION], ids=["specs", "expressions", "rules"]
)
def test_the_other_examples_are_clean(specs, text):
    write_examples(specs, text)
    assert as_text(specs.lint()) == ""


def test_expressions_and_templates_give_what_the_docs_show():
    text = page("expressions")
    lookup = {"diff": json.loads(re.search(r"With `diff` as `(.*)`:", text)[1])}.__getitem__
    rows = re.findall(r"(?m)^\| `([^`]+)` \| `([^`]+)` \|$", text)
    assert len(rows) > 10
    for source, result in rows:
        if templates.is_template(source):
            assert templates.render(source, lookup) == result
        else:
            assert expressions.evaluate(source, lookup) == json.loads(result)


def key_rows(form):
    for key, value in form["properties"].items():
        if key not in ("description", "version"):
            choices = (
                f" One of {', '.join(f'`{word}`' for word in value['enum'])}." if "enum" in value else ""
            )
            default = f" Default: `{str(value['default']).lower()}`." if "default" in value else ""
            required = " Required." if key in form.get("required", ()) else ""
            yield f"| `{key}` | {value['description']}{choices}{default}{required} |"


def kind_rows():
    for kind, form in spec_format.executor_kinds().items():
        keys = form["properties"]
        own = [
            f"`{key}`: {keys[key]['description']}"
            for key in keys
            if key not in ("kind", "description", "version", "model")
        ]
        yield f"| `{kind}` | {keys['kind']['description']} | {' '.join(own)} |"


def table(kind, part=None):
    form = spec_format.schema(kind)
    if kind == "executor" and not part:
        return ["| `kind` | What it is | Further keys |", "|---|---|---|", *kind_rows()]
    if part:
        form = form["$defs" if kind == "executor" else "properties"][part]
    return [
        "| Key | Meaning |",
        "|---|---|",
        *key_rows(form.get("items") or form.get("additionalProperties") or form),
    ]


def test_the_tables_of_keys_are_those_of_the_schemas(assert_current):
    def filled(match):
        return "\n".join([match[1], *table(*match[2].split()), "<!-- end -->"])

    text = re.sub(r"(<!-- keys of (.*?) -->).*?<!-- end -->", filled, page("specs"), flags=re.S)
    assert_current(PACKAGE / "docs/specs.md", text)


def declared_keys(value):
    for key, child in children(value):
        if key == "properties":
            yield from child.items()
        for each in child.values() if key == "properties" else [child]:
            yield from declared_keys(each)


@pytest.mark.parametrize("kind", KINDS)
def test_a_schema_is_valid_and_describes_every_key(kind):
    Draft202012Validator.check_schema(json.loads((spec_format.SCHEMAS / f"{kind}.json").read_bytes()))
    keys = list(declared_keys(spec_format.schema(kind)))
    assert keys
    assert [key for key, form in keys if not form.get("description")] == []


@pytest.mark.parametrize(
    ("kind", "struct"),
    [
        ("team", plan.Team),
        ("team", plan.Limits),
        ("team", plan.Workspace),
        ("role", plan.Role),
        ("runtime", plan.Runtime),
        ("gate", plan.RunGate),
        ("blueprint", plan.Stage),
    ],
)
def test_the_defaults_in_the_schemas_are_those_of_a_plan(kind, struct):
    used = {field.name: field.default for field in msgspec.structs.fields(struct)}
    schema = spec_format.schema(kind)
    schema = schema["properties"]["stages"]["items"] if kind == "blueprint" else schema
    stated = {
        key: spec_format.interpreted(form["default"], form, str)
        for key, form in schema["properties"].get(struct.__name__.lower(), schema)["properties"].items()
        if "default" in form and key in used
    }
    assert stated
    assert stated == {key: used[key] for key in stated}
