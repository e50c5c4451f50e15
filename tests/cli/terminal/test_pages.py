"""Whatever the text, a page fits its terminal and the text stays text."""

import shlex
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from teamwright.cli.terminal.drawing import draw
from teamwright.cli.terminal.prompt import plan_file
from teamwright.cli.views.markdown import markdown
from teamwright.cli.views.page import Heading, Line, Quote, Shell, Span, Table, Verbatim
from teamwright.compiler.api.arguments import read_worklist
from teamwright.runtime.model.events import Question
from teamwright.runtime.storage.run_folders import RunFolder

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PIECES = [
    *"ab1 \n\t\r\x1b\x07\x9b\u202e한é*_`|\\#<>[]()!&-+=~.:",
    "\x1b[31m",
    "```",
    "@bob",
    "http://x",
    "1. ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def paragraphs(text):
    return [Heading(text), Line([text, Span(text, "code")], 2), Table([[text, "x", Span(text, "code")]])]


@quick
@given(texts)
def test_no_control_character_is_drawn(text):
    drawn = "".join(draw([*paragraphs(text), Quote(text), Verbatim(text), Shell(text, text)]))
    assert {it for it in drawn if unicodedata.category(it) in ("Cc", "Cf")} <= {"\n", "\t"}


@quick
@given(texts, st.integers(20, 60))
def test_every_line_fits_and_wrapping_loses_nothing(text, width):
    page = [*paragraphs(text), Quote(text), Table([[text, text]], clip=True)]
    assert max(map(cell_len, draw(page, width))) <= width
    assert "".join(draw([Line(text)], width)).replace(" ", "") == draw([Line(text)])[0].replace(" ", "")


@pytest.mark.parametrize("emoji", ["👨\u200d👩\u200d👧", "👍🏽", "❤\ufe0f"])
def test_an_emoji_of_several_characters_takes_two_cells_and_is_never_cut(emoji):
    assert draw([Table([[emoji, "x"], ["ab", "y"]], indent=0)]) == [f"{emoji}  x", "ab  y"]
    assert draw([Line(emoji * 15)], 21) == [emoji * 10, emoji * 5]
    assert draw([Table([[emoji * 15]], indent=0, clip=True)], 20) == [emoji * 9 + "…"]


@pytest.mark.parametrize("stray", ["\u200d", "\ufe0f", "\u0301"])
def test_a_joiner_or_accent_with_nothing_to_join_is_kept(stray):
    text = stray + "a" * 30 + stray
    assert "".join(draw([Line(text)], 20)) == text


@quick
@given(texts)
def test_markdown_has_only_the_structure_that_the_page_gave_it(text):
    row = [text, "x", Span(f"x{text}", "code")]
    page = [Heading(["x", text]), Line(text), Table([row], ["a", "b", "c"]), Quote(text), Table([row])]
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(page))
    blocks = [token.tag for token in tokens if token.level == 0 and token.nesting >= 0]
    assert blocks in (["h2", "p", "table", "code", "ul"], ["h2", "table", "code", "ul"])
    assert [token.tag for token in tokens[-6:]] == ["li", "p", "", "p", "li", "ul"]
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline"}
    assert not any("@bob" in child.content for child in inline if child.type == "text")


def test_markdown_stops_at_what_a_pull_request_holds():
    text = markdown([Quote("x" * 1000)] * 100, if_cut="There is more.")
    assert 50_000 < len(text) <= 60_000 and text.endswith("```\n\nThere is more.\n")
    assert len(markdown([Line("x")] * 30_000, if_cut="There is more.")) <= 60_000


@quick
@given(st.lists(st.text("ab '\"\\$", max_size=12), min_size=1), st.integers(20, 60))
def test_a_wrapped_command_is_the_same_command(words, width):
    lines = draw([Shell(shlex.join(words))], width)
    assert shlex.split("\n".join(lines).replace(" \\\n", " ")) == words


@quick
@given(st.one_of(texts, st.sampled_from(["1e3", "0o7", "no", "null", "True", "~", "1_0", ".inf", "a: b"])))
def test_a_plan_that_is_saved_unchanged_is_the_same_plan(text):
    tasks = [{"id": "a", "title": text, "brief": text, "owns": ["a"]}]
    with tempfile.TemporaryDirectory() as folder:
        question = Question(id="a/b-1", key="", text="", handoff={"tasks": tasks})
        draft = plan_file(RunFolder(Path(folder)), question)
        schema = {"type": "object", "properties": {"tasks": {"type": "array"}}}
        assert read_worklist(draft, schema, roles=[])["tasks"] == tasks
