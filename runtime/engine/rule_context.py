"""What a rule acts through: it records events, asks for the outcomes of jobs, and waits."""

from collections.abc import Callable, Iterable
from typing import NoReturn, Protocol, TypeVar

from msgspec.structs import asdict

from ..model import events as e
from ..model import fold
from ..model.jobs import AgentJob, Category, Failure, FailureItem, Job, JobKey, Outcome
from ..model.state import Run, Task
from . import topics

ItemT = TypeVar("ItemT")
AnswerT = TypeVar("AnswerT")
OutcomeT = TypeVar("OutcomeT", bound=Outcome)


class Rule(Protocol):
    def advance(self) -> None: ...


class Wait(Exception):
    """Stops a rule until its topic is announced. Call `RuleContext.wait_for`, and never raise it yourself."""


class AttemptError(Exception):
    """The work that is being judged is not accepted. The first four arguments make its `Failure`."""

    def __init__(
        self,
        category: Category,
        detail: str,
        *,
        code: str = "",
        items: Iterable[FailureItem] = (),
        final: bool = False,
        forget: Iterable[JobKey] = (),
    ) -> None:
        super().__init__(detail)
        self.failure = Failure(category, detail, code, tuple(items))
        self.final = final
        """No retry can help, so the task is stuck at once."""
        self.forget = tuple(forget)
        """The jobs that a retry must run again, even for the same tree."""

    @staticmethod
    def of(failure: Failure, *, final: bool = False, forget: Iterable[JobKey] = ()) -> "AttemptError":
        return AttemptError(**asdict(failure), final=final, forget=forget)


class RuleContext:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.now = run.updated_at
        # The results of the current step, which `Engine.decide` takes and resets.
        self.events: list[e.Event] = []
        self.jobs: dict[int, Job] = {}
        self.dropped: list[int] = []
        self.due: dict[Rule, None] = {}
        """The rules to run next. A dict serves as an ordered set, to keep the engine deterministic."""
        self.current: Rule | None = None
        self.obstacle = ""
        """What the user has to fix before some rule can continue."""
        self._waiting: dict[topics.Topic, dict[Rule, None]] = {}

    def record(self, event: e.Event) -> None:
        """Adds one of the engine's decisions to the journal, and applies it to the run."""
        self.events.append(event)
        self.notice(event, self.now)

    def notice(self, event: e.Event, at: float) -> None:
        """Applies an event to the run, and wakes the rules that wait for it."""
        fold.apply(self.run, event, at)
        for topic in topics.announced_by(self.run, event):
            self.announce(topic)

    def announce(self, topic: topics.Topic) -> None:
        self.due.update(self._waiting.pop(topic, ()))

    def wake(self, rule: Rule) -> None:
        self.due[rule] = None

    def forget_rules(self) -> None:
        self.due.clear()
        self._waiting.clear()

    def wait_for(self, topic: topics.Topic) -> NoReturn:
        """Stops the current rule. It runs again from its start when the topic is announced."""
        assert self.current
        self._waiting.setdefault(topic, {})[self.current] = None
        raise Wait

    def wait_for_user(self, obstacle: str) -> NoReturn:
        """Starts no further agent. Running jobs finish, and then the run pauses with this reason."""
        if not self.obstacle:
            self.obstacle = obstacle
            self.record(e.Halted(obstacle))
        self.wait_for(topics.ObstacleRemoved())

    def outcome(
        self,
        kind: type[OutcomeT],
        key: JobKey,
        make_job: Callable[[int], Job],
        *,
        label: str = "",
        task: Task | None = None,
    ) -> OutcomeT:
        """Returns the outcome of the job with this key, or waits for it.

        If no such job is running, this calls `make_job` with a new id and starts the job.
        """
        if outcome := self.run.outcomes.get(key):
            assert isinstance(outcome, kind)
            return outcome
        if key not in self.run.running:
            job = make_job(len(self.run.jobs) + 1)
            self.jobs[job.id] = job
            self.record(_job_started(job, key, label, task))
        return self.wait_for(topics.JobEnded(key))

    def drop(self, key: JobKey) -> None:
        """Ends the job or forgets its outcome, so that asking with this key starts a new job."""
        if running := self.run.running.get(key):
            id = running.started.job
            if id in self.jobs:
                # The job was made in this very step, so the loop has nothing to cancel.
                del self.jobs[id]
            else:
                self.dropped.append(id)
        if running or key in self.run.outcomes:
            self.record(e.JobDropped(key))


def ask_all(ask: Callable[[ItemT], AnswerT], items: Iterable[ItemT]) -> list[AnswerT]:
    """Asks about every item before it waits for any, so that their jobs run side by side.

    The first `AttemptError` is raised only when no item has to wait any longer.
    """
    answers: list[AnswerT] = []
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
        # Each item that waits has registered its topic already.
        raise Wait
    if errors:
        raise errors[0]
    return answers


def _job_started(job: Job, key: JobKey, label: str, task: Task | None) -> e.JobStarted:
    role = executor = None
    if isinstance(job, AgentJob):
        role, executor = job.role.name, job.executor.name
    return e.JobStarted(
        job=job.id,
        key=key,
        kind=str(job.__struct_config__.tag),
        label=label,
        task=task.id if task else None,
        role=role,
        executor=executor,
    )
