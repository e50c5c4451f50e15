"""What a person is asked to decide."""

from typing import cast

from msgspec import json

from ...compiler.plan import Json
from ...runtime.model.events import Question
from .formatting import mark, short_list
from .page import BLANK, Heading, Line, Page, Quote, Span, Table, facts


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
    yield Table([_planned(task) for task in tasks], ["task", "title", "role", "owns", "after", "retires"])
    for task in tasks if with_briefs else []:
        yield Heading(task["id"])
        yield Quote(task.get("brief", ""))


def handoff_fields(handoff: Json, indent: int = 2) -> Table:
    rows = (
        (name, text)
        for name, value in handoff.items()
        if name not in ("status", "summary")
        for text in texts_of(value)
    )
    return facts(*rows, indent=indent)


def texts_of(value: object) -> list[str]:
    """A handoff's field, a line for each of its elements."""
    match value:
        case None:
            return []
        case str():
            return [value]
        case list():
            return [text for element in cast(list[object], value) for text in texts_of(element)]
        case _:
            return [json.format(json.encode(value), indent=0).decode()]


def _planned(task: Json) -> list[Span]:
    owns, needs, retires = (", ".join(task.get(key) or ()) for key in ("owns", "needs", "retires"))
    title, role = task.get("title", ""), task.get("role") or ""
    return [Span(task["id"], "strong"), *map(Span, (title, role, owns, needs)), Span(retires, "warning")]
