"""What each kind of recorded failure teaches, and whom."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ..model.jobs import Category
from .lesson import quotable

Learner = Literal["author", "planner", "critic"]
"""Who did the work that failed, who planned it, or who judged it."""


class AdviceRule(Struct, frozen=True):
    category: Category
    learner: Learner
    advice: str
    """`{name}` stands for that group of `sign`."""
    sign: str
    """Finds this kind of failure in a detail. The group `seen` is the text to look for evidence in."""
    evidence: str = r"(?s)(.+)"
    """Finds each piece of evidence."""


_ITEM = r"(?m)^- (?!and \d+ more$)(.+(?:\n  .*)*)"
_LIST = r":\n(?P<seen>(?:[- ] .*\n?)+)"
_ALL = r"(?s)\A(?P<seen>.*)"
_TRESPASS = r"may not change" + _LIST
_RED_GATE = r"(?s)The gate (?P<name>[^\n]+) failed\.\n"
_GATE_FIRST = 'Run the gate "{name}" yourself before you answer, and mend the cause of each failure.'
_FINDINGS = r"(?m)^- (.+(?:\n  .*)*)|The verdict is `\w+`\. (.+)(?=\Z|\n(?!- ))"

ADVICE_RULES = (
    AdviceRule(
        "ownership",
        "author",
        "Change only the paths that your task owns. If it cannot be done within them, answer `blocked`.",
        _TRESPASS,
        r"(?m)^- (.+): (?:outside what|held by the task|changed by another|not granted)",
    ),
    AdviceRule(
        "ownership",
        "author",
        "List each file that you change in the handoff's `files`: an undeclared one is never granted.",
        _TRESPASS,
        r"(?m)^- (.+): not reserved for this task",
    ),
    AdviceRule(
        "ownership",
        "planner",
        "Put each file that a task must change in its `owns`. Order tasks that share one with `needs`.",
        _TRESPASS,
        r"(?m)^- (.+): (?:held by the task|changed by another|not reserved for this task)",
    ),
    AdviceRule(
        "ownership",
        "planner",
        "Do not let one task make a file where another makes a folder.",
        r"has changed these paths meanwhile" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "ownership",
        "author",
        "Leave submodules, nested repositories and paths outside a sparse checkout as they are.",
        r"\AThese paths are in a submodule.*" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "ownership",
        "critic",
        "Judge the code as it is: a pass on files that you have altered does not count.",
        r"the critic had altered" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "claim",
        "author",
        "Answer `done` only when you have changed a file. If none has to change, answer `unchanged`.",
        r"\AThe handoff says `done`, but no file changed",
    ),
    AdviceRule(
        "claim",
        "author",
        "Check `git status` before you answer, and name in `files` only what did change.",
        r"names files that did not change" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "claim",
        "author",
        "Put no deliverable where git ignores it.",
        r"\AGit ignores these new files.*" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "gate", "author", _GATE_FIRST, _RED_GATE + r".*?\nFailing tests:\n(?P<seen>(?:- [^\n]*\n?)+)", _ITEM
    ),
    AdviceRule(
        "gate",
        "author",
        _GATE_FIRST,
        _RED_GATE
        + r"(?!.*\n(?:Failing tests|Tests that ran at the base)).*?\n`{3,}\n[^\n]*(?P<seen>.*)\n`{3,}\Z",
        # Lines with a rule's code, a place in a file or an error, and the last one.
        r"(?m)^(?=[A-Z]+\d{3,} |\S+:\d+\S* |.*\b(?:[Ee]rror|[Ww]arning)\b|.*\Z)(.*\w.*)",
    ),
    AdviceRule(
        "gate",
        "author",
        "Do not delete, rename or skip an existing test. If one has to go, answer `blocked` and say why.",
        r"are now missing or skipped" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "gate",
        "author",
        "Leave protected files as they are, and change the code that they check.",
        r"\AThe change touches protected files" + _LIST,
        _ITEM,
    ),
    AdviceRule(
        "gate",
        "author",
        "Add a test that fails without your fix, and see it fail first.",
        r"\AThe gate .+ (?:wants a test that fails|ran the changed tests without).*(?P<seen>(?:\n- .*)*)",
        _ITEM,
    ),
    AdviceRule(
        "gate",
        "author",
        "Check your work against the gates' conditions before you answer.",
        r"(?s)\A(?P<seen>`.+?` is false)\.",
    ),
    AdviceRule(
        "critic",
        "author",
        "Before you answer, look in your own work for what critics have refused.",
        r"(?s)\A(?P<seen>(?:[^\n]*: )?The verdict is `fail`.*?)(?:\n\nThe plan was:|\Z)",
        _FINDINGS,
    ),
    AdviceRule(
        "critic",
        "planner",
        "Check your plan for what has made critics send one back.",
        r"(?s)(?P<seen>The verdict is `replan`.*?)(?:\n\nThe plan was:|\Z)",
        _FINDINGS,
    ),
    AdviceRule(
        "critic",
        "critic",
        "End with a verdict that fits the handoff's schema, and leave the files as they are.",
        r"\A(?P<name>.+?) gave no verdict that counts: (?P<seen>.*(?:\n- .*)*)",
    ),
    AdviceRule(
        "blocked",
        "planner",
        "Make sure that each task can be done, and answer its open questions in its brief.",
        _ALL,
        r"(?s)(?:\A|\nQuestion: )(.+?)(?=\nQuestion: |\Z)",
    ),
    AdviceRule(
        "blocked",
        "author",
        "Look first at what has blocked this work. If it still stands, say exactly what you need.",
        _ALL,
        r"(?s)(?:\A|\nQuestion: )(.+?)(?=\nQuestion: |\Z)",
    ),
    AdviceRule(
        "handoff",
        "author",
        "Check the worklist before you answer: its length, and each task's `id`, `needs` and `owns`.",
        r"(?s)\AThe plan (?:cannot be used:\n|(?=has no tasks))(?P<seen>.*)",
        r"(?m)^(?:- )?(.+)",
    ),
    AdviceRule(
        "handoff",
        "author",
        "End your answer with one complete JSON object that fits the handoff's schema.",
        r"\A(?!The plan )(?P<seen>The answer holds no complete JSON object|.*)",
    ),
    AdviceRule(
        "timeout",
        "author",
        "Work in small steps, and start no command that waits for input or never ends.",
        r"\A(?P<seen>.*)",
    ),
    AdviceRule(
        "timeout",
        "planner",
        "Keep each task small enough for one attempt.",
        r"\A(?P<seen>It ran out of time.*)",
    ),
    AdviceRule(
        "rejected",
        "author",
        "Before you answer, check your work against what people have turned down.",
        r"(?s)a person said no: (?P<seen>.*)",
    ),
)


class MatchedAdvice(Struct, frozen=True):
    learner: Learner
    name: str
    """Of the gate or the critic, where the failure names one."""
    advice: str
    evidence: tuple[str, ...]


def match_advice(category: Category, detail: str) -> Iterator[MatchedAdvice]:
    for rule in (it for it in ADVICE_RULES if it.category == category):
        if not (found := re.search(rule.sign, detail)):
            continue
        name, seen = (found.groupdict().get(group) or "" for group in ("name", "seen"))
        pieces = (quotable(piece[piece.lastindex or 0]) for piece in re.finditer(rule.evidence, seen))
        evidence = tuple(filter(None, pieces))
        # A list in which nothing fits is about some other teaching.
        if evidence or not seen:
            yield MatchedAdvice(rule.learner, name, rule.advice.format(name=quotable(name)), evidence)
