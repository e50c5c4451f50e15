"""Shows a question that waits for a person: a plan or a handoff to approve."""

from typing import cast

from msgspec import json

from ...compiler.plan import Json
from ...runtime.model.events import Question
from .formatting import mark, short_list
from .page import BLANK, Heading, Line, Page, Quote, Span, Table, Text, facts


def question_page(question: Question, *, with_briefs: bool = False) -> Page:
    yield Heading([mark("waiting"), " ", question.text, Span(f" · {question.id}", "faint")])
    handoff = question.handoff or {}
    if summary := handoff.get("summary"):
        yield Quote(summary)
    if question.plan:
        yield from plan_page(handoff.get("tasks", []), with_briefs=with_briefs)
    else:
        yield handoff_fields(handoff)
    if question.retires:
        yield Line(Span(f"It may remove these tests: {short_list(question.retires, None)}", "warning"), 2)


def plan_page(tasks: list[Json], *, with_briefs: bool = False) -> Page:
    yield BLANK
    yield Table([_plan_row(task) for task in tasks], ["task", "title", "role", "owns", "after", "retires"])
    if with_briefs:
        for task in tasks:
            yield Heading(task["id"])
            yield Quote(task.get("brief", ""))


def handoff_fields(handoff: Json, indent: int = 2) -> Table:
    rows: list[tuple[str, Text]] = []
    for name, value in handoff.items():
        if name not in ("status", "summary"):
            rows += [(name, text) for text in texts_of(value)]
    return facts(*rows, indent=indent)


def texts_of(value: object) -> list[str]:
    """Returns a handoff's field as lines of text, one for each element of a list."""
    match value:
        case None:
            return []
        case str():
            return [value]
        case list():
            texts: list[str] = []
            for element in cast(list[object], value):
                texts += texts_of(element)
            return texts
        case _:
            return [json.format(json.encode(value), indent=0).decode()]


def _plan_row(task: Json) -> list[Span]:
    return [
        Span(task["id"], "strong"),
        Span(task.get("title", "")),
        Span(task.get("role") or ""),
        Span(", ".join(task.get("owns") or ())),
        Span(", ".join(task.get("needs") or ())),
        Span(", ".join(task.get("retires") or ()), "warning"),
    ]
