"""The table of what each kind of failure teaches, and who should learn it."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from ..model.jobs import Failure
from .lesson import quotable

Learner = Literal["author", "planner", "critic"]
"""The role that did the failed work, the role that planned it, or the role that judged it."""

# In a tool's output: a line with a rule's code, a place in a file, an error or a warning, and the last line.
_NOTABLE_LINE = re.compile(r"(?m)^(?=[A-Z]+\d{3,} |\S+:\d+\S* |.*\b(?:[Ee]rror|[Ww]arning)\b|.*\Z)(.*\w.*)")


def _whole_text(text: str) -> list[str]:
    return [text]


def _first_line(text: str) -> list[str]:
    return [text.partition("\n")[0]]


def _first_sentence(text: str) -> list[str]:
    return [text.partition(". ")[0]]


def _first_line_with_bullets(text: str) -> list[str]:
    first, *rest = text.split("\n")
    return ["\n".join([first, *takewhile(lambda line: line.startswith("- "), rest)])]


def _notable_output(output: str) -> list[str]:
    # The first line only says how the command ended.
    return _NOTABLE_LINE.findall(output.partition("\n")[2])


def _false_condition(expression: str) -> list[str]:
    return [f"`{expression}` is false"]


class AdviceRule(Struct, frozen=True):
    code: str
    """The `Failure.code` that the rule is for. A category stands for its failures that have no code."""
    learner: Learner
    advice: str
    """`{name}` stands for the name of the gate."""
    item_kinds: tuple[str, ...] = ()
    """If set, only items of these kinds are evidence, and the rule applies only if there is one."""
    quotes_detail: bool = False
    """Whether the evidence comes from the failure's detail, and not from its items."""
    excerpt: Callable[[str], list[str]] = _whole_text
    """Picks the parts to quote from each piece of evidence."""


_RUN_THE_GATE = 'Run the gate "{name}" yourself before you answer, and mend the cause of each failure.'
_END_WITH_JSON = "End your answer with one complete JSON object that fits the handoff's schema."
_WORK_IN_STEPS = "Work in small steps, and start no command that waits for input or never ends."

ADVICE_RULES = (
    AdviceRule(
        "paths_not_allowed",
        "author",
        "Change only the paths that your task owns. If it cannot be done within them, answer `blocked`.",
        item_kinds=("outside", "held", "changed", "not_granted"),
    ),
    AdviceRule(
        "paths_not_allowed",
        "author",
        "List each file that you change in the handoff's `files`: an undeclared one is never granted.",
        item_kinds=("undeclared",),
    ),
    AdviceRule(
        "paths_not_allowed",
        "planner",
        "Put each file that a task must change in its `owns`. Order tasks that share one with `needs`.",
        item_kinds=("held", "changed", "undeclared"),
    ),
    AdviceRule("paths_clash", "planner", "Do not let one task make a file where another makes a folder."),
    AdviceRule(
        "sealed_paths",
        "author",
        "Leave submodules, nested repositories and paths outside a sparse checkout as they are.",
    ),
    AdviceRule(
        "critic_altered",
        "critic",
        "Judge the code as it is: a pass on files that you have altered does not count.",
    ),
    AdviceRule(
        "nothing_changed",
        "author",
        "Answer `done` only when you have changed a file. If none has to change, answer `unchanged`.",
    ),
    AdviceRule(
        "files_unchanged",
        "author",
        "Check `git status` before you answer, and name in `files` only what did change.",
    ),
    AdviceRule("ignored_files", "author", "Put no deliverable where git ignores it."),
    AdviceRule("gate_failed", "author", _RUN_THE_GATE, item_kinds=("failing",)),
    AdviceRule("gate_failed", "author", _RUN_THE_GATE, item_kinds=("output",), excerpt=_notable_output),
    AdviceRule(
        "gate_failed",
        "author",
        "Do not delete, rename or skip an existing test. If one has to go, answer `blocked` and say why.",
        item_kinds=("missing",),
    ),
    AdviceRule(
        "protected_files", "author", "Leave protected files as they are, and change the code that they check."
    ),
    AdviceRule("no_failing_test", "author", "Add a test that fails without your fix, and see it fail first."),
    AdviceRule(
        "require_false",
        "author",
        "Check your work against the gates' conditions before you answer.",
        excerpt=_false_condition,
    ),
    AdviceRule(
        "verdict_refused",
        "author",
        "Before you answer, look in your own work for what critics have refused.",
        item_kinds=("fail",),
    ),
    AdviceRule(
        "verdict_refused",
        "planner",
        "Check your plan for what has made critics send one back.",
        item_kinds=("replan",),
    ),
    AdviceRule(
        "no_verdict",
        "critic",
        "End with a verdict that fits the handoff's schema, and leave the files as they are.",
        item_kinds=("reason",),
        excerpt=_first_line_with_bullets,
    ),
    AdviceRule(
        "blocked",
        "planner",
        "Make sure that each task can be done, and answer its open questions in its brief.",
    ),
    AdviceRule(
        "blocked",
        "author",
        "Look first at what has blocked this work. If it still stands, say exactly what you need.",
    ),
    AdviceRule(
        "bad_worklist",
        "author",
        "Check the worklist before you answer: its length, and each task's `id`, `needs` and `owns`.",
    ),
    AdviceRule("no_json", "author", _END_WITH_JSON, quotes_detail=True, excerpt=_first_sentence),
    AdviceRule("handoff", "author", _END_WITH_JSON, quotes_detail=True, excerpt=_first_line),
    AdviceRule("timeout", "author", _WORK_IN_STEPS, quotes_detail=True, excerpt=_first_line),
    AdviceRule("out_of_time", "author", _WORK_IN_STEPS, quotes_detail=True, excerpt=_first_line),
    AdviceRule(
        "out_of_time",
        "planner",
        "Keep each task small enough for one attempt.",
        quotes_detail=True,
        excerpt=_first_line,
    ),
    AdviceRule(
        "rejected", "author", "Before you answer, check your work against what people have turned down."
    ),
)


class Advice(Struct, frozen=True):
    """What one rule makes of one failure."""

    learner: Learner
    text: str
    evidence: tuple[str, ...]


def advice_for(failure: Failure) -> list[Advice]:
    code = failure.code or failure.category
    gate_name = quotable(item_text(failure, "gate"))
    found: list[Advice] = []
    for rule in ADVICE_RULES:
        if rule.code != code:
            continue
        texts = _evidence_texts(rule, failure)
        if rule.item_kinds and not texts:
            continue
        quotes: list[str] = []
        for text in texts:
            quotes += map(quotable, rule.excerpt(text))
        evidence = tuple(quote for quote in quotes if quote)
        found.append(Advice(rule.learner, rule.advice.format(name=gate_name), evidence))
    return found


def item_text(failure: Failure, kind: str) -> str:
    """The text of the failure's first item of this kind, or an empty string."""
    return next((item.text for item in failure.items if item.kind == kind), "")


def _evidence_texts(rule: AdviceRule, failure: Failure) -> list[str]:
    if rule.quotes_detail:
        return [failure.detail]
    return [item.text for item in failure.items if not rule.item_kinds or item.kind in rule.item_kinds]
