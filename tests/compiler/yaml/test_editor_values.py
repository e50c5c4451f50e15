"""Changing a team's file keeps all that its author wrote."""

from hypothesis import given, settings
from hypothesis import strategies as st

from teamwright.compiler.yaml.editor import read_values, set_values

TEAM = """\
# Ours.
description: "Ships # things"  # quoted
goal: |  # why
  First line.
  # Not a comment.

instructions: >-
  Folded, and
  kept so.
acceptance:
  # Cheap.
  - lint
  # Slow.
  - run: [tox, -e, 3.10]
members:
    # The lead.
    planner: {persona: Calm}  # flow
    implementer:
        model: small  # cheap
        tools: [
          files,  # reads
          shell
        ]
limits:
  max_cycles: 2
# The end.
"""


def changed(text, **keys):
    return set_values(
        text, {key: value for key, value in (read_values(text) | keys).items() if value is not None}
    )


def test_only_the_lines_of_what_changed_are_touched():
    members = read_values(TEAM)["members"]
    members["implementer"] |= {"model": "large", "max_iterations": 5}
    expected = TEAM.replace("small", "large").replace("        ]\n", "        ]\n        max_iterations: 5\n")
    assert changed(TEAM, members=members) == expected


def test_an_item_keeps_its_comment_and_its_spelling():
    _, slow = read_values(TEAM)["acceptance"]
    result = changed(TEAM, acceptance=[slow, "tests", {"critic": "reviewer", "ask": "Is it\nclear?"}])
    assert "  # Slow.\n  - run: [tox, -e, 3.10]\n  - tests\n  - critic: reviewer\n" in result
    assert '"3.10"' in changed(
        "acceptance: [{run: [tox, 3.10]}]", acceptance=[{"run": ["tox", "3.10"]}, "lint"]
    )


def test_a_variable_keeps_its_spelling_when_its_line_is_rewritten():
    text = "acceptance: [{run: tox, env: {PYTHON: 3.10, COLOUR: False}, reruns: 1}]"
    result = changed(text, acceptance=[*read_values(text)["acceptance"], "lint"])
    assert all(text in result for text in ('PYTHON: "3.10"', "COLOUR: 'False'", "reruns: 1\n"))


def test_a_value_that_others_share_is_not_changed_behind_their_backs():
    shared = "members:\n  a: &same\n    model: small\n  b: *same\n"
    assert changed(shared, goal="Go") == shared + "goal: Go\n"
    assert changed(shared, members={"a": {"model": "large"}, "b": {"model": "small"}}) is None


texts = st.text("ab #:-\n'\"é{1.", min_size=1, max_size=12).map(str.strip).filter(bool)
member = st.fixed_dictionaries({}, optional={"model": texts, "persona": texts, "tools": st.lists(texts)})
teams = st.fixed_dictionaries(
    {"description": texts},
    optional={
        "goal": texts,
        "instructions": texts,
        "acceptance": st.lists(st.one_of(st.just("lint"), st.fixed_dictionaries({"run": texts})), max_size=3),
        "members": st.dictionaries(st.sampled_from(["planner", "implementer", "editor"]), member),
        "limits": st.dictionaries(st.sampled_from(["max_cycles", "max_tokens"]), st.integers(0, 9)),
    },
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(teams, teams)
def test_any_changes_read_back_exactly_and_lose_no_comment(first, second):
    result = set_values(set_values(TEAM, first), second)
    assert read_values(result) == second
    comments = [
        "Ours.",
        "quoted",
        "why",
        "Cheap.",
        "Slow.",
        "The lead.",
        "flow",
        "cheap",
        "reads",
        "The end.",
    ]
    assert [comment for comment in comments if result.count(f"# {comment}\n") != 1] == []
