"""The facts of a run, as the journal stores them.

The engine's decisions are facts too. Reading a run therefore needs none of its rules, and a run
that one version stored reads the same in a later one whose rules have changed.
"""

from typing import Any, Literal

from msgspec import Struct

from ...compiler.plan import Command, GateKind, Json, Plan
from .base import Base
from .jobs import Check, Commit, Failure, FailureItem, JobKey, OutageKind, Outcome, Pick, Worked
from .settings import Settings

Ending = Literal["passed", "failed", "cancelled", "waiting", "paused"]
Globs = tuple[str, ...]


class Ownership(Struct, frozen=True, kw_only=True):
    """The paths that a task may change. A path must be within both its role's and its stage's limit."""

    role: Globs
    stage: Globs
    reserved: Globs | None = None
    """The item's own paths. Unlike the two hard limits above, more can be granted."""


class Assignment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The part of a task that is fixed when its stage opens."""

    id: str
    role: str | None = None
    item: Any = None
    needs: tuple[str, ...] = ()
    chain: int = 1
    """The length of the longest chain of work that starts with this task. Longer chains go first."""
    owns: Ownership | None = None
    """None for a task that may change nothing."""
    retires: tuple[str, ...] = ()
    repair: bool = False
    """The task was added to fix a shared gate that the stage's items left red."""
    cause: Failure | None = None
    """The failure that a repair task is to fix. Version 0.1.0 stored only its text, as the item's brief."""


class GateResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    kind: GateKind
    passed: bool | None
    """None for a gate that did not run."""
    tree: str | None = None
    commands: tuple[Command, ...] = ()
    detail: str = ""
    flaky: bool = False
    known_failures: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    code: str = ""
    items: tuple[FailureItem, ...] = ()
    """With `code`, as in `Failure`. Both are set only where a gate failed on the final tree."""


class Question(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    key: str
    """Names the attempt or the tree that the question is about. A decision holds for nothing else."""
    text: str
    task: str | None = None
    handoff: Json | None = None
    diff: tuple[str, str] | None = None
    """The two commits whose difference the person is shown."""
    plan: bool = False
    """The handoff is a worklist, which may be edited."""
    proposed: dict[str, tuple[Assignment, ...]] = {}
    """By stage, the tasks that approval would start."""
    retires: tuple[str, ...] = ()


class Unverified(Struct, frozen=True):
    """One reason why a run that passed is not verified."""

    kind: Literal["no-gate", "not-run", "untracked", "branch"]
    detail: str


class AnyEvent(Struct, frozen=True, omit_defaults=True, tag_field="type"):
    """Each event names its `tag`, which the journal stores: a class can be renamed, but its tag cannot."""


# What people do


class RunStarted(AnyEvent, frozen=True, kw_only=True, tag="RunStarted"):
    run: str
    repository: str
    plan: Plan
    settings: Settings
    base: Base


class Resumed(AnyEvent, frozen=True, tag="Resumed"):
    settings: Settings
    retry_blocked: bool = False
    reattached: tuple[int, ...] = ()
    """Running jobs that went on elsewhere, and whose outcomes will come."""
    unstarted: tuple[int, ...] = ()
    """Running jobs that are known never to have begun."""


class Said(AnyEvent, frozen=True, tag="Said"):
    """A message from the user, for all later briefs."""

    text: str


class Decided(AnyEvent, frozen=True, tag="Decided"):
    question: str
    approved: bool
    reason: str = ""
    edited: Json | None = None


class PauseAsked(AnyEvent, frozen=True, tag="PauseAsked"):
    pass


class CancelAsked(AnyEvent, frozen=True, tag="CancelAsked"):
    pass


# Jobs


class JobStarted(AnyEvent, frozen=True, kw_only=True, tag="JobStarted"):
    job: int
    key: JobKey
    """The question that the job answers. Whoever asks the same one gets the same outcome."""
    kind: str
    label: str = ""
    task: str | None = None
    role: str | None = None
    executor: str | None = None


class JobPlaced(AnyEvent, frozen=True, tag="JobPlaced"):
    """A remote worker has taken a dispatched job."""

    job: int
    worker: str


class Stalled(AnyEvent, frozen=True, tag="Stalled"):
    """Why dispatched jobs make no progress just now. The reason is empty once they do again."""

    reason: str


class JobFinished(AnyEvent, frozen=True, tag="JobFinished"):
    job: int
    outcome: Outcome


class JobDropped(AnyEvent, frozen=True, tag="JobDropped"):
    """The job is ended, or its outcome forgotten, so that its question can be asked again."""

    key: JobKey


class Throttled(AnyEvent, frozen=True, tag="Throttled"):
    """The executor is not called before `until`. `streak` counts its outages in a row."""

    executor: str
    until: float
    streak: int
    cause: OutageKind = "rate_limit"
    resets_at: float | None = None
    """When a usage limit resets, if the provider said so."""


class Halted(AnyEvent, frozen=True, tag="Halted"):
    """No agent can be called until someone acts."""

    reason: str


# Stages and tasks


class TasksAdded(AnyEvent, frozen=True, tag="TasksAdded"):
    stage: str
    tasks: tuple[Assignment, ...]


class StageEnded(AnyEvent, frozen=True, tag="StageEnded"):
    stage: str
    state: Literal["succeeded", "failed", "skipped"]
    detail: str = ""


class StageKept(AnyEvent, frozen=True, tag="StageKept"):
    """A `once` stage has already acted, so its earlier result stands."""

    stage: str


class AttemptStarted(AnyEvent, frozen=True, tag="AttemptStarted"):
    task: str
    carried: Pick | None = None


class WorkCarried(AnyEvent, frozen=True, tag="WorkCarried"):
    """An outage cut the agent short, and the same attempt continues from this work."""

    task: str
    carried: Pick


class ProposalAccepted(AnyEvent, frozen=True, tag="ProposalAccepted"):
    task: str
    proposal: Json


class HandedIn(AnyEvent, frozen=True, tag="HandedIn"):
    task: str
    work: JobKey | Worked
    """The key of the job that did it, or the work itself where no job did."""
    granted: tuple[str, ...] = ()


class Asked(AnyEvent, frozen=True, tag="Asked"):
    question: Question


class Cleared(AnyEvent, frozen=True, kw_only=True, tag="Cleared"):
    """The work has passed its gates and may land. If it has no change, the task is done."""

    task: str
    gates: tuple[GateResult, ...] = ()
    checks: dict[int, Check] = {}
    """The `run` gates that apply, by their place in the stage."""
    edited: Json | None = None


class Landed(AnyEvent, frozen=True, tag="Landed"):
    commits: dict[str, Commit]
    """The commit of each task, in order. The last is the new tip, and the tree that the gates saw."""
    gates: dict[str, tuple[GateResult, ...]] = {}
    remade: tuple[str, ...] = ()
    """Derived files and lock files that changed with them."""


class AttemptFailed(AnyEvent, frozen=True, tag="AttemptFailed"):
    task: str
    failure: Failure
    stuck: bool = False
    gates: tuple[GateResult, ...] = ()
    """The `run` gate that refused the work, and on which tree. What it printed is in `failure`."""


# The run


class RedAtBase(AnyEvent, frozen=True, tag="RedAtBase"):
    """A test suite failed before the run changed anything."""

    gate: str
    tests: tuple[str, ...]
    detail: str = ""


class FinalChecked(AnyEvent, frozen=True, tag="FinalChecked"):
    gates: tuple[GateResult, ...]


class CycleStarted(AnyEvent, frozen=True, tag="CycleStarted"):
    stages: tuple[str, ...]
    evidence: str
    by_final_checks: bool = False


class Revived(AnyEvent, frozen=True, tag="Revived"):
    """`resume --retry-blocked` gives these stuck tasks their retries back."""

    tasks: tuple[str, ...]
    stages: tuple[str, ...]
    """The stages that start afresh, because the work that they build on will change."""


class RunStopped(AnyEvent, frozen=True, tag="RunStopped"):
    status: Ending
    reason: str = ""
    verified: bool = False
    unverified: tuple[Unverified, ...] = ()


Event = (
    RunStarted
    | Resumed
    | Said
    | Decided
    | PauseAsked
    | CancelAsked
    | JobStarted
    | JobPlaced
    | Stalled
    | JobFinished
    | JobDropped
    | Throttled
    | Halted
    | TasksAdded
    | StageEnded
    | StageKept
    | AttemptStarted
    | WorkCarried
    | ProposalAccepted
    | HandedIn
    | Asked
    | Cleared
    | Landed
    | AttemptFailed
    | RedAtBase
    | FinalChecked
    | CycleStarted
    | Revived
    | RunStopped
)
OperatorEvent = Said | Decided | PauseAsked | CancelAsked
"""What another process may add to the journal of a run, live or not."""
