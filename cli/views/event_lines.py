"""A line for each event that someone who follows a run would want to know."""

import re
from collections.abc import Iterable

from ...runtime.model import events as e
from ...runtime.model.jobs import Checked, Done, Failure, Outcome, Published
from ...runtime.model.state import Run, Task
from ...runtime.storage.journal import JournalEntry
from .evidence import red_at_base
from .formatting import count, duration, first_line, mark, short_list
from .page import Line, Page, Span, Text

_FIRST_LISTED = re.compile(r"^(.*:)\n- (.+)", re.MULTILINE)
_REBUILDS = (
    "Setup builds from the source files, so it runs again for each tree in which they differ. If the gates "
    "need no such build, name a command that only installs as `workspace.setup` in the team."
)


def narrate(
    run: Run, entries: Iterable[JournalEntry], shown_otherwise: tuple[type[e.Event], ...] = ()
) -> Page:
    for entry in entries:
        if isinstance(entry.event, e.RedAtBase):
            yield from red_at_base([entry.event])
            if entry.event.tests and not run.settings.known_failures:
                yield Line("The run must end green, unless you resume it with --known-failures.", 2)
        elif not isinstance(entry.event, shown_otherwise):
            yield from map(Line, _lines(run, entry))


def _lines(run: Run, entry: JournalEntry) -> list[Text]:
    match event := entry.event:
        case e.RunStarted() | e.Resumed():
            verb = "Started" if isinstance(event, e.RunStarted) else "Resumed"
            return [[Span(f"{verb} {run.plan.blueprint}", "strong"), Span(f" · run {run.id}", "faint")]]
        case e.AttemptStarted(task=id):
            task = run.tasks[id]
            about = [task.role, f"attempt {task.attempts}" if task.attempts > 1 else ""]
            return [_line("running", id, "started", ", ".join(it for it in about if it))]
        case e.Cleared(task=id) if not run.tasks[id].change:
            return [_line("done", id, "is done", _result(run.tasks[id]))]
        case e.Landed():
            return [_line("done", id, "landed", short_list(run.tasks[id].files, 3)) for id in event.commits]
        case e.AttemptFailed(task=id, failure=failure):
            outcome = "is stuck" if event.stuck else "goes back"
            return [_line("failed", id, f"{outcome} ({failure.category})", _gist(failure))]
        case e.StageEnded(state="skipped"):
            return [_line("skipped", event.stage, "is skipped", event.detail)]
        case e.StageEnded(state="failed") if event.detail:
            return [_line("failed", event.stage, "failed", event.detail)]
        case e.JobFinished():
            advice = [_REBUILDS] if _is_first_rebuild(run, event) else []
            return [*_job(run.jobs[event.job].started, event.outcome), *advice]
        case e.FinalChecked() if red := [gate.name for gate in event.gates if gate.passed is False]:
            return [_line("failed", "The final checks", "failed", short_list(red))]
        case e.CycleStarted():
            return [Span(f"Cycle {run.cycle}: {short_list(event.stages)} again", "strong")]
        case e.Revived():
            return [f"New attempts for {count(len(event.tasks), 'stuck task')}: {short_list(event.tasks)}"]
        case e.Throttled():
            return [
                _line("paused", event.executor, f"is rate limited for {duration(event.until - entry.at)}")
            ]
        case e.Stalled(reason=reason) if reason:
            return [[mark("paused"), " ", " ".join(reason.split())]]
        case e.Stalled():
            return [[mark("running"), " Jobs can go on again."]]
        case e.Halted():
            return [_line("paused", "No more agents start", "for now", event.reason)]
        case _:
            return _people(event)


def _people(event: e.Event) -> list[Text]:
    match event:
        case e.Asked(question=question):
            return [_line("waiting", question.id, "waits for you", question.text)]
        case e.Decided(approved=True):
            return [
                _line("done", event.question, "is approved, as edited" if event.edited else "is approved")
            ]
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


def _job(job: e.JobStarted, outcome: Outcome) -> list[Text]:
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


def _result(task: Task) -> str:
    match task.handoff:
        case {"lines": [_, _, *_] as lines, "summary": last} if not task.stage.handoff and not task.role:
            return f"{count(len(lines), 'line')}, the last: {last}"
        case handoff:
            return (handoff or {}).get("summary", "")


def _gist(failure: Failure) -> str:
    """The first line seldom says why: the first thing listed does, or a program's last words."""
    first, *rest = failure.detail.strip().split("\n")
    if failure.category == "executor":
        return " ".join((first, *rest[-1:]))
    listed = _FIRST_LISTED.search(failure.detail.partition("```")[0])
    return " ".join(dict.fromkeys((first, *listed.groups()))) if listed else first


def _line(state: str, subject: str, what: str, detail: str = "") -> Text:
    return [
        mark(state),
        f" {subject} {what}",
        Span(f": {first_line(detail, 160)}" if detail else "", "faint"),
    ]
