"""A run as the JSON that `status` and a live run print, and that the text views are drawn from."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, structs

from ...compiler.plan import Gate, Json
from ..ecosystems.changed_tests import test_related_paths
from ..model.events import Assignment, GateResult, Question, RedAtBase, Unverified
from ..model.jobs import Category, Usage
from ..model.state import Run, StageRun, Status, Task, TaskState, title_of

_PLACEHOLDER_STATES: dict[str, TaskState] = {
    "pending": "pending",
    "skipped": "skipped",
    "failed": "stuck",
    "cancelled": "cancelled",
}


class FailureSummary(Struct, frozen=True):
    attempt: int
    category: Category
    detail: str


class TaskSummary(Struct, frozen=True, kw_only=True):
    id: str
    stage: str
    cycle: int
    role: str | None
    state: TaskState
    title: str = ""
    attempts: int = 0
    files: tuple[str, ...] = ()
    added: int = 0
    removed: int = 0
    granted: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    handoff: Mapping[str, Any] | None = None
    failures: tuple[FailureSummary, ...] = ()
    gates: tuple[GateResult, ...] = ()
    worker: str | None = None
    started_at: float | None = None
    ended_at: float | None = None


class Waiting(Struct, frozen=True, kw_only=True):
    id: str
    question: str
    task: str | None
    handoff: Json | None
    retires: tuple[str, ...]


class Summary(Struct, frozen=True, kw_only=True):
    mode: str = "live"
    run: str
    blueprint: str
    team: str
    provider: str | None
    task: str
    status: Status
    reason: str
    verified: bool
    unverified: tuple[Unverified, ...]
    branch: str | None
    tree: str
    cycles: int
    started_at: float
    elapsed: float
    tasks: tuple[TaskSummary, ...]
    gates: tuple[GateResult, ...]
    red_at_base: tuple[RedAtBase, ...]
    waiting_for: tuple[Waiting, ...]
    agent_calls: int
    usage: Usage
    changed_tests: tuple[str, ...]
    """Tests and test settings of the base that the landed work changed or deleted."""
    left_off_branch: tuple[str, ...]
    """Untracked files that the run saw and no task changed."""


def summarise(run: Run) -> Summary:
    return Summary(
        run=run.id,
        blueprint=run.plan.blueprint,
        team=run.plan.team.name,
        provider=run.settings.provider,
        task=run.settings.task,
        status=run.status,
        reason=run.reason,
        verified=run.verified,
        unverified=run.unverified,
        branch=run.branch,
        tree=run.tip.tree,
        cycles=run.cycle,
        started_at=run.started_at,
        elapsed=run.elapsed,
        tasks=tuple(_all_tasks(run)),
        gates=_final_gates(run),
        red_at_base=tuple(run.red_at_base.values()),
        waiting_for=tuple(_waiting(asked.question) for asked in run.waiting_for.values()),
        agent_calls=run.agent_calls,
        usage=run.usage,
        changed_tests=test_related_paths(path for path in run.changes.files if path not in run.created),
        left_off_branch=tuple(path for path in run.base.repo_info.untracked if path not in run.changes.files),
    )


def with_whole_handoffs(summary: Summary) -> Summary:
    """Loads the large handoffs from the run's journal, for a summary that outlives it."""
    tasks: list[TaskSummary] = []
    for task in summary.tasks:
        handoff = None if task.handoff is None else dict(task.handoff)
        tasks.append(structs.replace(task, handoff=handoff))
    return structs.replace(summary, tasks=tuple(tasks))


def _all_tasks(run: Run) -> Iterator[TaskSummary]:
    for instance in run.instances:
        if instance.tasks:
            yield from map(_task, instance.tasks)
        elif instance.state in _PLACEHOLDER_STATES:
            yield from _placeholders(run, instance)


def _placeholders(run: Run, instance: StageRun) -> Iterator[TaskSummary]:
    """A stage that has no tasks shows those that wait for approval, or else one row for itself."""
    stage = instance.stage
    is_latest = run.stages[stage.id] is instance
    proposed = _proposed(run, stage.id) if is_latest else []
    for assignment in proposed:
        yield TaskSummary(
            id=assignment.id,
            stage=stage.id,
            cycle=instance.cycle,
            role=assignment.role,
            state="proposed",
            title=title_of(assignment),
        )
    was_replaced_unopened = not is_latest and instance.state == "cancelled"
    if proposed or was_replaced_unopened:
        return
    yield TaskSummary(
        id=stage.id,
        stage=stage.id,
        cycle=instance.cycle,
        role=stage.role,
        state=_PLACEHOLDER_STATES[instance.state],
        failures=(FailureSummary(0, "handoff", instance.detail),) if instance.state == "failed" else (),
    )


def _proposed(run: Run, stage: str) -> list[Assignment]:
    proposed: list[Assignment] = []
    for asked in run.waiting_for.values():
        proposed += asked.question.proposed.get(stage, ())
    return proposed


def _waiting(question: Question) -> Waiting:
    return Waiting(
        id=question.id,
        question=question.text,
        task=question.task,
        handoff=question.handoff,
        retires=question.retires,
    )


def _task(task: Task) -> TaskSummary:
    return TaskSummary(
        id=task.id,
        stage=task.stage.id,
        cycle=task.cycle,
        role=task.role,
        state=task.state,
        title=title_of(task.assignment),
        attempts=task.attempts,
        files=task.files,
        added=task.change.added if task.change else 0,
        removed=task.change.removed if task.change else 0,
        granted=task.granted,
        artifacts=task.artifacts.paths if task.artifacts else (),
        handoff=task.answer,
        failures=tuple(
            FailureSummary(failure.attempt, failure.category, failure.detail) for failure in task.failures
        ),
        gates=task.gates,
        worker=task.worker,
        started_at=task.started_at,
        ended_at=task.ended_at,
    )


def _final_gates(run: Run) -> tuple[GateResult, ...]:
    """Returns the results of the final checks, or the gates as not run if the run has not come to them."""
    if run.final_gates:
        # A failure's code and items are not part of the documented JSON.
        return tuple(structs.replace(gate, code="", items=()) for gate in run.final_gates)
    gates: list[Gate] = []
    for instance in run.stages.values():
        if instance.state != "skipped":
            gates += [gate for gate in instance.stage.gates if gate.kind == "run"]
    gates += run.plan.gates
    by_name = {gate.name: gate for gate in gates}
    return tuple(GateResult(name=name, kind=gate.kind, passed=None) for name, gate in by_name.items())
