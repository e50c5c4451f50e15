import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamwright.compiler.yaml.editor import append_to_prompt
from teamwright.compiler.yaml.loader import load
from teamwright.runtime.lessons.lesson import quotable

CARDS = [
    "# top\nfunction: worker\nprompt: |  # style\n    One.\n\n    Two.\n\n# below\nowns: [a]  # mine\n",
    "function: worker\nprompt: |+\n  One.\n\n\nowns: [a]\n",
    "function: worker\nprompt: >-\n  One\n  line.\n# below\n",
    "function: worker\nprompt: |\nowns: [a]\n",
    "prompt: Plain.  # why\nfunction: worker\n",
    "prompt:\n  Plain, over\n  two lines.\nfunction: worker\n",
    "prompt: '  It''s indented.'  # why\nfunction: worker\n",
    'prompt: "Two\\nlines é 🙂"  # why\nfunction: worker\n',
    "prompt: ''\nfunction: worker\n",
    "{function: worker, prompt: Flow.}  # why\n",
    '{\n  "function": "worker"\n}\n',
    "{function: worker}\n",
    "---\n  function: worker  # why\n...\n",
    "function: worker\nowns:\n- a\n# the end\n",
    "function: worker\ndescription: |+\n  Kept.\n\n",
    "description: &words Shared.\nprompt: *words  # why\nfunction: worker\n",
    "<<: {function: worker, prompt: Merged.}\nowns: [a]\n",
    "prompt: &words Anchored.\nfunction: worker\n",
]


@pytest.mark.parametrize("card", CARDS)
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    words=st.lists(st.text() | st.text("#:'\"\\{}[]|>&*-, \n"), min_size=2, max_size=2),
    newline=st.sampled_from(["\n", "\r\n"]),
    ends_in_newline=st.booleans(),
)
def test_only_the_prompt_changes_and_every_comment_stays(card, words, newline, ends_in_newline):
    text = (card if ends_in_newline else card.removesuffix("\n")).replace("\n", newline)
    for line in (f'- Seen: "{quotable(each)}".' for each in words):
        before = load(text)[0].value
        prompt = before.pop("prompt", "")
        old, text = text, append_to_prompt(text, (), prompt, [line])
        after = load(text)[0].value
        assert after.pop("prompt").rstrip() == f"{prompt.rstrip()}\n{line}".lstrip("\n") and after == before
        assert all(comment in text for comment in re.findall(r"# [\w ]+", card))
        assert newline not in old or "\n" not in text.replace(newline, "")


def test_a_block_keeps_every_line_as_it_was():
    edited = append_to_prompt(CARDS[0], (), "One.\n\nTwo.\n", ["Lessons:", "- Three."])
    assert edited == CARDS[0].replace("Two.\n", "Two.\n\n    Lessons:\n    - Three.\n")
