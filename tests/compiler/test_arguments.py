import pytest

from teamwright.compiler.api import BrokenSpecs
from teamwright.compiler.api.arguments import read_inputs, read_limits, read_worklist
from teamwright.compiler.errors import UserError
from teamwright.compiler.plan import Limits


@pytest.fixture
def plan(specs):
    specs.write(
        "blueprints/flow",
        """
        inputs:
          release: {type: string, description: The version to ship.}
          count: {type: integer, minimum: 1, default: 1}
          deep: {type: boolean, default: true}
          names: {type: array, items: {type: string}, default: []}
        stages: [{id: a, run: x}]
        """,
    )
    return specs.plan()


def test_inputs_take_the_types_of_their_schemas(plan):
    given = read_inputs(plan, ["release=1.10", "deep=false", "names=[a=b, no]"])
    assert given == {"release": "1.10", "count": 1, "deep": False, "names": ["a=b", "no"]}


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([], r"`release` \(The version to ship\)"),
        (["relase=1"], "did you mean `release`"),
        (["release"], "no value"),
        (["count=0"], "at least 1"),
        (["deep=maybe"], "a boolean"),
    ],
)
def test_a_bad_input_is_refused(plan, pairs, words):
    with pytest.raises(UserError, match=words):
        read_inputs(plan, pairs)


def test_limits_are_laid_over_the_teams():
    limits = read_limits(
        Limits(max_cycles=5), ["max_duration=1.5h", "max_cost_usd=2", "check_interval=0.2", "max_tokens=1e6"]
    )
    assert limits == Limits(
        max_cycles=5, max_duration=5400, max_cost_usd=2, check_interval=0.2, max_tokens=10**6
    )


@pytest.mark.parametrize(
    "pair", ["max_cycle=1", "max_cycles=0", "max_duration=soon", "idle_timeout=0s", "max_tokens="]
)
def test_a_bad_limit_is_refused(pair):
    with pytest.raises(UserError, match=pair.split("=")[0]):
        read_limits(Limits(), [pair])


def test_a_worklist_file_gets_all_its_findings_with_their_lines(specs):
    file = specs.write(
        "work",
        """
        tasks:
          - {id: a, title: A, brief: A, owns: [../a], needs: [b]}
          - {id: b, title: B, owns: b, needs: [a], role: ghost}
        """,
    )
    with pytest.raises(BrokenSpecs) as refusal:
        read_worklist(file, specs.plan("feature").handoffs["worklist"].schema, roles=["implementer"])
    found = [(each.line, each.rule) for each in refusal.value.diagnostics]
    assert found == [(2, "bad-item"), (2, "bad-item"), (3, "missing-key"), (3, "bad-value"), (3, "bad-item")]


@pytest.mark.parametrize(("key", "meant"), [("need", "needs"), ("depends_on", "needs"), ("Role", "role")])
def test_a_worklist_may_have_keys_of_its_own_but_no_misspelt_one(specs, tmp_path, key, meant):
    file, schema = tmp_path / "tasks.yaml", specs.plan("feature").handoffs["worklist"].schema
    task = "id: a, title: A, brief: Do it, owns: [], notes: none, rules: few"
    file.write_text(f"tasks: [{{{task}}}]")
    assert read_worklist(file, schema, roles=[])["tasks"][0]["notes"] == "none"
    file.write_text(f"tasks: [{{{task}, {key}: b}}]")
    with pytest.raises(BrokenSpecs, match=f"did you mean `{meant}`"):
        read_worklist(file, schema, roles=[])
