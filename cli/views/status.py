"""A run at a glance, from one line up to every task."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from ...runtime.model.state import JobRun, Run
from ...runtime.queries.summary import Summary, TaskSummary
from .evidence import final_gates, red_at_base
from .formatting import base_of, cost, count, duration, first_line, mark, marked, spending
from .next_steps import steps_page
from .page import BLANK, Line, Page, Span, Table, Text, facts, joined, plain, section
from .questions import question_page
from .report import current_tasks, why_it_stopped
from .task_details import size_of

Preset = Literal["minimal", "compact", "focused", "full"]
_URGENCY = ("in_progress", "stuck", "proposed", "pending", "done", "cancelled", "skipped")
_MOST_ROWS = 12


class StatusSnapshot(Struct, frozen=True):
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


def status_fields(snapshot: StatusSnapshot) -> dict[str, object]:
    """The summary. That of a live run also says what each unfinished task is doing, or why it waits."""
    if not snapshot.is_live:
        return asdict(snapshot.summary)
    jobs = {job.started.task: job for job in snapshot.run.running.values()}
    now = {task.id: plain(_now(snapshot, task, jobs.get(task.id))) for task in _unfinished(snapshot.tasks)}
    return {**asdict(snapshot.summary), "elapsed": snapshot.elapsed, "now": now}


def status_page(snapshot: StatusSnapshot, preset: Preset) -> Page:
    yield Line(_headline(snapshot))
    if preset == "minimal":
        return
    summary, most = snapshot.summary, None if preset == "full" else _MOST_ROWS
    yield from [Line(first_line(why_it_stopped(summary)))] if summary.reason else []
    yield from (Line(Span(reason.detail, "warning")) for reason in summary.unverified)
    yield from _stall(snapshot)
    yield from red_at_base(summary.red_at_base)
    yield from section(
        [summary.blueprint, Span(f" · {summary.run}", "faint")], [_particulars(snapshot, preset)]
    )
    yield from section("Stages", _stages(snapshot.tasks, most))
    if preset == "compact":
        yield from section("Waiting for you", (Line(it.question, 2) for it in summary.waiting_for))
        return
    tasks = summary.tasks if preset == "full" else _unfinished(snapshot.tasks)
    yield from section("Tasks" if preset == "full" else "Unfinished tasks", _tasks(snapshot, tasks, most))
    if preset == "full":
        yield from final_gates(snapshot.run, summary, lines=_MOST_ROWS)
    for asked in snapshot.run.waiting_for.values():
        yield from question_page(asked.question)
    yield from steps_page(snapshot.run)


def live_page(snapshot: StatusSnapshot, rows: int) -> Page:
    """What stays at the foot of the terminal during a run."""
    summary = snapshot.summary
    yield BLANK
    yield Line(_headline(snapshot))
    yield from _stall(snapshot)
    if summary.red_at_base:
        red = (
            it.gate + (f" ({count(len(it.tests), 'test')})" if it.tests else "") for it in summary.red_at_base
        )
        yield Line(Span(f"Red at the base: {', '.join(red)}", "warning"), 2)
    yield from _tasks(snapshot, _unfinished(snapshot.tasks), min(rows, _MOST_ROWS))


def _stall(snapshot: StatusSnapshot) -> Page:
    return (
        [Line(Span(first_line(snapshot.run.stall), "warning"))]
        if snapshot.is_live and snapshot.run.stall
        else []
    )


def _headline(snapshot: StatusSnapshot) -> Text:
    run, tasks = snapshot.run, snapshot.tasks
    states = Counter(task.state for task in tasks)
    return joined(
        [
            marked(run.status, _passed(run) if run.status == "passed" else snapshot.stopping),
            f"{states['done']:,} of {count(len(tasks) - states['skipped'], 'task')} done",
            Span(f"{states['stuck']:,} stuck", "bad") if states["stuck"] else "",
            Span(f"{count(len(run.waiting_for), 'question')} for you", "warning") if run.waiting_for else "",
            f"cycle {run.cycle}" if run.cycle > 1 else "",
            duration(snapshot.elapsed),
            count(tokens, "token") if (tokens := run.input_tokens + run.output_tokens) else "",
            cost(run.usage) if run.usage.cost_usd is not None else "",
        ]
    )


def _passed(run: Run) -> str:
    return "passed and verified" if run.verified else "passed, but not verified"


def _particulars(snapshot: StatusSnapshot, preset: Preset) -> Table:
    summary, settings = snapshot.summary, snapshot.run.settings
    workers = "auto workers" if settings.workers == "auto" else count(settings.workers, "worker")
    details = (
        ("Base", base_of(snapshot.run.base.survey)),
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


def _tasks(snapshot: StatusSnapshot, tasks: Sequence[TaskSummary], most: int | None) -> Page:
    running = snapshot.run.running.values() if snapshot.is_live else ()
    jobs = {job.started.task: job for job in running}
    shared = [job for job in running if job.started.kind == "check" and not job.started.task]
    rows = [_check_row(snapshot, job) for job in shared]
    rows += (_task_row(snapshot, task, jobs.get(task.id)) for task in tasks[:most])
    yield Table(rows, clip=most is not None, spare=(1, 2))
    yield from _more(len(tasks) - len(tasks[:most]), "task")


def _check_row(snapshot: StatusSnapshot, job: JobRun) -> list[Text]:
    name = [mark("running"), " ", job.started.label]
    return [name, Span("gate", "faint"), duration(snapshot.now - job.started_at), _doing(snapshot, job)]


def _task_row(snapshot: StatusSnapshot, task: TaskSummary, job: JobRun | None) -> list[Text]:
    end = task.ended_at or (snapshot.now if snapshot.is_live else snapshot.run.updated_at)
    notes = [
        f"try {task.attempts}" * (task.attempts > 1),
        f"cycle {task.cycle}" * (task.cycle < snapshot.run.cycle),
    ]
    return [
        [mark(task.state), " ", task.id],
        Span(task.role or "command", "faint"),
        duration(end - task.started_at) if task.started_at else "",
        joined([*notes, _now(snapshot, task, job)]),
    ]


def _now(snapshot: StatusSnapshot, task: TaskSummary, job: JobRun | None) -> Text:
    return _doing(snapshot, job) if job and task.state == "in_progress" else _standing(snapshot, task)


def _doing(snapshot: StatusSnapshot, job: JobRun) -> Text:
    started = job.started
    task = snapshot.run.tasks.get(started.task or "")
    other = task and (started.kind == "check" or started.role != task.role)
    line = snapshot.latest_line(started.job) or ("running" if started.kind == "check" else "working")
    if snapshot.run.settings.runtime and not job.worker and started.kind in ("agent", "command", "check"):
        line = "sent to the workers"
    where = f"on {job.worker} · " if job.worker else ""
    return [where, f"{started.role or started.label}: " if other else "", Span(line, "faint")]


def _standing(snapshot: StatusSnapshot, task: TaskSummary) -> Text:
    run = snapshot.run
    match task.state:
        case "pending":
            from ...runtime.queries.waits import wait_reason

            return Span(wait_reason(run, task.id) or "pending", "faint")
        case "stuck" if task.failures:
            return Span(f"stuck: {task.failures[-1].category}: {first_line(task.failures[-1].detail)}", "bad")
        case "in_progress" if any(it.task == task.id for it in snapshot.summary.waiting_for):
            return Span("waits for you", "warning")
        case "in_progress":
            return "being checked" if snapshot.is_live else "goes on when the run is resumed"
        case "done":
            return size_of(task) or Span(first_line((task.handoff or {}).get("summary", "")), "faint")
        case _:
            return joined([task.state, task.title])


def _more(number: int, noun: str) -> Page:
    return [Line(Span(f"and {count(number, f'more {noun}')}", "faint"), 2)] if number else []
