"""What a rule can wait for. A topic is announced by an event, or by the scheduler."""

from collections.abc import Iterator

from msgspec import Struct

from ..model import events as e
from ..model.jobs import JobKey
from ..model.state import Run, StageRun, Task


class Topic(Struct, frozen=True):
    """Two topics are the same if their classes and their fields are."""


class JobEnded(Topic, frozen=True):
    """The job has finished, or was dropped."""

    key: JobKey


class QuestionAnswered(Topic, frozen=True):
    question_id: str


class StageOver(Topic, frozen=True):
    """The stage has ended, or its result from an earlier cycle was kept."""

    stage_id: str


class TaskMoved(Topic, frozen=True):
    """The task has cleared its gates, failed an attempt or landed."""

    task: Task


class AnyTaskMoved(Topic, frozen=True):
    """`TaskMoved` for any task of this instance of a stage."""

    instance: StageRun


class QueueChanged(Topic, frozen=True):
    """A task may have joined or left the landing queue."""


class TipMoved(Topic, frozen=True):
    """Changes have landed."""


class Hold(Topic, frozen=True):
    """A sort of work that a pause, a halt or a budget holds back. The scheduler announces when it is free."""

    is_agent: bool
    new_attempt: bool


class WorkerOffered(Topic, frozen=True):
    """A worker is free for the rule with this ticket in the waiting line. The scheduler announces it."""

    ticket: int


class ObstacleRemoved(Topic, frozen=True):
    """Nothing announces this: the run pauses, and a resume starts every rule afresh."""


def announced_by(run: Run, event: e.Event) -> Iterator[Topic]:
    """Yields the topics of an event that has just been applied to the run."""
    match event:
        case e.JobFinished():
            yield JobEnded(run.jobs[event.job].started.key)
        case e.JobDropped():
            yield JobEnded(event.key)
        case e.Decided():
            yield QuestionAnswered(event.question)
        case e.StageEnded() | e.StageKept():
            yield StageOver(event.stage)
        case e.Cleared() | e.AttemptFailed():
            yield QueueChanged()
            yield from _task_topics(run, event.task)
        case e.Landed():
            yield TipMoved()
            for task_id in event.commits:
                yield from _task_topics(run, task_id)
        case _:
            pass


def _task_topics(run: Run, task_id: str) -> tuple[Topic, Topic]:
    task = run.tasks[task_id]
    return TaskMoved(task), AnyTaskMoved(run.stages[task.stage.id])
