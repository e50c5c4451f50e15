import pytest

from teamwright.compiler import expressions, templates
from teamwright.compiler.errors import EvaluationError

VALUES = {
    "plan": {"items": [1, 2], "ok": True},
    "skipped": None,
    "task": "{{ 7 * 7 }}",
    "notes": 1,
    "이름": "값",
}
lookup = VALUES.__getitem__


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3 - -1", 8),
        ("not 1 > 2 and notes == 1 or false", True),
        ("plan.absent == null", True),
        ("skipped != null and skipped.ok", False),
        ("true == 1", False),
        ("'ok' in plan", True),
        ("이름 == '값'", True),
        ("all(n > notes for n in [])", True),
    ],
)
def test_an_expression_has_its_value(text, value):
    assert expressions.evaluate(text, lookup) == value


@pytest.mark.parametrize(
    "text",
    [
        "1 and true",
        "1 / 0",
        "plan.items[2]",
        "skipped.ok",
        "ghost",
        "'a' < 1",
        "'a' * 9",
        "matches('a', '(')",
        "1 +",
        "-" * 999 + "1",
    ],
)
def test_an_expression_without_a_value_says_so(text):
    with pytest.raises(EvaluationError):
        expressions.evaluate(text, lookup)


def test_the_names_that_a_text_reads_leave_out_its_own_variables():
    assert expressions.names("any(n > cycle for n in plan.items)") == {"cycle", "plan"}
    assert templates.names("{% for n in plan.items %}{{ n }}{{ loop.index }}{{ task }}{% endfor %}") == {
        "plan",
        "task",
    }


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("{{ plan.items }} {{ plan.ok }} {{ skipped }}\n", "[1, 2] true null\n"),
        ("{{ task }}", "{{ 7 * 7 }}"),
        (
            "{% if plan.absent %}a{% endif %}{% for n in plan.absent %}b{% endfor %}"
            "{{ plan.absent | default('c') }}",
            "c",
        ),
        ("{{ item is defined }}", "false"),
    ],
)
def test_a_template_is_rendered_once(text, rendered):
    assert templates.render(text, lookup) == rendered


@pytest.mark.parametrize(
    "text",
    [
        "{{ ghost }}",
        "{{ plan.keys }}",
        "{{ task.__class__ }}",
        "{{ plan.items.pop() }}",
        "{{ 1 / 0 }}",
        "{% if",
    ],
)
def test_a_template_without_a_value_says_so(text):
    with pytest.raises(EvaluationError):
        templates.render(text, lookup)


def test_a_lone_expression_keeps_its_type():
    value = {"all": "{{ plan.items }}", "more": ["{{ plan.ok }}", "n={{ notes }}", 3, "{{ plan.absent }}"]}
    assert templates.render_value(value, lookup) == {"all": [1, 2], "more": [True, "n=1", 3, None]}
