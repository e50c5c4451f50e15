"""Gives each failure's advice to the roles that can act on them, and merges the repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct

from ..engine import audit, calls, stage_order
from ..model.jobs import Category
from ..model.state import Run, Task
from .advice_rules import MatchedAdvice, match_advice
from .lesson import MOST_QUOTES, Lesson

FINAL_CHECKS = "final checks"
_FINAL_CATEGORIES: dict[str, Category] = {"critic": "critic", "approval": "rejected"}
_MEND_AT_THE_END = "Plan for the checks on the final tree: give each thing that they demand to a task."


class Lessons(Struct, frozen=True, kw_only=True):
    run: str
    failures: int
    without_lesson: int
    """Failures that no prompt can prevent, such as a crash or a command stage's."""
    lessons: tuple[Lesson, ...]
    """By role, and the most frequent first."""


class _Setback(Struct, frozen=True):
    task: str
    category: Category
    taught: list[tuple[str, MatchedAdvice]]
    """Each with the role that learns it."""


def lessons_of(run: Run) -> Lessons:
    setbacks = [*_of_tasks(run), *_of_final_checks(run)]
    merged: dict[tuple[str, Category, str], list[tuple[str, MatchedAdvice]]] = defaultdict(list)
    for cycle_failure in setbacks:
        for role, taught in cycle_failure.taught:
            merged[role, cycle_failure.category, taught.advice].append((cycle_failure.task, taught))
    lessons = (_lesson(*key, sources) for key, sources in merged.items())
    return Lessons(
        run=run.id,
        failures=len(setbacks),
        without_lesson=sum(not cycle_failure.taught for cycle_failure in setbacks),
        lessons=tuple(sorted(lessons, key=lambda it: (it.role, -it.count))),
    )


def _lesson(role: str, category: Category, advice: str, sources: list[tuple[str, MatchedAdvice]]) -> Lesson:
    seen = Counter(piece for _, taught in sources for piece in taught.evidence)
    return Lesson(
        role=role,
        category=category,
        advice=advice,
        evidence=tuple(piece for piece, _ in seen.most_common(MOST_QUOTES)),
        count=len(sources),
        tasks=tuple(dict.fromkeys(task for task, _ in sources)),
    )


def _of_tasks(run: Run) -> Iterator[_Setback]:
    @cache
    def before(stage: str, cycle: int) -> list[Task]:
        earlier = {it.id for it in stage_order.ancestors(run.plan, run.plan.stages[stage])}
        return [it for it in run.all_tasks() if it.stage.id in earlier and it.cycle <= cycle]

    for task in run.all_tasks():
        for failure in task.failures:
            earlier = before(task.stage.id, task.cycle)
            taught = [
                (role, it)
                for it in match_advice(failure.category, failure.detail)
                for role in _learners(run, task, failure.category, it, earlier)
            ]
            yield _Setback(task.id, failure.category, taught)


def _learners(
    run: Run, task: Task, category: Category, taught: MatchedAdvice, earlier: list[Task]
) -> list[str]:
    if taught.learner == "critic":
        return [role for role in [taught.name or task.role] if role and role in run.plan.roles]
    planner = _planner(run, earlier)
    if category == "critic" and calls.gives_verdict(run, task):
        # The critic did its job: what it found is for those whose work it judged.
        authors = _writers(earlier, taught.evidence) or planner or _roles(earlier[-1:])
        return (planner or authors) if taught.learner == "planner" else authors
    if taught.learner == "author":
        return _roles([task])
    if category == "critic":
        return planner or _roles([task])
    return planner if task.is_item else []


def _of_final_checks(run: Run) -> Iterator[_Setback]:
    tasks = list(run.all_tasks())
    planner = _planner(run, tasks)
    for gate in (it for it in run.final_gates if it.passed is False):
        category = _FINAL_CATEGORIES.get(gate.kind, "gate")
        found = list(match_advice(category, gate.detail))
        taught = [(it.name, it) for it in found if it.learner == "critic" and it.name in run.plan.roles]
        for it in (it for it in found if it.learner != "critic"):
            planned = MatchedAdvice("planner", "", _MEND_AT_THE_END, it.evidence)
            taught += [(role, planned) for role in planner]
            taught += [(role, it) for role in _writers(tasks, it.evidence) if it.learner == "author"]
        yield _Setback(FINAL_CHECKS, category, taught)


def _planner(run: Run, tasks: list[Task]) -> list[str]:
    """The role that made the latest plan among these tasks, unless the user gave that plan."""
    plans = [task for task in tasks if task.state == "done" and audit.is_plan(run, task)][-1:]
    return _roles(it for it in plans if not (run.settings.worklist and it.cycle == it.attempts == 1))


def _writers(tasks: list[Task], evidence: tuple[str, ...]) -> list[str]:
    """Those who changed a file that the evidence names, or else all who changed one."""
    writers = [task for task in tasks if task.commit]
    named = (task for task in writers if any(path in piece for path in task.files for piece in evidence))
    return _roles(named) or _roles(writers)


def _roles(tasks: Iterable[Task]) -> list[str]:
    return list(dict.fromkeys(task.role for task in tasks if task.role))
