"""Lint, the Plan and the engine read a spec in the same way."""

import pytest

from teamwright.cli.commands import COMMANDS
from teamwright.compiler.schema.answers import InvalidAnswer, conform


def stage(specs, keys):
    specs.write("blueprints/flow", f"stages:\n  - {{id: a, {keys}}}\ngates: [tests]\n")


@pytest.mark.parametrize(
    "keys",
    [
        "artifacts: ['{{ itme }}']",
        "gates: [{run: make, protect: ['{{ itme }}']}]",
        "gates: [{run: make, must_fail_before: ['{{ itme }}']}]",
        "gates: [{approval: '{{ itme }}'}]",
    ],
)
def test_all_that_the_engine_renders_is_checked(specs, keys):
    stage(specs, f"role: implementer, for_each: [x], {keys}")
    assert specs.rules() == ["unknown-name"]


@pytest.mark.parametrize("key", ["protect", "must_fail_before"])
def test_a_gate_whose_paths_read_the_item_is_one_for_each_item(specs, key):
    stage(
        specs, f"role: implementer, for_each: [x], gates: [{{run: make, {key}: ['{{{{ item }}}}']}}, tests]"
    )
    assert [gate.per_item for gate in specs.plan().stages["a"].gates] == [True, False]


def test_a_roles_owns_is_a_template(specs):
    specs.write("roles/packer", "function: worker\nowns: ['pkg/{{ item }}/**']\n")
    stage(specs, "role: packer, for_each: [x], owns: ['pkg/{{ item }}/src/**']")
    assert specs.lint() == []
    stage(specs, "role: packer")
    assert specs.rules() == ["unknown-name"]


@pytest.mark.parametrize(("other", "rules"), [("y", []), ("x", ["overlap"])])
def test_stages_overlap_by_what_their_roles_owns_gives(specs, other, rules):
    specs.write("roles/packer", "function: worker\nowns: ['pkg/{{ item }}/**']\n")
    stage(specs, f"role: packer, for_each: [x]}}\n  - {{id: b, role: packer, for_each: [{other}]")
    assert specs.rules() == rules


def test_the_critic_of_a_plan_sees_no_diff(specs):
    specs.write("roles/judge", "function: critic\nprompt: '{{ diff.added }}'\n")
    stage(specs, "role: implementer, plan_first: judge")
    assert specs.rules() == ["unknown-name"]


def test_the_role_that_a_listed_item_names_is_checked_and_planned(specs):
    stage(specs, "role: reviewer, for_each: [{id: x, role: judge}]")
    specs.write("roles/judge", "function: critic\nprompt: '{{ item.title }}'\n")
    assert specs.rules() == ["unknown-field"]
    specs.write("roles/judge", "function: critic\nprompt: '{{ item.id }}'\n")
    assert "judge" in specs.plan().roles


def test_to_a_command_an_items_role_is_only_data(specs):
    stage(specs, "run: [adduser, '{{ item.role }}'], for_each: [{name: ann, role: admin}]")
    assert specs.lint() == []


def test_a_go_template_stays_the_commands_beside_a_stage_of_its_name(specs):
    stage(specs, "run: \"docker ps --format '{{json .}}'\"}\n  - {id: json, run: make")
    assert specs.lint() == []


def test_a_stage_called_diff_still_runs(specs):
    specs.write("blueprints/flow", "stages: [{id: diff, run: git diff}]")
    assert [(found.rule, found.severity) for found in specs.lint()] == [("reserved-name", "warning")]
    assert list(specs.plan().stages) == ["diff"]


def test_a_handoff_may_be_a_schema_as_other_tools_write_it(specs):
    specs.write(
        "handoffs/survey",
        """
        $id: https://example.com/survey
        definitions: {count: {type: integer}}
        properties:
          summary: {type: string}
          total: {$ref: "#/definitions/count"}
        patternProperties: {"^n_": {$ref: "#/definitions/count"}}
        minProperties: 3
        unevaluatedProperties: false
        """,
    )
    stage(specs, "role: investigator, handoff: survey")
    assert [(found.rule, found.severity) for found in specs.lint()] == [("reserved-name", "warning")]
    schema, head = specs.plan().handoffs["survey"].schema, {"status": "done", "summary": "s"}
    assert conform(head | {"n_a": 1, "other": 2}, schema) == head | {"n_a": 1}
    assert conform({"status": "blocked", "summary": "s", "total": 1}, schema)["total"] == 1
    with pytest.raises(InvalidAnswer, match="total"):
        conform(head | {"total": "many"}, schema)


def test_a_handoff_may_not_give_status_another_meaning(specs):
    specs.write("handoffs/survey", "properties: {status: {enum: [green, red]}}")
    assert specs.rules() == ["reserved-name"]


def test_a_blueprint_named_like_any_command_draws_a_warning(specs):
    for name in COMMANDS:
        specs.write(f"blueprints/{name}", "stages: [{id: a, run: make}]")
    assert [found.rule for found in specs.lint()] == ["command-name"] * len(COMMANDS)


def test_a_providers_long_name_leads_to_its_executor(specs):
    specs.write("teams/default", "executor: claude-code")
    assert "did you mean `claude`?" in specs.lint()[0].message
