"""The view of `orchestrate status`, from one line up to every task, and the footer of a live run."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from ...runtime.model.state import JobRun, Run
from ...runtime.queries.summary import Summary, TaskSummary
from ...runtime.queries.waits import outage_notices, outage_reason, wait_reason
from .evidence import final_gates, red_at_base
from .formatting import base_of, cost, count, duration, first_line, mark, marked, spending
from .next_steps import steps_page
from .page import BLANK, Line, Page, Span, Table, Text, facts, joined, plain, section
from .questions import question_page
from .report import current_tasks, why_it_stopped
from .task_details import size_of

Preset = Literal["minimal", "compact", "focused", "full"]
_STATES_BY_URGENCY = ("in_progress", "stuck", "proposed", "pending", "done", "cancelled", "skipped")
_MAX_ROWS = 12


class StatusSnapshot(Struct, frozen=True):
    """A run at one moment, with all that the status views need to draw it."""

    run: Run
    summary: Summary
    now: float
    latest_line: Callable[[int], str]
    """Returns the last line of the log of the job with that id."""

    @property
    def tasks(self) -> list[TaskSummary]:
        return current_tasks(self.run, self.summary)

    @property
    def is_live(self) -> bool:
        return self.run.status == "running"

    @property
    def elapsed(self) -> float:
        if not self.is_live:
            return self.run.elapsed
        return self.run.elapsed + max(self.now - self.run.updated_at, 0)

    @property
    def stopping(self) -> str:
        """`cancelling` or `pausing` for a live run that is about to stop, and otherwise empty."""
        if not self.is_live:
            return ""
        if self.run.cancel_asked:
            return "cancelling"
        if self.run.pause_asked or self.run.halt:
            return "pausing"
        return ""


def status_fields(snapshot: StatusSnapshot) -> dict[str, object]:
    """Returns the JSON of `status`. For a live run, `now` says what each unfinished task is doing."""
    if not snapshot.is_live:
        return asdict(snapshot.summary)
    jobs = {job.started.task: job for job in snapshot.run.running.values()}
    now: dict[str, str] = {}
    for task in _unfinished(snapshot.tasks):
        now[task.id] = plain(_task_activity(snapshot, task, jobs.get(task.id)))
    outages = outage_notices(snapshot.run)
    return {**asdict(snapshot.summary), "elapsed": snapshot.elapsed, "now": now, "outages": outages}


def status_page(snapshot: StatusSnapshot, preset: Preset) -> Page:
    yield Line(_headline(snapshot))
    if preset == "minimal":
        return
    summary = snapshot.summary
    max_rows = None if preset == "full" else _MAX_ROWS
    if summary.reason:
        yield Line(first_line(why_it_stopped(summary)))
    for reason in summary.unverified:
        yield Line(Span(reason.detail, "warning"))
    yield from _delay_warnings(snapshot)
    yield from red_at_base(summary.red_at_base)
    title = [summary.blueprint, Span(f" · {summary.run}", "faint")]
    yield from section(title, [_run_facts(snapshot, preset)])
    yield from section("Stages", _stage_table(snapshot.tasks, max_rows))
    if preset == "compact":
        yield from section("Waiting for you", [Line(waiting.question, 2) for waiting in summary.waiting_for])
        return
    if preset == "full":
        yield from section("Tasks", _task_table(snapshot, summary.tasks, max_rows))
        yield from final_gates(snapshot.run, summary, lines=_MAX_ROWS)
    else:
        yield from section("Unfinished tasks", _task_table(snapshot, _unfinished(snapshot.tasks), max_rows))
    for asked in snapshot.run.waiting_for.values():
        yield from question_page(asked.question)
    yield from steps_page(snapshot.run)


def live_page(snapshot: StatusSnapshot, rows: int) -> Page:
    """Yields the footer that is redrawn at the bottom of the terminal during a run."""
    yield BLANK
    yield Line(_headline(snapshot))
    yield from _delay_warnings(snapshot)
    red_gates: list[str] = []
    for red in snapshot.summary.red_at_base:
        red_gates.append(f"{red.gate} ({count(len(red.tests), 'test')})" if red.tests else red.gate)
    if red_gates:
        yield Line(Span(f"Red at the base: {', '.join(red_gates)}", "warning"), 2)
    yield from _task_table(snapshot, _unfinished(snapshot.tasks), min(rows, _MAX_ROWS))


def _delay_warnings(snapshot: StatusSnapshot) -> Page:
    if snapshot.is_live and snapshot.run.stall:
        yield Line(Span(first_line(snapshot.run.stall), "warning"))
    for notice in outage_notices(snapshot.run):
        yield Line(Span(notice, "warning"))


def _headline(snapshot: StatusSnapshot) -> Text:
    run, tasks = snapshot.run, snapshot.tasks
    label = snapshot.stopping
    if run.status == "passed":
        label = "passed and verified" if run.verified else "passed, but not verified"
    states = Counter(task.state for task in tasks)
    parts: list[Text] = [
        marked(run.status, label),
        f"{states['done']:,} of {count(len(tasks) - states['skipped'], 'task')} done",
    ]
    if states["stuck"]:
        parts.append(Span(f"{states['stuck']:,} stuck", "bad"))
    if run.waiting_for:
        parts.append(Span(f"{count(len(run.waiting_for), 'question')} for you", "warning"))
    if run.cycle > 1:
        parts.append(f"cycle {run.cycle}")
    parts.append(duration(snapshot.elapsed))
    tokens = run.input_tokens + run.output_tokens
    if tokens:
        parts.append(count(tokens, "token"))
    if run.usage.cost_usd is not None:
        parts.append(cost(run.usage))
    return joined(parts)


def _run_facts(snapshot: StatusSnapshot, preset: Preset) -> Table:
    summary, settings = snapshot.summary, snapshot.run.settings
    workers = "auto workers" if settings.workers == "auto" else count(settings.workers, "worker")
    rows: list[tuple[str, Text]] = [
        ("Task", first_line(summary.task)),
        ("Team", joined([summary.team, summary.provider or "", workers])),
        ("Cycle", f"{summary.cycles} of at most {settings.limits.max_cycles}"),
        ("Usage", spending(summary.agent_calls, summary.usage)),
        ("Branch", Span(summary.branch, "code") if summary.branch else ""),
    ]
    if preset == "full":
        rows += [
            ("Base", base_of(snapshot.run.base.repo_info)),
            ("Autonomy", settings.autonomy),
            ("Started", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(summary.started_at))),
        ]
    return facts(*rows)


def _stage_table(tasks: Iterable[TaskSummary], most: int | None) -> Page:
    stages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks:
        stages[task.stage][task.state] += 1
    shown = list(stages.items())[:most]
    yield Table([[id, _state_counts(states)] for id, states in shown])
    yield from _more_line(len(stages) - len(shown), "stage")


def _state_counts(states: Counter[str]) -> Text:
    if states.total() == 1:
        return marked(next(iter(states)))
    counts: list[Text] = []
    for state in _STATES_BY_URGENCY:
        if states[state]:
            counts.append(marked(state, f"{states[state]:,} {state.replace('_', ' ')}"))
    return joined(counts, "  ")


def _unfinished(tasks: Iterable[TaskSummary]) -> list[TaskSummary]:
    unfinished = (task for task in tasks if task.state not in ("done", "skipped"))
    return sorted(unfinished, key=lambda task: _STATES_BY_URGENCY.index(task.state))


def _task_table(snapshot: StatusSnapshot, tasks: Sequence[TaskSummary], most: int | None) -> Page:
    """Yields a row for each running check that belongs to no task, and then up to `most` tasks."""
    running = snapshot.run.running.values() if snapshot.is_live else ()
    jobs = {job.started.task: job for job in running}
    rows: list[list[Text]] = []
    for job in running:
        if job.started.kind == "check" and not job.started.task:
            rows.append(_check_row(snapshot, job))
    shown = tasks[:most]
    for task in shown:
        rows.append(_task_row(snapshot, task, jobs.get(task.id)))
    yield Table(rows, clip=most is not None, spare=(1, 2))
    yield from _more_line(len(tasks) - len(shown), "task")


def _check_row(snapshot: StatusSnapshot, job: JobRun) -> list[Text]:
    name = [mark("running"), " ", job.started.label]
    return [
        name,
        Span("gate", "faint"),
        duration(snapshot.now - job.started_at),
        _job_activity(snapshot, job),
    ]


def _task_row(snapshot: StatusSnapshot, task: TaskSummary, job: JobRun | None) -> list[Text]:
    took = ""
    if task.started_at:
        now = snapshot.now if snapshot.is_live else snapshot.run.updated_at
        took = duration((task.ended_at or now) - task.started_at)
    notes: list[Text] = []
    if task.attempts > 1:
        notes.append(f"try {task.attempts}")
    if task.cycle < snapshot.run.cycle:
        notes.append(f"cycle {task.cycle}")
    notes.append(_task_activity(snapshot, task, job))
    return [[mark(task.state), " ", task.id], Span(task.role or "command", "faint"), took, joined(notes)]


def _task_activity(snapshot: StatusSnapshot, task: TaskSummary, job: JobRun | None) -> Text:
    if job and task.state == "in_progress":
        return _job_activity(snapshot, job)
    return _state_note(snapshot, task)


def _job_activity(snapshot: StatusSnapshot, job: JobRun) -> Text:
    started = job.started
    prefix = f"on {job.worker} · " if job.worker else ""
    task = snapshot.run.tasks.get(started.task or "")
    # A gate or a critic is named, since the row shows only the task's own role.
    if task and (started.kind == "check" or started.role != task.role):
        prefix += f"{started.role or started.label}: "
    if snapshot.run.settings.runtime and not job.worker and started.kind in ("agent", "command", "check"):
        line = "sent to the workers"
    else:
        placeholder = "running" if started.kind == "check" else "working"
        line = snapshot.latest_line(started.job) or placeholder
    return [prefix, Span(line, "faint")]


def _state_note(snapshot: StatusSnapshot, task: TaskSummary) -> Text:
    run = snapshot.run
    match task.state:
        case "pending":
            return Span(wait_reason(run, task.id) or "pending", "faint")
        case "stuck" if task.failures:
            return Span(f"stuck: {task.failures[-1].category}: {first_line(task.failures[-1].detail)}", "bad")
        case "in_progress" if any(waiting.task == task.id for waiting in snapshot.summary.waiting_for):
            return Span("waits for you", "warning")
        case "in_progress" if snapshot.is_live:
            attempt = run.tasks[task.id].attempt
            if attempt and not attempt.work and (reason := outage_reason(run, run.tasks[task.id])):
                return Span(reason, "faint")
            return "being checked"
        case "in_progress":
            return "goes on when the run is resumed"
        case "done":
            return size_of(task) or Span(first_line((task.handoff or {}).get("summary", "")), "faint")
        case _:
            return joined([task.state, task.title])


def _more_line(number: int, noun: str) -> Page:
    if number:
        yield Line(Span(f"and {count(number, f'more {noun}')}", "faint"), 2)
