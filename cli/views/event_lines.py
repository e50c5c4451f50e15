"""Turns journal events into the progress lines that a person who follows a run sees."""

import re
from collections.abc import Iterable

from ...runtime.model import events as e
from ...runtime.model.jobs import Checked, Done, Failure, Outcome, Published
from ...runtime.model.state import Run, Task
from ...runtime.queries.waits import outage_text
from ...runtime.storage.journal import JournalEntry
from .evidence import red_at_base
from .formatting import count, first_line, mark, short_list
from .page import Line, Page, Span, Text

_FIRST_LISTED = re.compile(r"^(.*:)\n- (.+)", re.MULTILINE)
_REBUILD_ADVICE = (
    "Setup builds from the source files, so it runs again for each tree in which they differ. If the gates "
    "need no such build, name a command that only installs as `workspace.setup` in the team."
)


def narrate(
    run: Run, entries: Iterable[JournalEntry], shown_otherwise: tuple[type[e.Event], ...] = ()
) -> Page:
    """Yields the lines for `entries`, except for the kinds of event that the caller shows in another way."""
    for entry in entries:
        if isinstance(entry.event, e.RedAtBase):
            yield from red_at_base([entry.event])
            if entry.event.tests and not run.settings.known_failures:
                yield Line("The run must end green, unless you resume it with --known-failures.", 2)
        elif not isinstance(entry.event, shown_otherwise):
            yield from map(Line, _event_lines(run, entry))


def _event_lines(run: Run, entry: JournalEntry) -> list[Text]:
    event = entry.event
    match event:
        case e.RunStarted() | e.Resumed():
            verb = "Started" if isinstance(event, e.RunStarted) else "Resumed"
            return [[Span(f"{verb} {run.plan.blueprint}", "strong"), Span(f" · run {run.id}", "faint")]]
        case e.AttemptStarted(task=id):
            task = run.tasks[id]
            details = [task.role] if task.role else []
            if task.attempts > 1:
                details.append(f"attempt {task.attempts}")
            return [_line("running", id, "started", ", ".join(details))]
        case e.Cleared(task=id) if not run.tasks[id].change:
            return [_line("done", id, "is done", _task_result(run.tasks[id]))]
        case e.Landed():
            return [_line("done", id, "landed", short_list(run.tasks[id].files, 3)) for id in event.commits]
        case e.AttemptFailed(task=id, failure=failure):
            outcome = "is stuck" if event.stuck else "goes back"
            return [_line("failed", id, f"{outcome} ({failure.category})", _failure_summary(failure))]
        case e.StageEnded(state="skipped"):
            return [_line("skipped", event.stage, "is skipped", event.detail)]
        case e.StageEnded(state="failed") if event.detail:
            return [_line("failed", event.stage, "failed", event.detail)]
        case e.JobFinished():
            lines = _job_lines(run.jobs[event.job].started, event.outcome)
            if _is_first_rebuild(run, event):
                lines.append(_REBUILD_ADVICE)
            return lines
        case e.FinalChecked():
            red = [gate.name for gate in event.gates if gate.passed is False]
            if not red:
                return []
            return [_line("failed", "The final checks", "failed", short_list(red))]
        case e.CycleStarted():
            return [Span(f"Cycle {run.cycle}: {short_list(event.stages)} again", "strong")]
        case e.Revived():
            return [f"New attempts for {count(len(event.tasks), 'stuck task')}: {short_list(event.tasks)}"]
        case e.Throttled():
            return [_line("paused", event.executor, outage_text(event))]
        case e.Stalled(reason=reason) if reason:
            return [[mark("paused"), " ", " ".join(reason.split())]]
        case e.Stalled():
            return [[mark("running"), " Jobs can go on again."]]
        case e.Halted():
            return [_line("paused", "No more agents start", "for now", event.reason)]
        case _:
            return _operator_lines(event)


def _operator_lines(event: e.Event) -> list[Text]:
    match event:
        case e.Asked(question=question):
            return [_line("waiting", question.id, "waits for you", question.text)]
        case e.Decided(approved=True):
            verdict = "is approved, as edited" if event.edited else "is approved"
            return [_line("done", event.question, verdict)]
        case e.Decided():
            return [_line("failed", event.question, "is rejected", event.reason)]
        case e.Said():
            return [f"Message for the team: {first_line(event.text)}"]
        case e.PauseAsked():
            return ["Pausing once the work in progress has landed."]
        case e.CancelAsked():
            return ["Cancelling."]
        case _:
            return []


def _job_lines(job: e.JobStarted, outcome: Outcome) -> list[Text]:
    match outcome:
        case Done(problem=problem) | Published(problem=problem) if problem:
            return [_line("interrupted", job.kind, "failed", problem)]
        case Checked(flaky=True):
            return [_line("interrupted", job.label, "is flaky", "it passed only on a rerun")]
        case _:
            return []


def _is_first_rebuild(run: Run, event: e.JobFinished) -> bool:
    if not (isinstance(event.outcome, Checked) and event.outcome.rebuilt):
        return False
    rebuilds = (job for job in run.jobs.values() if isinstance(job.outcome, Checked) and job.outcome.rebuilt)
    return min(rebuilds, key=lambda job: job.ended_at or 0).started.job == event.job


def _task_result(task: Task) -> str:
    """A command's summary is only the last line of its output, so longer output is counted as well."""
    handoff = task.handoff or {}
    is_plain_command = not task.stage.handoff and not task.role
    match handoff:
        case {"lines": [_, _, *_] as lines, "summary": last} if is_plain_command:
            return f"{count(len(lines), 'line')}, the last: {last}"
        case _:
            return handoff.get("summary", "")


def _failure_summary(failure: Failure) -> str:
    """A failure's first line seldom says why, so this adds its first list item or a program's last line."""
    first, *rest = failure.detail.strip().split("\n")
    if failure.category == "executor":
        return f"{first} {rest[-1]}" if rest else first
    before_output = failure.detail.partition("```")[0]
    listed = _FIRST_LISTED.search(before_output)
    if not listed:
        return first
    heading, item = listed.groups()
    # The list's heading is often the first line itself.
    return " ".join(dict.fromkeys([first, heading, item]))


def _line(state: str, subject: str, what: str, detail: str = "") -> Text:
    return [
        mark(state),
        f" {subject} {what}",
        Span(f": {first_line(detail, 160)}" if detail else "", "faint"),
    ]
