import json

import pytest

from teamwright.compiler.api.arguments import read_text, read_worklist
from teamwright.compiler.errors import UserError

SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}
SPECS = {
    "blueprints/flow": "stages:\n  - id: 검토\n    role: coder\n    gates: [unit]\n"
    "    prompt: |\n      Café\n      😀\n",
    "roles/coder": "function: worker\nhandoff: note\nprompt: >\n  كتابة\n  code\n",
    "handoffs/note": "extends: change\nproperties:\n  größe: {type: integer}\n",
    "gates/unit": "run: |\n  make\n  make test\n",
    "teams/default": "goal: no\nexecutor: mine\n",
    "executors/mine": "kind: command\ncommand: [агент]\n",
}
TASKS = "tasks:\n  - id: on\n    title: Café\n    brief: |\n      한글\n      😀\n    owns: [a]\n"


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_specs_a_worklist_and_a_task_mean_the_same_however_they_are_saved(specs, save):
    paths = [specs.write(name, text) for name, text in SPECS.items()]
    plan = specs.plan()
    for path in paths:
        path.with_suffix(".yml").write_bytes(save(f"# A comment\n---\n{path.read_text('utf-8')}...\n"))
        path.unlink()
    assert specs.plan() == plan
    file = specs.write("work", save(TASKS))
    schema = specs.plan("feature").handoffs["worklist"].schema
    assert read_worklist(file, schema, roles=())["tasks"] == [
        {"id": "on", "title": "Café", "brief": "한글\n😀\n", "owns": ["a"]}
    ]
    assert read_text(file) == TASKS


def test_a_worklist_may_be_json_with_tabs_and_escapes(specs):
    tasks = [{"id": "a", "title": "😀 \\ud83d/", "brief": "b", "owns": []}]
    file = specs.write("work.json", json.dumps({"tasks": tasks}, indent="\t").encode())
    assert read_worklist(file, specs.plan("feature").handoffs["worklist"].schema, roles=())["tasks"] == tasks


def test_a_task_in_a_legacy_encoding_is_refused_rather_than_misread(specs):
    with pytest.raises(UserError, match="UTF-8"):
        read_text(specs.write("task.md", "Café".encode("cp1252")))


def test_an_empty_file_does_not_quietly_replace_a_built_in(specs):
    specs.write("handoffs/change", "")
    assert specs.rules() == ["missing-key"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("function:\xa0worker\nprompt: x", "no-break"), ("```yaml\nfunction: worker\n```", "Markdown fence")],
)
def test_text_pasted_from_a_page_is_told_its_cause(specs, text, words):
    specs.write("roles/coder", text)
    (found,) = specs.lint()
    assert found.line == 1
    assert words in found.message


def test_merges_give_way_to_own_keys_and_to_earlier_merges(specs):
    stages = "- &a {id: a, run: x, retries: 1}\n- &b {id: b, run: y, timeout: 5}\n- {id: c, <<: [*a, *b]}"
    specs.write("blueprints/flow", f"stages:\n{stages}")
    merged = specs.plan().stages["c"]
    assert (merged.run, merged.retries, merged.timeout) == ("x", 1, 5)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "too-big"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", "too-big"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60)), "too-big"),
        ("stages: " + "[" * 200_000, "too-big"),
        ("#" * 5_000_000, "too-big"),
        ("stages: &loop [*loop]", "yaml"),
        ("stages: !!set {}", "yaml"),
        ("stages: []\n---\nstages: []", "yaml"),
    ],
    ids=["aliases", "long aliases", "deep aliases", "nesting", "size", "recursion", "tag", "documents"],
)
def test_a_file_past_the_limits_gives_one_finding(specs, text, rule):
    specs.write("blueprints/flow", text.encode())
    assert specs.rules() == [rule]
