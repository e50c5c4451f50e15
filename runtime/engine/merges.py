"""Changes laid over a commit."""

from collections.abc import Sequence

from ..model.jobs import Commit, Landing, Merged, MergeJob, Pick
from ..model.state import Run, Task, title_of
from . import locks
from .rule_context import AttemptError, RuleContext, job_key

SUBJECT_WIDTH, BODY_SIZE = 72, 4000


def merge(context: RuleContext, onto: Commit, landings: Sequence[Landing], task: Task | None) -> Merged:
    def make(id: int) -> MergeJob:
        return MergeJob(id=id, onto=onto, landings=tuple(landings), time=int(context.now))

    key = job_key("merge", onto.id, landings)
    merged = context.outcome(Merged, key, make, task=task)
    if merged.problem:
        raise AttemptError("gate", merged.problem, code="merge_failed", spent=[key])
    return merged


def without(context: RuleContext, onto: Commit, paths: Sequence[str]) -> Commit:
    def make(id: int) -> MergeJob:
        return MergeJob(id=id, onto=onto, landings=(), time=int(context.now), without=tuple(paths))

    return context.outcome(Merged, job_key("without", onto.id, paths), make).commits[0]


def landing_of(run: Run, task: Task) -> Landing:
    assert task.change and task.handoff
    summary = _printable(task.handoff["summary"][:BODY_SIZE]).strip()
    headline = title_of(task.assignment) or (_about(task, summary) if task.role else "")
    subject = " ".join(_printable(headline or f"Run {task.id}").split())
    subject = subject if len(subject) <= SUBJECT_WIDTH else f"{subject[: SUBJECT_WIDTH - 3]}..."
    trailers = f"Teamwright-Run: {run.id}\nTeamwright-Task: {' '.join(_printable(task.id).split())}"
    paragraphs = dict.fromkeys(filter(None, (subject, summary, trailers)))
    pick = Pick(task.change.commit, locks.landing_files(run, task))
    return Landing(pick, "\n\n".join(paragraphs) + "\n", locks.affected(run, task))


def _about(task: Task, summary: str) -> str:
    """Many items get the same summary, so one that is a name comes first."""
    line, item = summary.partition("\n")[0], task.assignment.item
    return f"{item}: {line}" if line and isinstance(item, str) and item not in line else line


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)
