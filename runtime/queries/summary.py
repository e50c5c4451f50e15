"""A run as the JSON that `status` and a live run print, and that the text views are drawn from."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, structs

from ...compiler.plan import Json
from ..ecosystems.changed_tests import test_related_paths
from ..model.events import Assignment, GateResult, RedAtBase, Unverified
from ..model.jobs import Category, Usage
from ..model.state import Run, StageRun, Status, Task, TaskState, title_of

_STAND_IN_STATES: dict[str, TaskState] = {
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
        tasks=tuple(task for instance in run.instances for task in _tasks(run, instance)),
        gates=tuple(structs.replace(gate, code="", items=()) for gate in run.final_gates) or _unchecked(run),
        red_at_base=tuple(run.red_at_base.values()),
        waiting_for=tuple(
            Waiting(id=q.id, question=q.text, task=q.task, handoff=q.handoff, retires=q.retires)
            for q in (asked.question for asked in run.waiting_for.values())
        ),
        agent_calls=run.agent_calls,
        usage=run.usage,
        changed_tests=test_related_paths(path for path in run.changes.files if path not in run.created),
        left_off_branch=tuple(path for path in run.base.survey.untracked if path not in run.changes.files),
    )


def with_whole_handoffs(summary: Summary) -> Summary:
    """For a summary that outlives its run's journal, where large handoffs are kept."""
    tasks = (structs.replace(task, handoff=task.handoff and dict(task.handoff)) for task in summary.tasks)
    return structs.replace(summary, tasks=tuple(tasks))


def _tasks(run: Run, instance: StageRun) -> Iterator[TaskSummary]:
    """A stage that has no tasks yet stands for itself, or shows those that wait for approval."""
    stage = instance.stage
    superseded = run.stages[stage.id] is not instance
    if instance.tasks or instance.state not in _STAND_IN_STATES:
        yield from map(_task, instance.tasks)
    elif proposed := not superseded and _proposed(run, stage.id):
        for it in proposed:
            yield TaskSummary(
                id=it.id,
                stage=stage.id,
                cycle=instance.cycle,
                role=it.role,
                state="proposed",
                title=title_of(it),
            )
    elif not (superseded and instance.state == "cancelled"):
        yield TaskSummary(
            id=stage.id,
            stage=stage.id,
            cycle=instance.cycle,
            role=stage.role,
            state=_STAND_IN_STATES[instance.state],
            failures=(FailureSummary(0, "handoff", instance.detail),) if instance.state == "failed" else (),
        )


def _proposed(run: Run, stage: str) -> list[Assignment]:
    return [it for asked in run.waiting_for.values() for it in asked.question.proposed.get(stage, ())]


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


def _unchecked(run: Run) -> tuple[GateResult, ...]:
    """The final checks of a run that has not come to them."""
    stages = (instance.stage for instance in run.stages.values() if instance.state != "skipped")
    of_stages = (gate for stage in stages for gate in stage.gates if gate.kind == "run")
    gates = {gate.name: gate for gate in (*of_stages, *run.plan.gates)}
    return tuple(GateResult(name=name, kind=gate.kind, passed=None) for name, gate in gates.items())
