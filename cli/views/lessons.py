"""Shows the lessons from a run's failures, and the result of exporting them as a patch."""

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


def lessons_page(found: "Lessons") -> Page:
    if not found.lessons:
        yield Line(why_no_patch(found))
        return
    yield Line(
        f"{count(len(found.lessons), 'lesson')} from {count(found.failures, 'failure')} in run {found.run}"
    )
    for role, lessons in groupby(found.lessons, lambda lesson: lesson.role):
        yield Heading(role)
        for lesson in lessons:
            where = Span(f" · {count(lesson.count, 'time')} in {short_list(lesson.tasks)}", "faint")
            yield Line([Span(lesson.category, "warning"), where], 2)
            yield Line(lesson.advice, 4)
            for piece in lesson.evidence:
                yield Quote(piece, 4)
    yield BLANK
    if found.without_lesson:
        yield Line(f"No prompt could prevent {count(found.without_lesson, 'other failure')}.")
    yield step("Write them as a patch", "skill-candidates", "export", found.run, "--output", "lessons.patch")


def export_page(found: "Lessons", patch: "Patch", root: Path, output: Path) -> Page:
    if not patch.content:
        return [Line(f"{why_no_patch(found)} There is no patch.")]
    if Path.cwd() == root:
        command = ["git", "apply", str(output)]
    else:
        command = ["git", "-C", str(root), "apply", str(output.absolute())]
    return [
        Line(f"Wrote {output}, with {count(len(patch.added), 'lesson')} for {short_list(patch.files)}."),
        Shell(shlex.join(command), "Apply it, once you have read it"),
    ]


def why_no_patch(found: "Lessons") -> str:
    if found.lessons:
        return f"The roles' prompts already hold every lesson of run {found.run}."
    if found.failures:
        return (
            f"Run {found.run} has {count(found.failures, 'failure')}, but none that a prompt could prevent."
        )
    return f"Run {found.run} has no failures, so there are no lessons."
