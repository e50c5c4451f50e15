"""The tasks of a full report: a section each, or in a big run, for those that need a look."""

from collections import Counter
from collections.abc import Sequence

from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary, TaskSummary
from .evidence import gates_page
from .formatting import count, duration, excerpt, mark, short_list
from .page import Heading, Line, Page, Quote, Span, facts, joined, section
from .questions import handoff_fields

_MOST_SECTIONS = 20
_MOST_FILES = 50


def task_sections(run: Run, summary: Summary, current: Sequence[TaskSummary]) -> Page:
    latest = {task.id: task for task in current}
    # What is stuck now comes first, and what a later cycle has made up for comes last.
    tasks = sorted(
        ((_standing(task, is_current=latest.get(task.id) is task), task) for task in summary.tasks),
        key=lambda it: (it[0] != "stuck", it[0] == "superseded"),
    )
    is_big, sections, others = len(tasks) > _MOST_SECTIONS, 0, Counter[str]()
    for standing, task in tasks:
        if not is_big or standing == "stuck" or (_needs_a_look(task) and sections < _MOST_SECTIONS):
            sections += 1
            yield from _task(task, standing, with_cycle=summary.cycles > 1)
        else:
            others[_outcome(task, standing)] += 1
    if others:
        yield Heading(count(others.total(), "other task" if sections else "task"))
        tally = ", ".join(f"{number:,} {outcome}" for outcome, number in others.most_common())
        everything = Span(f"orchestrate report {run.id} --json", "code")
        yield Line([f"{tally}. ", everything, " has the evidence of each."], 2)
        yield from section("Changed files", _files(sorted(run.changes.files)))


def size_of(task: TaskSummary) -> str:
    return f"{count(len(task.files), 'file')}, +{task.added:,} -{task.removed:,}" if task.files else ""


def _standing(task: TaskSummary, *, is_current: bool) -> str:
    return task.state if is_current or task.state == "done" else "superseded"


def _needs_a_look(task: TaskSummary) -> bool:
    return bool(task.failures or task.granted or any(gate.retired for gate in task.gates))


def _outcome(task: TaskSummary, standing: str) -> str:
    if standing != "done":
        return standing.replace("_", " ")
    return "done after a failed attempt" if task.failures else "done at the first attempt"


def _files(paths: Sequence[str]) -> Page:
    if paths:
        rest = [f"… and {len(paths) - _MOST_FILES:,} more"] if paths[_MOST_FILES:] else []
        yield Quote("\n".join([*paths[:_MOST_FILES], *rest]), fold=count(len(paths), "file"))


def _task(task: TaskSummary, standing: str, *, with_cycle: bool) -> Page:
    took = duration(task.ended_at - task.started_at) if task.started_at and task.ended_at else ""
    cycle = f"cycle {task.cycle}" if with_cycle else ""
    about = (standing.replace("_", " "), task.role, cycle, took)
    yield Heading([mark(standing), " ", joined([task.id, *(Span(it, "faint") for it in about if it)])])
    yield facts(
        ("Title", task.title),
        (
            "Changed" if standing == "done" else "Not landed",
            joined([size_of(task), short_list(task.files, 50)]),
        ),
        ("Granted", short_list(task.granted, None)),
        ("Retired", short_list([test for gate in task.gates for test in gate.retired], 50)),
        ("Artifacts", short_list(task.artifacts, 50)),
    )
    yield from gates_page(task.gates, lines=20, landed=standing == "done")
    for failure in task.failures:
        is_why_stuck = standing == "stuck" and failure is task.failures[-1]
        yield Line(Span(f"Attempt {failure.attempt} failed: {failure.category}", "bad"), 2)
        yield Quote(excerpt(failure.detail, 40), fold="" if is_why_stuck else "Why")
    # The failure of a blocked task is its own account.
    is_blocked = task.state == "stuck" and any(it.category == "blocked" for it in task.failures[-1:])
    if task.handoff and not is_blocked:
        yield from _account(task)


def _account(task: TaskSummary) -> Page:
    handoff = task.handoff or {}
    yield Line(Span("In its own words:", "faint"), 2)
    yield Quote(excerpt(handoff.get("summary", ""), 40))
    shown_elsewhere = ("files", "tasks", "stdout", "lines")
    yield handoff_fields({name: value for name, value in handoff.items() if name not in shown_elsewhere})
