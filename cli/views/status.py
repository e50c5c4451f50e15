"""A run at a glance, from one line up to every task."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from ...runtime.state import JobRun, Run
from ...runtime.summary import Summary, TaskSummary
from .dossiers import size_of
from .evidence import final_gates, red_at_base
from .page import BLANK, Line, Page, Span, Table, Text, facts, joined, plain, section
from .questions import question_page
from .report import current_tasks, why_it_stopped
from .steps import steps_page
from .words import base_of, cost, count, duration, first_line, mark, marked, spending

Preset = Literal["minimal", "compact", "focused", "full"]
_URGENCY = ("in_progress", "stuck", "proposed", "pending", "done", "cancelled", "skipped")
_MOST_ROWS = 12


class Glance(Struct, frozen=True):
    run: Run
    summary: Summary
    now: float
    latest_line: Callable[[int], str]
    """The end of a job's log."""

    @property
    def tasks(self) -> list[TaskSummary]:
        return current_tasks(self.run, self.summary)

    @property
    def is_live(self) -> bool:
        return self.run.status == "running"

    @property
    def elapsed(self) -> float:
        return self.run.elapsed + (max(self.now - self.run.updated_at, 0) if self.is_live else 0)

    @property
    def stopping(self) -> str:
        """How a live run is about to stop, if it is."""
        run = self.run
        how = "cancelling" if run.cancel_asked else "pausing" if run.pause_asked or run.halt else ""
        return how if self.is_live else ""


def status_fields(glance: Glance) -> dict[str, object]:
    """The summary. That of a live run also says what each unfinished task is doing, or why it waits."""
    if not glance.is_live:
        return asdict(glance.summary)
    jobs = {job.started.task: job for job in glance.run.running.values()}
    now = {task.id: plain(_now(glance, task, jobs.get(task.id))) for task in _unfinished(glance.tasks)}
    return {**asdict(glance.summary), "elapsed": glance.elapsed, "now": now}


def status_page(glance: Glance, preset: Preset) -> Page:
    yield Line(_headline(glance))
    if preset == "minimal":
        return
    summary, most = glance.summary, None if preset == "full" else _MOST_ROWS
    yield from [Line(first_line(why_it_stopped(summary)))] if summary.reason else []
    yield from (Line(Span(reason.detail, "warning")) for reason in summary.unverified)
    yield from _stall(glance)
    yield from red_at_base(summary.red_at_base)
    yield from section(
        [summary.blueprint, Span(f" · {summary.run}", "faint")], [_particulars(glance, preset)]
    )
    yield from section("Stages", _stages(glance.tasks, most))
    if preset == "compact":
        yield from section("Waiting for you", (Line(it.question, 2) for it in summary.waiting_for))
        return
    tasks = summary.tasks if preset == "full" else _unfinished(glance.tasks)
    yield from section("Tasks" if preset == "full" else "Unfinished tasks", _tasks(glance, tasks, most))
    if preset == "full":
        yield from final_gates(glance.run, summary, lines=_MOST_ROWS)
    for inquiry in glance.run.waiting_for.values():
        yield from question_page(inquiry.question)
    yield from steps_page(glance.run)


def live_page(glance: Glance, rows: int) -> Page:
    """What stays at the foot of the terminal during a run."""
    summary = glance.summary
    yield BLANK
    yield Line(_headline(glance))
    yield from _stall(glance)
    if summary.red_at_base:
        red = (
            it.gate + (f" ({count(len(it.tests), 'test')})" if it.tests else "") for it in summary.red_at_base
        )
        yield Line(Span(f"Red at the base: {', '.join(red)}", "warning"), 2)
    yield from _tasks(glance, _unfinished(glance.tasks), min(rows, _MOST_ROWS))


def _stall(glance: Glance) -> Page:
    return (
        [Line(Span(first_line(glance.run.stall), "warning"))] if glance.is_live and glance.run.stall else []
    )


def _headline(glance: Glance) -> Text:
    run, tasks = glance.run, glance.tasks
    states = Counter(task.state for task in tasks)
    return joined(
        [
            marked(run.status, _passed(run) if run.status == "passed" else glance.stopping),
            f"{states['done']:,} of {count(len(tasks) - states['skipped'], 'task')} done",
            Span(f"{states['stuck']:,} stuck", "bad") if states["stuck"] else "",
            Span(f"{count(len(run.waiting_for), 'question')} for you", "warning") if run.waiting_for else "",
            f"cycle {run.cycle}" if run.cycle > 1 else "",
            duration(glance.elapsed),
            count(tokens, "token") if (tokens := run.input_tokens + run.output_tokens) else "",
            cost(run.usage) if run.usage.cost_usd is not None else "",
        ]
    )


def _passed(run: Run) -> str:
    return "passed and verified" if run.verified else "passed, but not verified"


def _particulars(glance: Glance, preset: Preset) -> Table:
    summary, settings = glance.summary, glance.run.settings
    workers = "auto workers" if settings.workers == "auto" else count(settings.workers, "worker")
    details = (
        ("Base", base_of(glance.run.base.survey)),
        ("Autonomy", settings.autonomy),
        ("Started", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(summary.started_at))),
    )
    return facts(
        ("Task", first_line(summary.task)),
        ("Team", joined([summary.team, summary.provider or "", workers])),
        ("Cycle", f"{summary.cycles} of at most {settings.limits.max_cycles}"),
        ("Usage", spending(summary.agent_calls, summary.usage)),
        ("Branch", Span(summary.branch, "code") if summary.branch else ""),
        *(details if preset == "full" else ()),
    )


def _stages(tasks: Iterable[TaskSummary], most: int | None) -> Page:
    stages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks:
        stages[task.stage][task.state] += 1
    shown = list(stages.items())[:most]
    yield Table([[id, _tally(states)] for id, states in shown])
    yield from _more(len(stages) - len(shown), "stage")


def _tally(states: Counter[str]) -> Text:
    if states.total() == 1:
        return marked(next(iter(states)))
    return joined(
        (marked(it, f"{states[it]:,} {it.replace('_', ' ')}") for it in _URGENCY if states[it]), "  "
    )


def _unfinished(tasks: Iterable[TaskSummary]) -> list[TaskSummary]:
    unfinished = (task for task in tasks if task.state not in ("done", "skipped"))
    return sorted(unfinished, key=lambda task: _URGENCY.index(task.state))


def _tasks(glance: Glance, tasks: Sequence[TaskSummary], most: int | None) -> Page:
    running = glance.run.running.values() if glance.is_live else ()
    jobs = {job.started.task: job for job in running}
    shared = [job for job in running if job.started.kind == "check" and not job.started.task]
    rows = [_check_row(glance, job) for job in shared]
    rows += (_task_row(glance, task, jobs.get(task.id)) for task in tasks[:most])
    yield Table(rows, clip=most is not None, spare=(1, 2))
    yield from _more(len(tasks) - len(tasks[:most]), "task")


def _check_row(glance: Glance, job: JobRun) -> list[Text]:
    name = [mark("running"), " ", job.started.label]
    return [name, Span("gate", "faint"), duration(glance.now - job.started_at), _doing(glance, job)]


def _task_row(glance: Glance, task: TaskSummary, job: JobRun | None) -> list[Text]:
    end = task.ended_at or (glance.now if glance.is_live else glance.run.updated_at)
    notes = [
        f"try {task.attempts}" * (task.attempts > 1),
        f"cycle {task.cycle}" * (task.cycle < glance.run.cycle),
    ]
    return [
        [mark(task.state), " ", task.id],
        Span(task.role or "command", "faint"),
        duration(end - task.started_at) if task.started_at else "",
        joined([*notes, _now(glance, task, job)]),
    ]


def _now(glance: Glance, task: TaskSummary, job: JobRun | None) -> Text:
    return _doing(glance, job) if job and task.state == "in_progress" else _standing(glance, task)


def _doing(glance: Glance, job: JobRun) -> Text:
    started = job.started
    task = glance.run.tasks.get(started.task or "")
    other = task and (started.kind == "check" or started.role != task.role)
    line = glance.latest_line(started.job) or ("running" if started.kind == "check" else "working")
    if glance.run.settings.runtime and not job.worker and started.kind in ("agent", "command", "check"):
        line = "sent to the workers"
    where = f"on {job.worker} · " if job.worker else ""
    return [where, f"{started.role or started.label}: " if other else "", Span(line, "faint")]


def _standing(glance: Glance, task: TaskSummary) -> Text:
    run = glance.run
    match task.state:
        case "pending":
            from ...runtime.engine.waits import reason

            return Span(reason(run, task.id) or "pending", "faint")
        case "stuck" if task.failures:
            return Span(f"stuck: {task.failures[-1].category}: {first_line(task.failures[-1].detail)}", "bad")
        case "in_progress" if any(it.task == task.id for it in glance.summary.waiting_for):
            return Span("waits for you", "warning")
        case "in_progress":
            return "being checked" if glance.is_live else "goes on when the run is resumed"
        case "done":
            return size_of(task) or Span(first_line((task.handoff or {}).get("summary", "")), "faint")
        case _:
            return joined([task.state, task.title])


def _more(number: int, noun: str) -> Page:
    return [Line(Span(f"and {count(number, f'more {noun}')}", "faint"), 2)] if number else []
