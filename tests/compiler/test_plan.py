import msgspec
import pytest

from teamwright.compiler import api
from teamwright.compiler.errors import UserError
from teamwright.compiler.plan import Plan

NOTE = """
    inputs: {name: {type: string}, loud: {type: boolean, default: false}}
    stages:
      - {id: write, run: [touch, "{{ inputs.name }}"], owns: ["{{ inputs.name }}"]}
      - {id: check, run: "true", needs: [write], back_to: write}
    gates: [{run: [test, -e, "{{ inputs.name }}"]}]
"""


def test_a_blueprint_becomes_stages_with_everything_resolved(specs, snapshot):
    specs.write("blueprints/note", NOTE)
    specs.write("gates/small", "require: diff.added < 9")
    specs.write(
        "blueprints/flow",
        """
        stages:
          - {id: last, role: reviewer, needs: [one, each], back_to: one}
          - {id: one, uses: note, needs: [first], with: {name: a.md}, when: cycle == 1}
          - {id: first, run: [python, 3.10], env: {CI: true}, timeout: 2m}
          - id: each
            role: investigator
            once: true
            for_each: [no, yes]
            gates: [{approval: Good?}, {critic: reviewer}, {run: [test, "{{ item }}"]}, small]
        """,
    )
    plan = msgspec.to_builtins(specs.plan())
    assert {key: plan[key] for key in ("stages", "waves", "inclusions", "gates")} == snapshot


def test_every_built_in_team_and_blueprint_gives_a_plan_that_can_be_stored(specs):
    catalog = api.open_catalog(specs.root)
    plans = [specs.plan(name) for name in catalog.names("blueprint")]
    for plan in plans + [specs.plan(None, team=name) for name in catalog.names("team")]:
        assert msgspec.json.decode(msgspec.json.encode(plan), type=Plan) == plan
        assert all(plan.handoff_of(stage) for stage in plan.stages.values() if stage.role)


def test_a_role_is_its_parents_then_its_own_keys_then_the_teams(specs):
    built_in = specs.plan("solo").roles["implementer"]
    specs.write("roles/implementer", "extends: implementer\nowns: [src]\ntimeout: 1m")
    specs.write("roles/scout", "extends: implementer\nmodel: small")
    specs.write("teams/crew", "members: {scout: {access: read, persona: Curious., timeout: 90s}}")
    scout = specs.plan("solo", team="crew").roles["scout"]
    assert (scout.prompt, scout.owns, scout.model) == (built_in.prompt, ("src",), "small")
    assert (scout.handoff, scout.persona, scout.timeout) == ("report", "Curious.", 90)


def test_a_handoff_has_the_fields_of_all_that_it_extends(specs):
    specs.write("handoffs/scored", "extends: verdict\nproperties: {score: {type: number}}\nrequired: [score]")
    specs.write("blueprints/flow", "stages: [{id: a, role: reviewer, handoff: scored}]")
    handoff = specs.plan().handoffs["scored"]
    assert handoff.family == ("scored", "verdict")
    assert handoff.schema["required"] == ["status", "summary", "verdict", "findings", "score"]


def test_only_the_specs_that_a_plan_uses_can_block_it(specs):
    specs.write("blueprints/other", "stages: [broken")
    specs.write("roles/odd", "function: worker\nhandoff: ghost")
    specs.write("executors/mine", "kind: command")
    plan = specs.plan("solo")
    assert "odd" not in plan.roles
    assert "mine" not in plan.executors
    assert [found.rule for found in plan.broken_executors["mine"]] == ["missing-key"]
    specs.write("handoffs/change", "properties: 3")
    with pytest.raises(api.BrokenSpecs, match=r"specs/handoffs/change\.yaml:1:13") as refusal:
        specs.plan("solo")
    assert len(refusal.value.diagnostics) == 1


def test_an_unknown_name_is_refused_with_the_choices(specs):
    with pytest.raises(UserError, match=r"(?s)Did you mean `feature`.*bugfix"):
        specs.plan("featur")
    with pytest.raises(UserError, match="no team `ghost`"):
        specs.plan(None, team="ghost")


def test_a_chain_of_thousands_of_stages_compiles(specs):
    links = "".join(f"- {{id: s{n}, run: 'true', needs: [s{n + 1}]}}\n" for n in range(2500))
    specs.write("blueprints/flow", f"stages:\n{links}- {{id: s2500, run: 'true'}}")
    plan = specs.plan()
    assert (len(plan.waves), plan.stages["s2500"].chain) == (2501, 2501)


def test_two_uses_of_a_blueprint_overlap_only_if_their_inputs_do(specs):
    specs.write("blueprints/note", NOTE)
    flow = "stages:\n- {id: a, uses: note, with: {name: a.md}}\n- {id: b, uses: note, with: {name: NAME}}"
    specs.write("blueprints/flow", flow.replace("NAME", "b.md"))
    assert specs.lint() == []
    specs.write("blueprints/flow", flow.replace("NAME", "a.md"))
    assert [(found.rule, found.relative_file, found.line) for found in specs.lint()] == [
        ("overlap", "specs/blueprints/flow.yaml", 3)
    ]
    specs.write("blueprints/flow", flow.replace("NAME", "'{{ cycle }}'"))
    assert specs.rules() == ["wrong-type"]


@pytest.mark.parametrize(("levels", "width"), [(60, 1), (18, 3)])
def test_uses_that_multiply_or_nest_without_measure_are_refused(specs, levels, width):
    for level in range(levels):
        specs.write(
            f"blueprints/b{level}",
            "stages:" + "".join(f"\n- {{id: s{n}, uses: b{level + 1}}}" for n in range(width)),
        )
    specs.write(f"blueprints/b{levels}", "stages: [{id: a, run: 'true'}]")
    with pytest.raises(api.BrokenSpecs, match="too-big"):
        specs.plan("b0")
