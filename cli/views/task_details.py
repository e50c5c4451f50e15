"""The tasks in a full report. Each gets a section, except that a big run only counts the uneventful ones."""

from collections import Counter
from collections.abc import Sequence

from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary, TaskSummary
from .evidence import gates_page, retired_tests
from .formatting import count, duration, excerpt, mark, short_list
from .page import Heading, Line, Page, Quote, Span, facts, joined, section
from .questions import handoff_fields

_MAX_SECTIONS = 20
_MAX_FILES = 50


def task_sections(run: Run, summary: Summary, current: Sequence[TaskSummary]) -> Page:
    latest = {task.id: task for task in current}
    tasks = [(_shown_state(task, is_current=latest.get(task.id) is task), task) for task in summary.tasks]
    # Stuck tasks come first, and those that a later cycle has replaced come last.
    rank = {"stuck": -1, "superseded": 1}
    tasks.sort(key=lambda pair: rank.get(pair[0], 0))
    is_big = len(tasks) > _MAX_SECTIONS
    sections = 0
    others = Counter[str]()
    for state, task in tasks:
        if not is_big or state == "stuck" or (_is_noteworthy(task) and sections < _MAX_SECTIONS):
            sections += 1
            yield from _task_section(task, state, with_cycle=summary.cycles > 1)
        else:
            others[_outcome(task, state)] += 1
    if others:
        yield Heading(count(others.total(), "other task" if sections else "task"))
        tally = ", ".join(f"{number:,} {outcome}" for outcome, number in others.most_common())
        command = Span(f"orchestrate report {run.id} --json", "code")
        yield Line([f"{tally}. ", command, " has the evidence of each."], 2)
        yield from section("Changed files", _file_list(sorted(run.changes.files)))


def size_of(task: TaskSummary) -> str:
    return f"{count(len(task.files), 'file')}, +{task.added:,} -{task.removed:,}" if task.files else ""


def _shown_state(task: TaskSummary, *, is_current: bool) -> str:
    return task.state if is_current or task.state == "done" else "superseded"


def _is_noteworthy(task: TaskSummary) -> bool:
    return bool(task.failures or task.granted or any(gate.retired for gate in task.gates))


def _outcome(task: TaskSummary, state: str) -> str:
    if state != "done":
        return state.replace("_", " ")
    return "done after a failed attempt" if task.failures else "done at the first attempt"


def _file_list(paths: Sequence[str]) -> Page:
    lines = list(paths[:_MAX_FILES])
    if len(paths) > _MAX_FILES:
        lines.append(f"… and {len(paths) - _MAX_FILES:,} more")
    if lines:
        yield Quote("\n".join(lines), fold=count(len(paths), "file"))


def _task_section(task: TaskSummary, state: str, *, with_cycle: bool) -> Page:
    details = [state.replace("_", " ")]
    if task.role:
        details.append(task.role)
    if with_cycle:
        details.append(f"cycle {task.cycle}")
    if task.started_at and task.ended_at:
        details.append(duration(task.ended_at - task.started_at))
    faint_details = [Span(detail, "faint") for detail in details]
    yield Heading([mark(state), " ", joined([task.id, *faint_details])])
    change = joined([size_of(task), short_list(task.files, _MAX_FILES)])
    yield facts(
        ("Title", task.title),
        ("Changed" if state == "done" else "Not landed", change),
        ("Granted", short_list(task.granted, None)),
        ("Retired", short_list(retired_tests(task.gates), 50)),
        ("Artifacts", short_list(task.artifacts, _MAX_FILES)),
    )
    yield from gates_page(task.gates, lines=20, landed=state == "done")
    for failure in task.failures:
        is_why_stuck = state == "stuck" and failure is task.failures[-1]
        yield Line(Span(f"Attempt {failure.attempt} failed: {failure.category}", "bad"), 2)
        yield Quote(excerpt(failure.detail, 40), fold="" if is_why_stuck else "Why")
    # A blocked task's last failure already quotes its handoff.
    is_blocked = task.state == "stuck" and task.failures and task.failures[-1].category == "blocked"
    if task.handoff and not is_blocked:
        yield from _handoff_section(task)


def _handoff_section(task: TaskSummary) -> Page:
    handoff = task.handoff or {}
    yield Line(Span("In its own words:", "faint"), 2)
    yield Quote(excerpt(handoff.get("summary", ""), 40))
    shown_elsewhere = ("files", "tasks", "stdout", "lines")
    yield handoff_fields({name: value for name, value in handoff.items() if name not in shown_elsewhere})
