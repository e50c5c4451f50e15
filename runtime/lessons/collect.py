"""Gives each failure's advice to the roles that can act on it, and merges the repeats into lessons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct

from ..model import stage_order
from ..model.jobs import Category, Failure
from ..model.state import Run, Task
from .advice_rules import Advice, advice_for, item_text
from .lesson import MOST_QUOTES, Lesson

FINAL_CHECKS = "final checks"
"""Stands in for a task's id where a final gate failed."""
_GATE_CATEGORIES: dict[str, Category] = {"critic": "critic", "approval": "rejected"}
_PLAN_FOR_FINAL_CHECKS = "Plan for the checks on the final tree: give each thing that they demand to a task."


class Lessons(Struct, frozen=True, kw_only=True):
    run: str
    failures: int
    without_lesson: int
    """How many failures no prompt can prevent, such as a crash or the failure of a command stage."""
    lessons: tuple[Lesson, ...]
    """Sorted by role, with the most frequent first."""


class _AdvisedFailure(Struct, frozen=True):
    task: str
    category: Category
    advice: list[tuple[str, Advice]]
    """Each piece of advice, with the role that should learn it."""


def lessons_of(run: Run) -> Lessons:
    failures = [*_task_failures(run), *_final_gate_failures(run)]
    repeats: dict[tuple[str, Category, str], list[tuple[str, Advice]]] = defaultdict(list)
    for failure in failures:
        for role, advice in failure.advice:
            repeats[role, failure.category, advice.text].append((failure.task, advice))
    lessons: list[Lesson] = []
    for (role, category, text), sources in repeats.items():
        lessons.append(_merge_repeats(role, category, text, sources))
    lessons.sort(key=lambda lesson: (lesson.role, -lesson.count))
    return Lessons(
        run=run.id,
        failures=len(failures),
        without_lesson=sum(not failure.advice for failure in failures),
        lessons=tuple(lessons),
    )


def _merge_repeats(role: str, category: Category, text: str, sources: list[tuple[str, Advice]]) -> Lesson:
    quotes: Counter[str] = Counter()
    for _, advice in sources:
        quotes.update(advice.evidence)
    return Lesson(
        role=role,
        category=category,
        advice=text,
        evidence=tuple(quote for quote, _ in quotes.most_common(MOST_QUOTES)),
        count=len(sources),
        tasks=tuple(dict.fromkeys(task for task, _ in sources)),
    )


def _task_failures(run: Run) -> Iterator[_AdvisedFailure]:
    @cache
    def upstream_tasks(stage_id: str, cycle: int) -> list[Task]:
        ancestors = {stage.id for stage in stage_order.ancestors(run.plan, run.plan.stages[stage_id])}
        return [task for task in run.all_tasks() if task.stage.id in ancestors and task.cycle <= cycle]

    for task in run.all_tasks():
        for failure in task.failures:
            upstream = upstream_tasks(task.stage.id, task.cycle)
            advised: list[tuple[str, Advice]] = []
            for advice in advice_for(failure):
                for role in _learners(run, task, failure, advice, upstream):
                    advised.append((role, advice))
            yield _AdvisedFailure(task.id, failure.category, advised)


def _learners(run: Run, task: Task, failure: Failure, advice: Advice, upstream: list[Task]) -> list[str]:
    """The roles that should learn from a task's failure."""
    if advice.learner == "critic":
        return _known_role(run, item_text(failure, "critic") or task.role)
    planner = _planner_role(run, upstream)
    if failure.category == "critic" and run.gives_verdict(task):
        # The failed task is a review that did its job. Its findings are for those whose work it judged.
        if advice.learner == "planner" and planner:
            return planner
        return _writer_roles(upstream, advice.evidence) or planner or _roles(upstream[-1:])
    if advice.learner == "author":
        return _roles([task])
    if failure.category == "critic":
        return planner or _roles([task])
    return planner if task.is_item else []


def _final_gate_failures(run: Run) -> Iterator[_AdvisedFailure]:
    tasks = list(run.all_tasks())
    planner = _planner_role(run, tasks)
    for gate in run.final_gates:
        if gate.passed is not False:
            continue
        failure = Failure(_GATE_CATEGORIES.get(gate.kind, "gate"), gate.detail, gate.code, gate.items)
        advised: list[tuple[str, Advice]] = []
        for advice in advice_for(failure):
            if advice.learner == "critic":
                advised += [(role, advice) for role in _known_role(run, item_text(failure, "critic"))]
                continue
            for_planner = Advice("planner", _PLAN_FOR_FINAL_CHECKS, advice.evidence)
            advised += [(role, for_planner) for role in planner]
            if advice.learner == "author":
                advised += [(role, advice) for role in _writer_roles(tasks, advice.evidence)]
        yield _AdvisedFailure(FINAL_CHECKS, failure.category, advised)


def _planner_role(run: Run, tasks: list[Task]) -> list[str]:
    """The role that made the latest plan among these tasks. There is none if the user gave that plan."""
    plans = [task for task in tasks if task.state == "done" and run.makes_plan(task)]
    if not plans:
        return []
    latest = plans[-1]
    was_given = run.settings.worklist and latest.cycle == 1 and latest.attempts == 1
    return [] if was_given else _roles([latest])


def _writer_roles(tasks: list[Task], evidence: tuple[str, ...]) -> list[str]:
    """The roles that changed a file which the evidence names, or else all roles that changed a file."""
    writers = [task for task in tasks if task.commit]
    quoted = "\n".join(evidence)
    named: list[Task] = []
    for task in writers:
        if any(path in quoted for path in task.files):
            named.append(task)
    return _roles(named) or _roles(writers)


def _known_role(run: Run, name: str | None) -> list[str]:
    return [name] if name and name in run.plan.roles else []


def _roles(tasks: Iterable[Task]) -> list[str]:
    return list(dict.fromkeys(task.role for task in tasks if task.role))
