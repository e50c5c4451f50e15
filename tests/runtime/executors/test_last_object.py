import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamwright.runtime.executors.handoff import last_json_object

seeded = settings(derandomize=True, deadline=None, database=None)
words = st.text('{}[]":,\\` \nab', max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**59), 2**59) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
answers = st.dictionaries(words, values, max_size=3).map(lambda fields: {"status": "done", **fields})
chatter = st.lists(
    st.sampled_from(
        ["{", "}", '"', "'", " if (x) { y ", "{}", ' say {" ', '{"debug": true}', "```", "\n", "a"]
    ),
    max_size=6,
).map("".join)


@seeded
@given(
    chatter,
    answers,
    st.sampled_from([None, 2]),
    st.sampled_from(["", '\n```\nBye {x} {} "', "}", ' {"a": x}']),
)
def test_the_answer_is_found_whatever_surrounds_it(before, answer, indent, after):
    assert last_json_object(before + json.dumps(answer, indent=indent) + after) == answer


@seeded
@given(answers, st.data())
def test_an_answer_cut_short_gives_neither_a_part_nor_a_draft(answer, data):
    text = json.dumps({"tasks": [answer, answer]})
    cut = data.draw(st.integers(len('{"tasks":'), len(text) - 1))
    assert last_json_object('{"status": "draft"}\n' + text[:cut]) is None


def test_a_malformed_answer_gives_none_of_its_parts():
    assert (
        last_json_object('{"summary": "two\nlines", "tasks": [{"id": "a"}, {"id": "b"}]}\nDone, as asked.')
        is None
    )


def test_a_stray_opening_just_before_a_short_answer():
    assert last_json_object('{" {"a":1}') == {"a": 1}


@pytest.mark.parametrize("noise", ["{", '{"', '{"a":', '{"a": 1 x', "[", '{"a": ' + "9" * 5000], ids=len)
def test_much_noise_is_no_obstacle(noise):
    assert last_json_object(noise * (300_000 // len(noise)) + '\nAnswer:\n{"status": "done"}') == {
        "status": "done"
    }
