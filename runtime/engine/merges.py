"""Asks for merges of changes onto a commit, and writes their commit messages."""

from collections.abc import Sequence

from msgspec import Struct

from ..model.jobs import Commit, Landing, Merged, MergeJob, Pick
from ..model.state import Run, Task, title_of
from . import keys, locks
from .rule_context import AttemptError, RuleContext

SUBJECT_WIDTH = 72
BODY_SIZE = 4000


class ReviewTarget(Struct, frozen=True):
    """What a gate looks at: a task's change merged onto a tip or, without a task, all that has landed.

    The changed paths are `task.files`. Without a task they are `run.changes.files`, which also has the
    paths that a later task changed back.
    """

    before: Commit
    after: Commit
    task: Task | None = None

    @property
    def diff(self) -> tuple[str, str] | None:
        """The ids of both commits, or None if nothing has changed."""
        if self.before == self.after:
            return None
        return self.before.id, self.after.id


def merge(context: RuleContext, onto: Commit, landings: Sequence[Landing], task: Task | None) -> Merged:
    def make_job(id: int) -> MergeJob:
        return MergeJob(id=id, onto=onto, landings=tuple(landings), time=int(context.now))

    key = keys.merge(onto, landings)
    merged = context.outcome(Merged, key, make_job, task=task)
    if merged.problem:
        raise AttemptError("gate", merged.problem, code="merge_failed", forget=[key])
    return merged


def trial_merge(context: RuleContext, task: Task) -> ReviewTarget:
    """Merges the task's change onto the tip as it was at the hand-in, for critics and people to see."""
    assert task.attempt and task.attempt.onto
    onto = task.attempt.onto
    if not task.change:
        return ReviewTarget(onto, onto, task)
    merged = merge(context, onto, [landing_of(context.run, task)], task)
    return ReviewTarget(onto, merged.commits[0], task)


def commit_without(context: RuleContext, onto: Commit, paths: Sequence[str]) -> Commit:
    def make_job(id: int) -> MergeJob:
        return MergeJob(id=id, onto=onto, landings=(), time=int(context.now), removed_paths=tuple(paths))

    return context.outcome(Merged, keys.without(onto, paths), make_job).commits[0]


def landing_of(run: Run, task: Task) -> Landing:
    assert task.change
    pick = Pick(task.change.commit, locks.landing_files(run, task))
    return Landing(pick, _commit_message(run, task), locks.affected(run, task))


def _commit_message(run: Run, task: Task) -> str:
    assert task.handoff
    summary = _printable(task.handoff["summary"][:BODY_SIZE]).strip()
    subject = _one_line(_headline(task, summary) or f"Run {task.id}")
    if len(subject) > SUBJECT_WIDTH:
        subject = subject[: SUBJECT_WIDTH - 3] + "..."
    trailers = f"Teamwright-Run: {run.id}\nTeamwright-Task: {_one_line(task.id)}"
    # A short summary is often the subject itself, and is then not repeated.
    paragraphs = dict.fromkeys(text for text in (subject, summary, trailers) if text)
    return "\n\n".join(paragraphs) + "\n"


def _headline(task: Task, summary: str) -> str:
    if title := title_of(task.assignment):
        return title
    if not task.role:
        return ""
    line, item = summary.partition("\n")[0], task.assignment.item
    # Many items get the same summary, so an item that is a plain name goes in front of it.
    if line and isinstance(item, str) and item not in line:
        return f"{item}: {line}"
    return line


def _one_line(text: str) -> str:
    return " ".join(_printable(text).split())


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)
