import json

import pytest

from teamwright.compiler import templates
from teamwright.compiler.errors import EvaluationError

HEAD = """
inputs: {deep: {type: boolean}, tags: {type: array, items: {enum: [a, b]}}}
stages:
  - {id: plan, role: planner}
  - {id: audit, role: reviewer, when: inputs.deep}
  - {id: each, role: reviewer, for_each: [a, b]}
  - {id: aside, role: reviewer}
  - id: reader
    role: investigator
    needs: [plan, audit, each]
"""


def rules_for(specs, **keys):
    specs.write(
        "blueprints/flow", HEAD + "".join(f"    {key}: {json.dumps(it)}\n" for key, it in keys.items())
    )
    return [found.rule for found in specs.lint()]


@pytest.mark.parametrize(
    ("condition", "rules"),
    [
        ("all(it.verdict == 'pass' for it in each)", []),
        ("inputs.deep and audit.verdict == 'pass'", []),
        ("not (audit == null) and len(audit.findings) > 0", []),
        ("plan.tasks[0].needs != null and len(plan.tasks[0].needs) > 0", []),
        ("len(plan.tasks[0].needs) > 0", ["optional-field"]),
        ("audit != null or audit.verdict == 'pass'", ["may-be-skipped"]),
        ("not inputs.deep and audit.verdict == 'pass'", ["may-be-skipped"]),
        ("each.verdict == 'pass'", ["unknown-field"]),
        ("any(it.verdict in ['pass', 'okay'] for it in each)", ["not-a-choice"]),
        ("'c' in inputs.tags", ["not-a-choice"]),
        ("cycle == '1'", ["wrong-type"]),
        ("any(plan.tasks)", ["wrong-type"]),
        ("aside.verdict == 'pass'", ["not-needed"]),
        ("diff.added > 0", ["unknown-name"]),
        ("size(task) > 0 and plan.nope", ["unknown-name", "unknown-field"]),
        ("matches(task, '(')", ["expression-syntax"]),
    ],
)
def test_a_condition_is_typed_and_scoped(specs, condition, rules):
    assert rules_for(specs, when=condition) == rules


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("{{ audit.summary if audit else 'none' }} {{ audit }}", []),
        ("{% if audit is none %}-{% else %}{{ audit.summary }}{% endif %}", []),
        ("{{ audit.summary | default('') }}", []),
        ("{% if item is defined %}{{ item.title }}{% endif %}", []),
        ("{% macro show(t) %}{{ t.id }}{% endmacro %}{{ show(plan.tasks[0]) }}{{ task.upper() }}", []),
        ("{% for key, value in plan | items %}{{ key }}{{ value }}{% endfor %}", []),
        ("{% set ns = namespace(n=0) %}{% for n in range(2) %}{% set ns.n = n %}{% endfor %}{{ ns.n }}", []),
        ("{% set text %}a{% endset %}{% with b = task %}{{ text }}{{ b }}{% endwith %}", []),
        ("{{ plan.tasks | selectattr('needs') | map(attribute='id') | join(', ') }}", []),
        ("{% for t in each %}{{ loop.index + 1 }}{{ loop.cycle('a', 'b') }}{{ loop.last }}{% endfor %}", []),
        ("{% for t in [[]] recursive %}{{ loop(t) }}{{ loop.depth }}{% endfor %}", []),
        ("{{ inputs.tags | map('upper') | reject('eq', 'A') | join(d='+') | truncate(9, end='') }}", []),
        ("{% for t in each %}{{ loop.indx }}{% endfor %}", ["unknown-field"]),
        ("{{ inputs.tags | map('nope') | select('od') | list }}", ["unknown-name"] * 2),
        ("{{ plan.tasks | rejectattr('id', 'equals', 'a') | list }}", ["unknown-name"]),
        ("{{ audit.summary }}", ["may-be-skipped"]),
        ("{% if audit is defined %}{{ audit.summary }}{% endif %}", ["may-be-skipped"]),
        ("{{ plan.sumary | default('') }}", ["unknown-field"]),
        ("{% for t in plan.tasks | sort(attribute='id') %}{{ t.titel }}{% endfor %}", ["unknown-field"]),
        ("{{ plan.tasks | map(attribute='titel') | list }}", ["unknown-field"]),
        ("{% for t in plan.tasks %}{% endfor %}{{ t }}", ["unknown-name"]),
        ("{% if each[0].verdict == 'passed' %}{% endif %}", ["not-a-choice"]),
        ("{% for letter in task %}{% endfor %}", ["wrong-type"]),
        ("See {{ task }} and {{ task", ["template-syntax"]),
        ("See {{ task } and more", ["template-syntax"]),
        ("{% include 'other' %}", ["template-syntax"]),
        ("{{ " + "(" * 900 + "task" + ")" * 900 + " }}", ["template-syntax"]),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_template_is_typed_and_scoped(specs, prompt, rules):
    assert rules_for(specs, prompt=prompt) == rules


def test_a_stages_own_condition_guards_all_that_it_reads(specs):
    assert (
        rules_for(specs, when="audit != null", for_each="audit.findings", prompt="{{ audit.summary }}") == []
    )


def test_a_role_is_checked_in_each_stage_that_it_serves(specs):
    specs.write("roles/fixer", "extends: investigator\nprompt: Fix {{ item.titel }}\n")
    assert specs.lint() == []
    specs.write(
        "blueprints/flow",
        "stages: [{id: a, role: fixer, for_each: [{title: x}]}, "
        "{id: b, role: fixer, for_each: [{title: y}]}]",
    )
    (found,) = specs.lint()
    assert (found.relative_file, found.line, found.column) == ("specs/roles/fixer.yaml", 2, 21)


@pytest.mark.parametrize(
    "prompt",
    [
        "Do {{ task }} {{ tsak }}",
        "'It''s {{ task }}\n      and {{ tsak }}'",
        '"\\u00e9\\n\\"tsak\\" \\\n      {{ tsak }}"',
        "|  # tsak\n      tsak 한글 😀\n\n        {{- tsak }}",
        "&text >-\n      one\n      two {{ task }}\n\n      {{ tsak }}",
    ],
)
def test_a_finding_points_at_its_word_in_any_style_of_string(specs, prompt):
    path = specs.write("blueprints/flow", f"stages:\n  - id: a\n    role: reviewer\n    prompt: {prompt}\n")
    (found,) = specs.lint()
    assert path.read_text("utf-8").splitlines()[found.line - 1][found.column - 1 :].startswith("tsak }}")


@pytest.mark.parametrize(
    ("condition", "guard", "rules"),
    [
        ("inputs.deep", "inputs.deep", []),
        ("inputs.deep == true", "inputs.deep and cycle > 1", []),
        ("not inputs.deep", "inputs.deep == false", []),
        ("task != 'x'", "not ('x' == task)", []),
        ("len(task) > 3 or cycle in [1, 2]", "task | length > 3 or cycle in [1, 2]", []),
        ("cycle > 1", "not cycle <= 1", []),
        ("true", "task", []),
        ("inputs.deep", "not inputs.deep", ["may-be-skipped"]),
        ("inputs.deep and cycle > 1", "inputs.deep", ["may-be-skipped"]),
        ("task == 'x'", "task == 'y'", ["may-be-skipped"]),
        ("task == 'x'", "task != 'x'", ["may-be-skipped"]),
    ],
)
def test_an_if_that_repeats_a_stages_condition_guards_it(specs, condition, guard, rules):
    prompt = "{% if " + guard + " %}{{ a.summary }}{% endif %}"
    stages = [
        {"id": "a", "role": "reviewer", "when": condition},
        {"id": "b", "role": "reviewer", "needs": ["a"], "prompt": prompt},
    ]
    specs.write("blueprints/flow", json.dumps({"inputs": {"deep": {"type": "boolean"}}, "stages": stages}))
    assert specs.rules() == rules


def test_a_stage_that_ran_vouches_for_those_that_it_was_guarded_by(specs):
    specs.write(
        "blueprints/flow",
        """
        stages:
          - {id: a, role: reviewer, when: cycle > 1}
          - {id: b, role: reviewer, needs: [a], when: a != null}
          - {id: c, role: reviewer, needs: [b], when: b != null, prompt: "{{ a.summary }}"}
        """,
    )
    assert specs.lint() == []


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("{% for key, value in inputs.items() %}{{ key }} {% endfor %}", "deep tags "),
        ("{{ inputs.get('size', 3) }} {{ inputs.keys() | join('+') }}", "3 deep+tags"),
        ("{% set comma = joiner() %}{% for it in inputs.tags %}{{ comma() }}{{ it }}{% endfor %}", "a, b"),
        ("{{ dict(n=cycle + 1) }} {{ (task | reverse).upper() + '!' }}", '{"n": 2} OG!'),
    ],
)
def test_ordinary_jinja_lints_clean_and_renders(specs, prompt, text):
    assert rules_for(specs, prompt=prompt) == []
    values = {"task": "go", "cycle": 1, "inputs": {"deep": True, "tags": ["a", "b"]}}
    assert templates.render(prompt, values.__getitem__) == text


@pytest.mark.parametrize(
    "prompt",
    [
        "{{ 'Cycle ' + cycle }}",
        "{{ cycle > '1' }}",
        "{{ cycle | length }}",
        "{{ task() }}",
        "{{ task | replace('a') }}",
        "{{ task | truncate(lenght=9) }}",
    ],
)
def test_a_template_that_could_never_render_is_an_error(specs, prompt):
    assert rules_for(specs, prompt=prompt) == ["wrong-type"]
    with pytest.raises(EvaluationError):
        templates.render(prompt, {"task": "go", "cycle": 1}.__getitem__)


def test_a_stage_hides_a_jinja_function_of_its_name():
    assert templates.render("{{ range.summary }}", {"range": {"summary": "ok"}}.__getitem__) == "ok"


@pytest.mark.parametrize(
    ("keys", "rules"),
    [
        ("when: len(inputs.tags) > 0", ["optional-field"]),
        ("prompt: '{% for tag in inputs.tags %}{% endfor %}'", ["optional-field"]),
        ("when: inputs.tags != null, for_each: inputs.tags", []),
        ("prompt: '{{ inputs.tags }} {% for tag in inputs.tags or [] %}{% endfor %}'", []),
    ],
)
def test_a_value_that_may_be_null_wants_a_guard(specs, keys, rules):
    inputs = "inputs: {tags: {type: [array, 'null'], default: null}}"
    specs.write("blueprints/flow", f"{inputs}\nstages: [{{id: a, role: reviewer, {keys}}}]")
    assert [found.rule for found in specs.lint()] == rules


@pytest.mark.parametrize(
    ("condition", "hint"),
    [
        ("matches(task, '**/*.md')", "write `.*`"),
        ("task matches 'x'", "it is a function"),
        ("0 < cycle < 3", "two values at a time"),
    ],
)
def test_a_habit_from_another_language_gets_a_hint(specs, condition, hint):
    assert rules_for(specs, when=condition) == ["expression-syntax"]
    assert hint in specs.lint()[0].message
