"""The lessons of a run's failures, and what became of them as a patch."""

import shlex
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from .formatting import count, short_list
from .messages import step
from .page import BLANK, Heading, Line, Page, Quote, Shell, Span

if TYPE_CHECKING:
    from ...runtime.lessons.collect import Lessons
    from ...runtime.lessons.patch import Patch


def lessons_page(drawn: "Lessons") -> Page:
    if not drawn.lessons:
        yield Line(why_no_patch(drawn))
        return
    yield Line(
        f"{count(len(drawn.lessons), 'lesson')} from {count(drawn.failures, 'failure')} in run {drawn.run}"
    )
    for role, lessons in groupby(drawn.lessons, lambda it: it.role):
        yield Heading(role)
        for lesson in lessons:
            where = Span(f" · {count(lesson.count, 'time')} in {short_list(lesson.tasks)}", "faint")
            yield Line([Span(lesson.category, "warning"), where], 2)
            yield Line(lesson.advice, 4)
            yield from (Quote(piece, 4) for piece in lesson.evidence)
    yield BLANK
    if drawn.without_lesson:
        yield Line(f"No prompt could prevent {count(drawn.without_lesson, 'other failure')}.")
    yield step("Write them as a patch", "skill-candidates", "export", drawn.run, "--output", "lessons.patch")


def export_page(drawn: "Lessons", patch: "Patch", root: Path, output: Path) -> Page:
    if not patch.content:
        return [Line(f"{why_no_patch(drawn)} There is no patch.")]
    apply = (
        ["apply", str(output)] if Path.cwd() == root else ["-C", str(root), "apply", str(output.absolute())]
    )
    return [
        Line(f"Wrote {output}, with {count(len(patch.added), 'lesson')} for {short_list(patch.files)}."),
        Shell(shlex.join(["git", *apply]), "Apply it, once you have read it"),
    ]


def why_no_patch(drawn: "Lessons") -> str:
    if drawn.lessons:
        return f"The roles' prompts already hold every lesson of run {drawn.run}."
    if drawn.failures:
        return (
            f"Run {drawn.run} has {count(drawn.failures, 'failure')}, but none that a prompt could prevent."
        )
    return f"Run {drawn.run} has no failures, so there are no lessons."
