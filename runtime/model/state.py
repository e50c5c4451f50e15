"""A run as it stands. It is rebuilt from the journal by `fold.py`, and the engine changes it in no other way.

Code outside the engine sets a few fields of its own copy, for facts that no event records:

- `status` becomes `interrupted` when the journal says `running` but no process drives the run.
- `reason` gets the cause of such an interruption, and names dispatched jobs that are still out.
- `unverified` gets or loses its reason about the branch, which the user can change after the run.
- `repository`, and the paths in `base`, follow a repository that has moved.
- `plan` gets the team's current sandbox settings on a resume.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct, field

from ...compiler.globs import parents
from ...compiler.plan import Handoff, Json, Plan, RunGate, Stage
from .base import Base
from .events import (
    Assignment,
    Decided,
    Ending,
    GateResult,
    JobStarted,
    Question,
    RedAtBase,
    Throttled,
    Unverified,
)
from .jobs import Change, Check, Commit, Failure, JobKey, Outage, Outcome, Pick, Usage, Worked, key_kind
from .settings import Settings

TaskState = Literal["proposed", "pending", "in_progress", "done", "stuck", "cancelled", "skipped"]
StageState = Literal["pending", "running", "succeeded", "failed", "skipped", "cancelled"]
Status = Literal["running", "interrupted"] | Ending


class Attempt(Struct, kw_only=True):
    start: Commit
    landings_at_start: int
    """How many tasks had landed when it started."""
    carried: Pick | None = None
    work: Worked | None = None
    onto: Commit | None = None
    """The tip when the work was handed in. Critics and people see the work merged onto it."""
    cleared: bool = False
    """The work has passed its gates, and waits in the landing queue if it has a change."""


class FailedAttempt(Failure, frozen=True, kw_only=True):
    attempt: int


class Task(Struct, kw_only=True, eq=False):
    assignment: Assignment
    stage: Stage
    serial: int
    """Unique in the run, unlike the id, which comes back in each cycle."""
    cycle: int
    state: TaskState = "pending"
    attempts: int = 0
    retries_spent: int = 0
    attempt: Attempt | None = None
    """The latest attempt, which may have ended."""
    attempting: bool = False
    """The latest attempt has not ended."""
    landings_at_start: int = 0
    """How many tasks had landed when its first attempt started."""
    failures: list[FailedAttempt] = []
    proposal: Json | None = None
    question: str = ""
    """The id of the latest question that a person was asked about the task."""
    answer: Mapping[str, Any] | None = None
    """The handoff as it is stored. Its large fields may be read from disk on demand."""
    once_result: Worked | None = None
    """In a `once` stage, the work that is known to have acted. Later attempts reuse it."""
    change: Change | None = None
    """The latest measured work, landed or rejected."""
    touched: set[str] = set()
    """The files that any attempt changed."""
    granted: tuple[str, ...] = ()
    artifacts: Pick | None = None
    checks: dict[int, Check] = {}
    """The `run` gates that apply to the cleared work, by their position in the stage."""
    gates: tuple[GateResult, ...] = ()
    commit: Commit | None = None
    worker: str | None = None
    """The remote worker that its latest agent or command was dispatched to."""
    started_at: float | None = None
    ended_at: float | None = None

    @property
    def id(self) -> str:
        return self.assignment.id

    @property
    def role(self) -> str | None:
        return self.assignment.role

    @property
    def handoff(self) -> Json | None:
        """The whole handoff, as plain data."""
        return None if self.answer is None else dict(self.answer)

    @property
    def files(self) -> tuple[str, ...]:
        return self.change.files if self.change else ()

    @property
    def is_item(self) -> bool:
        return self.stage.for_each is not None and not self.assignment.repair


class StageRun(Struct, kw_only=True, eq=False):
    """One instance of a stage. A new cycle makes a new one."""

    stage: Stage
    cycle: int
    state: StageState = "pending"
    detail: str = ""
    tasks: list[Task] = []
    unsettled: dict[str, Task] = {}
    """The tasks that are pending or in progress, by id."""
    stuck: int = 0
    """How many of its tasks are stuck."""
    tip: Commit | None = None
    """The tip when it opened, or after its latest landing."""
    earlier: "StageRun | None" = None
    """The latest earlier instance of this stage that had tasks."""

    @property
    def finished(self) -> bool:
        return self.state in ("succeeded", "skipped")


class JobRun(Struct, kw_only=True):
    started: JobStarted
    started_at: float
    landings_at_start: int
    attempt_landed_before: int = 0
    """For an agent, how many tasks had landed when its attempt started, and so are in its checkout."""
    messages_before: int = 0
    """For an agent, how many of the user's messages it was told."""
    ended_at: float | None = None
    outcome: Outcome | None = None
    worker: str | None = None

    @property
    def outage(self) -> Outage | None:
        return self.outcome.outage if isinstance(self.outcome, Worked) else None

    @property
    def is_unfinished(self) -> bool:
        """Whether it still runs, was interrupted or met an outage."""
        return self.outcome is None or self.outage is not None


class AskedQuestion(Struct):
    question: Question
    asked_at: float
    decision: Decided | None = None


class PathLog(Struct):
    """When each path last changed, as a count of landings."""

    files: dict[str, int] = {}
    folders: dict[str, int] = {}

    def add(self, paths: Iterable[str], landing: int) -> None:
        for path in paths:
            self.files[path] = landing
            self.folders.update(dict.fromkeys(parents(path), landing))

    def changed(self, path: str, *, since: int) -> bool:
        """A file also clashes with a folder of its name, and with a file where it needs a folder."""
        if self.folders.get(path, 0) > since:
            return True
        return any(self.files.get(name, 0) > since for name in (path, *parents(path)))


class Run(Struct, kw_only=True, eq=False, dict=True):
    id: str
    repository: str
    plan: Plan
    settings: Settings
    base: Base
    tip: Commit
    started_at: float
    live_since: float
    """When it was started, or last resumed."""
    updated_at: float
    elapsed: float = 0
    """Seconds spent live, up to `updated_at`."""

    status: Status = "running"
    reason: str = ""
    unverified: tuple[Unverified, ...] = ()
    """Why a run that passed is not verified. Readers bring the reason about its branch up to date."""
    pause_asked: bool = False
    cancel_asked: bool = False
    halt: str = ""
    """Why no agent may start until the run is resumed."""
    stall: str = ""
    """Why dispatched jobs make no progress just now."""

    cycle: int = 1
    eval_rounds: int = 0
    fruitless_cycles: int = 0
    """How many cycles in a row before this one landed nothing."""
    landings_at_cycle_start: int = 0
    cycle_failure: str = ""
    """Why the last cycle failed."""

    instances: list[StageRun] = []
    stages: dict[str, StageRun] = {}
    """The latest instance of each stage."""
    tasks: dict[str, Task] = {}
    """The latest task with each id."""
    task_count: int = 0
    working: dict[str, Task] = {}
    """The tasks that are in progress."""
    queue: dict[str, Task] = {}
    """Cleared changes that wait to land."""
    finished: list[Task] = []
    """The tasks that are done, with or without a change."""
    landed: list[Task] = []
    changes: PathLog = field(default_factory=PathLog)
    created: set[str] = set()
    """Landed files that are not in the base."""
    retired: list[str] = []
    """The tests that finished tasks were allowed to remove."""
    published: int = 0
    """How many of the landed tasks are on the branch."""
    branch_tip: str | None = None

    jobs: dict[int, JobRun] = {}
    running: dict[JobKey, JobRun] = {}
    outcomes: dict[JobKey, Outcome] = {}
    running_by_kind: Counter[str] = field(default_factory=Counter[str])
    turns: Counter[tuple[str | None, str | None]] = field(
        default_factory=Counter[tuple[str | None, str | None]]
    )
    """Finished agent calls, by role and task."""
    conversations: dict[str, JobRun] = {}
    """The latest job of each conversation, by `conversation_of` its key."""
    throttles: dict[str, Throttled] = {}
    agent_calls: int = 0
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    known_cost: float | None = None
    cost_is_partial: bool = False
    cost_is_estimate: bool = False

    asked_questions: dict[str, AskedQuestion] = {}
    """All questions to people, by key."""
    waiting_for: dict[str, AskedQuestion] = {}
    """The unanswered questions, by id."""
    messages: list[str] = []
    red_at_base: dict[str, RedAtBase] = {}
    final_gates: tuple[GateResult, ...] = ()

    @property
    def verified(self) -> bool:
        return self.status == "passed" and not self.unverified

    @property
    def stuck_tasks(self) -> list[Task]:
        """The stuck tasks of each stage's latest instance."""
        return [task for stage in self.stages.values() for task in stage.tasks if task.state == "stuck"]

    @property
    def branch_name(self) -> str:
        return f"teamwright/{self.id}"

    @property
    def branch(self) -> str | None:
        return self.branch_name if self.published else None

    @property
    def fruitless_cycles_so_far(self) -> int:
        """How many cycles in a row have landed nothing, counting the current one."""
        if len(self.landed) > self.landings_at_cycle_start:
            return 0
        return self.fruitless_cycles + 1

    @property
    def is_throttled(self) -> bool:
        """Whether the run is waiting for an executor's outage to pass."""
        return any(key_kind(key) == "throttle" for key in self.running)

    @property
    def usage(self) -> Usage:
        return Usage(
            input_tokens=self.input_tokens,
            cached_input_tokens=self.cached_input_tokens,
            output_tokens=self.output_tokens,
            cost_usd=None if self.cost_is_partial else self.known_cost,
            cost_is_estimate=self.cost_is_estimate and not self.cost_is_partial,
        )

    @property
    def spent_budgets(self) -> dict[str, float]:
        """The limits that the run has reached, by name."""
        limits = self.settings.limits
        budgets = (
            ("max_duration", limits.max_duration, self.elapsed),
            ("max_agent_calls", limits.max_agent_calls, self.agent_calls),
            ("max_tokens", limits.max_tokens, self.input_tokens + self.output_tokens),
            ("max_cost_usd", limits.max_cost_usd, self.known_cost or 0),
        )
        return {name: limit for name, limit, used in budgets if limit is not None and used >= limit}

    @cached_property
    def dotted_folders(self) -> frozenset[str]:
        return frozenset(self.base.dotted_folders)

    @cached_property
    def bare_files(self) -> frozenset[str]:
        return frozenset(self.base.bare_files)

    @cached_property
    def has_artifacts(self) -> bool:
        return any(stage.artifacts for stage in self.plan.stages.values())

    @cached_property
    def has_protection(self) -> bool:
        return any(isinstance(gate, RunGate) and gate.protect for gate in self.plan.all_gates())

    def may_soon_continue(self, conversation: str) -> bool:
        """Whether the conversation's job is unfinished, or its task may still get a retry."""
        last = self.conversations.get(conversation)
        if not last:
            return False
        if last.is_unfinished:
            return True
        task = self.working.get(last.started.task or "")
        if not task or key_kind(last.started.key) == "verdict":
            return False
        return key_kind(last.started.key) == "work" or not task.proposal

    def handoff_of(self, task: Task) -> Handoff | None:
        """Returns the kind of handoff that the task answers with, or None for a plain command."""
        return self.plan.handoff_of(task.stage, task.role)

    def makes_plan(self, task: Task) -> bool:
        """Whether the task answers with a worklist."""
        handoff = self.handoff_of(task)
        return handoff is not None and "worklist" in handoff.family

    def gives_verdict(self, task: Task) -> bool:
        """Whether the task answers with a verdict, so that anything but `pass` fails it."""
        handoff = self.handoff_of(task)
        if not handoff:
            return False
        has_verdict_field = "verdict" in handoff.schema.get("properties", ())
        return "verdict" in handoff.family or (has_verdict_field and self._has_critic_role(task))

    def is_review(self, task: Task) -> bool:
        """Whether the task judges the work of others, with or without a verdict."""
        return self.gives_verdict(task) or self._has_critic_role(task)

    def _has_critic_role(self, task: Task) -> bool:
        return task.role is not None and self.plan.roles[task.role].function == "critic"

    def all_tasks(self) -> Iterator[Task]:
        """Yields the tasks of every cycle, oldest first."""
        for instance in self.instances:
            yield from instance.tasks


def title_of(assignment: Assignment) -> str:
    match assignment.item:
        case {"title": str(title)}:
            return title
        case _:
            return ""
