"""What the rules share: recording a fact, asking for a job's outcome, and waiting."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NoReturn, Protocol, TypeVar

from msgspec import Struct, json
from msgspec.structs import asdict

from ..model import events as e
from ..model import fold
from ..model.jobs import AgentJob, Category, Commit, Failure, FailureItem, Job, Outcome
from ..model.state import Run, Task

T = TypeVar("T")
R = TypeVar("R")
OutcomeT = TypeVar("OutcomeT", bound=Outcome)
QUEUE, TIP = "queue", "tip"


class Rule(Protocol):
    def advance(self) -> None: ...


class Wait(Exception):
    """The rule can go no further now. It is due again when what it asked for has changed."""


class AttemptError(Exception):
    """The work under judgement is refused."""

    def __init__(
        self,
        category: Category,
        detail: str,
        *,
        code: str = "",
        items: Iterable[FailureItem] = (),
        final: bool = False,
        spent: Iterable[str] = (),
    ):
        super().__init__(detail)
        self.failure = Failure(category, detail, code, tuple(items))
        self.final = final
        """No retry can help."""
        self.spent = tuple(spent)
        """The jobs that a retry must do again, even for the same tree."""

    @staticmethod
    def of(failure: Failure, *, final: bool = False, spent: Iterable[str] = ()) -> "AttemptError":
        return AttemptError(**asdict(failure), final=final, spent=spent)


class RuleContext:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.now = run.updated_at
        self.events: list[e.Event] = []
        self.jobs: dict[int, Job] = {}
        self.dropped: list[int] = []
        self.due: dict[Rule, None] = {}
        self.current: Rule | None = None
        self.obstacle = ""
        """What the user has to put right before some rule can go on."""
        self._waiting: dict[Hashable, dict[Rule, None]] = {}

    def record(self, event: e.Event) -> None:
        self.events.append(event)
        self.notice(event, self.now)

    def notice(self, event: e.Event, at: float) -> None:
        fold.apply(self.run, event, at)
        for topic in _topics(self.run, event):
            self.due.update(self._waiting.pop(topic, ()))

    def wake(self, rule: Rule) -> None:
        self.due[rule] = None

    def forget_rules(self) -> None:
        self.due.clear()
        self._waiting.clear()

    def wait_for(self, topic: Hashable) -> NoReturn:
        """A topic is a job's key, a question's id, a task, a stage's id or instance, `QUEUE` or `TIP`."""
        assert self.current
        self._waiting.setdefault(topic, {})[self.current] = None
        raise Wait

    def wait_for_user(self, obstacle: str) -> NoReturn:
        """No further agent starts. Jobs under way finish, and then the run pauses with this reason."""
        if not self.obstacle:
            self.obstacle = obstacle
            self.record(e.Halted(obstacle))
        raise Wait

    def outcome(
        self,
        kind: type[OutcomeT],
        key: str,
        make: Callable[[int], Job],
        *,
        label: str = "",
        task: Task | None = None,
    ) -> OutcomeT:
        """The outcome of the job known by `key`. If there is no such job yet, `make` is given its id."""
        if outcome := self.run.outcomes.get(key):
            assert isinstance(outcome, kind)
            return outcome
        if key not in self.run.running:
            job = make(len(self.run.jobs) + 1)
            self.jobs[job.id] = job
            self.record(_started(job, key, label, task))
        return self.wait_for(("job", key))

    def drop(self, key: str) -> None:
        if (job := self.run.running.get(key)) and not self.jobs.pop(job.started.job, None):
            self.dropped.append(job.started.job)
        if job or key in self.run.outcomes:
            self.record(e.JobDropped(key))


def ask_all(ask: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Ask about every item before waiting for any. The first fault is raised once none is waited for."""
    answers: list[R] = []
    errors: list[AttemptError] = []
    waiting = False
    for item in items:
        try:
            answers.append(ask(item))
        except Wait:
            waiting = True
        except AttemptError as error:
            errors.append(error)
    if waiting:
        raise Wait
    if errors:
        raise errors[0]
    return answers


def job_key(kind: str, *question: object) -> str:
    digest = hashlib.blake2b(json.encode(question, order="deterministic"), digest_size=12)
    return f"{kind}/{digest.hexdigest()}"


def _started(job: Job, key: str, label: str, task: Task | None) -> e.JobStarted:
    agent = job if isinstance(job, AgentJob) else None
    return e.JobStarted(
        job=job.id,
        key=key,
        kind=str(job.__struct_config__.tag),
        label=label,
        task=task and task.id,
        role=agent and agent.role.name,
        executor=agent and agent.executor.name,
    )


def _topics(run: Run, event: e.Event) -> Iterator[Hashable]:
    match event:
        case e.JobFinished():
            yield "job", run.jobs[event.job].started.key
        case e.JobDropped():
            yield "job", event.key
        case e.Decided():
            yield "question", event.question
        case e.StageEnded() | e.StageKept():
            yield "stage", event.stage
        case e.Cleared() | e.AttemptFailed():
            yield from (QUEUE, *_about(run, event.task))
        case e.Landed():
            yield TIP
            yield from (topic for task in event.commits for topic in _about(run, task))
        case _:
            pass


def _about(run: Run, task: str) -> tuple[Hashable, Hashable]:
    return run.tasks[task], run.stages[run.tasks[task].stage.id]


class ReviewTarget(Struct, frozen=True):
    """A task's change laid over a tip or, without a task, all that the run has landed."""

    before: Commit
    after: Commit
    task: Task | None = None

    @property
    def diff(self) -> tuple[str, str]:
        return self.before.id, self.after.id
