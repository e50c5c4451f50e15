"""A run as the rows that the page draws. What is long, such as a handoff, is asked for separately."""

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.plan import Json, Limits
from ...runtime.model.events import JobStarted, Question
from ...runtime.model.jobs import Usage, Worked, has_failed
from ...runtime.model.state import Run, StageState, TaskState
from ...runtime.model.worklists import assignable_roles
from ...runtime.queries.summary import Summary, TaskSummary
from ...runtime.queries.waits import wait_reason
from ..views.evidence import caveats, item_gaps, verification
from ..views.formatting import first_line
from ..views.next_steps import steps_page
from ..views.page import Shell, plain
from ..views.status import StatusSnapshot


class Overview(Struct, frozen=True, kw_only=True):
    summary: Summary
    """Without its tasks."""
    updated_at: float
    stopping: str
    limits: Limits
    eval_rounds: int
    fruitless_cycles: int
    cycle_failure: str
    questions: list[Question]
    roles: list[str]
    """Those that a task of a plan may name."""
    verification: str
    caveats: list[list[str]]
    steps: list[Shell]


class StageRow(Struct, frozen=True, kw_only=True):
    id: str
    needs: tuple[str, ...]
    for_each: bool
    state: StageState


class TaskRow(Struct, frozen=True, kw_only=True):
    id: str
    stage: str
    cycle: int
    current: bool
    """No later cycle has replaced it."""
    role: str | None
    state: TaskState
    title: str
    note: str
    needs: tuple[str, ...]
    repair: bool
    attempts: int
    files: int
    added: int
    removed: int
    artifacts: tuple[str, ...]
    started_at: float | None
    ended_at: float | None


class JobRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: str
    task: str | None
    name: str
    cycle: int
    start: float
    end: float | None
    """Both count the seconds that the run was live, so a night's wait takes no room on a timeline."""
    failed: bool = False
    usage: Usage | None = None
    verdict: Json | None = None

    @classmethod
    def of(cls, run: Run, id: int, start: float) -> "JobRow":
        """As the job stands just after an event of its own."""
        job = run.jobs[id]
        started, outcome = job.started, job.outcome
        call = outcome if isinstance(outcome, Worked) and started.executor else None
        handoff = (call.handoff if call else None) or {}
        return cls(
            kind=started.kind,
            task=started.task,
            name=started.role or started.label,
            cycle=run.cycle,
            start=start,
            end=None if job.ended_at is None else run.elapsed,
            failed=outcome is not None and has_failed(outcome),
            usage=call.usage if call else None,
            verdict=handoff if "verdict" in handoff else None,
        )


class Activity(Struct, frozen=True):
    """A job that runs now."""

    job: JobStarted
    started_at: float
    latest_line: str
    worker: str | None
    """None on this machine."""


def overview(snapshot: StatusSnapshot) -> Overview:
    run, summary = snapshot.run, snapshot.summary
    return Overview(
        summary=replace(summary, tasks=(), waiting_for=(), left_off_branch=()),
        updated_at=run.updated_at,
        stopping=snapshot.stopping,
        limits=run.settings.limits,
        eval_rounds=run.eval_rounds,
        fruitless_cycles=run.fruitless_cycles,
        cycle_failure=run.cycle_failure,
        questions=[replace(it.question, proposed={}) for it in run.waiting_for.values()],
        roles=assignable_roles(run.plan),
        verification=plain(verification(summary, item_gaps(run))),
        caveats=[[plain(cell) for cell in row] for row in caveats(summary, 20).rows],
        steps=[block for block in steps_page(run) if isinstance(block, Shell)],
    )


def stage_rows(run: Run) -> dict[str, StageRow]:
    return {
        id: StageRow(
            id=id,
            needs=stage.needs,
            for_each=stage.for_each is not None,
            state=run.stages[id].state,
        )
        for id, stage in run.plan.stages.items()
    }


def task_key(task: TaskSummary) -> str:
    return f"{task.cycle}:{task.id}"


def task_rows(snapshot: StatusSnapshot) -> dict[str, TaskRow]:
    run = snapshot.run
    asking = {it.question.task for it in run.waiting_for.values()}
    proposed = (it.question.proposed.values() for it in run.waiting_for.values())
    assignments = {id: task.assignment for id, task in run.tasks.items()}
    assignments |= {it.id: it for stages in proposed for tasks in stages for it in tasks}
    current = set(map(task_key, snapshot.tasks))
    return {
        (key := task_key(task)): TaskRow(
            id=task.id,
            stage=task.stage,
            cycle=task.cycle,
            current=key in current,
            role=task.role,
            state=task.state,
            title=first_line(task.title),
            note="waits for you" if task.id in asking and key in current else _note(run, task),
            needs=assignments[task.id].needs if task.id in assignments else (),
            repair=task.id in assignments and assignments[task.id].repair,
            attempts=task.attempts,
            files=len(task.files),
            added=task.added,
            removed=task.removed,
            artifacts=task.artifacts,
            started_at=task.started_at,
            ended_at=task.ended_at,
        )
        for task in snapshot.summary.tasks
    }


def activities(snapshot: StatusSnapshot) -> list[Activity]:
    jobs = snapshot.run.running.values() if snapshot.is_live else ()
    return [
        Activity(job.started, job.started_at, snapshot.latest_line(job.started.job), job.worker)
        for job in jobs
    ]


def _note(run: Run, task: TaskSummary) -> str:
    if task.state == "pending":
        return wait_reason(run, task.id)
    if task.failures and task.state != "done":
        return f"{task.failures[-1].category}: {first_line(task.failures[-1].detail)}"
    return first_line((task.handoff or {}).get("summary", ""))
