"""Turns a run into the rows that the page draws. Long content, such as a handoff, is fetched separately."""

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.plan import Json, Limits
from ...runtime.model.events import JobStarted, Question
from ...runtime.model.jobs import Usage, Worked, has_failed
from ...runtime.model.state import Run, StageState, TaskState
from ...runtime.model.worklists import assignable_roles
from ...runtime.queries.summary import Summary, TaskSummary
from ...runtime.queries.waits import outage_notices, wait_reason
from ..views.evidence import caveats, item_gaps, verification
from ..views.formatting import first_line
from ..views.next_steps import steps_page
from ..views.page import Shell, plain
from ..views.status import StatusSnapshot


class Overview(Struct, frozen=True, kw_only=True):
    summary: Summary
    """The summary without its tasks, which are sent as rows."""
    updated_at: float
    stopping: str
    outages: list[str]
    limits: Limits
    eval_rounds: int
    fruitless_cycles: int
    cycle_failure: str
    questions: list[Question]
    roles: list[str]
    """The roles that a task in a plan may name."""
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
    """Whether this is the task's latest cycle."""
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
    """`start` and `end` count only the seconds that the run was live, so a pause is not on the timeline."""
    failed: bool = False
    usage: Usage | None = None
    verdict: Json | None = None

    @classmethod
    def of(cls, run: Run, id: int, start: float) -> "JobRow":
        """Builds the row from the run as it is just after the job started or ended."""
        job = run.jobs[id]
        started, outcome = job.started, job.outcome
        call = outcome if isinstance(outcome, Worked) and started.executor else None
        verdict = None
        if call and call.handoff and "verdict" in call.handoff:
            verdict = call.handoff
        return cls(
            kind=started.kind,
            task=started.task,
            name=started.role or started.label,
            cycle=run.cycle,
            start=start,
            end=None if job.ended_at is None else run.elapsed,
            failed=outcome is not None and has_failed(outcome),
            usage=call.usage if call else None,
            verdict=verdict,
        )


class Activity(Struct, frozen=True):
    """A job that runs now."""

    job: JobStarted
    started_at: float
    latest_line: str
    worker: str | None
    """The remote worker's name, or None for a job on this machine."""


def overview(snapshot: StatusSnapshot) -> Overview:
    run, summary = snapshot.run, snapshot.summary
    caveat_rows = [[plain(label), plain(names)] for label, names in caveats(summary, 20).rows]
    return Overview(
        summary=replace(summary, tasks=(), waiting_for=(), left_off_branch=()),
        updated_at=run.updated_at,
        stopping=snapshot.stopping,
        outages=outage_notices(run),
        limits=run.settings.limits,
        eval_rounds=run.eval_rounds,
        fruitless_cycles=run.fruitless_cycles,
        cycle_failure=run.cycle_failure,
        questions=[replace(asked.question, proposed={}) for asked in run.waiting_for.values()],
        roles=assignable_roles(run.plan),
        verification=plain(verification(summary, item_gaps(run))),
        caveats=caveat_rows,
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
    assignments = {id: task.assignment for id, task in run.tasks.items()}
    asking: set[str | None] = set()
    for asked in run.waiting_for.values():
        asking.add(asked.question.task)
        for proposed in asked.question.proposed.values():
            assignments.update({assignment.id: assignment for assignment in proposed})
    current = set(map(task_key, snapshot.tasks))
    rows: dict[str, TaskRow] = {}
    for task in snapshot.summary.tasks:
        key = task_key(task)
        assignment = assignments.get(task.id)
        rows[key] = TaskRow(
            id=task.id,
            stage=task.stage,
            cycle=task.cycle,
            current=key in current,
            role=task.role,
            state=task.state,
            title=first_line(task.title),
            note="waits for you" if task.id in asking and key in current else _task_note(run, task),
            needs=assignment.needs if assignment else (),
            repair=assignment.repair if assignment else False,
            attempts=task.attempts,
            files=len(task.files),
            added=task.added,
            removed=task.removed,
            artifacts=task.artifacts,
            started_at=task.started_at,
            ended_at=task.ended_at,
        )
    return rows


def activities(snapshot: StatusSnapshot) -> list[Activity]:
    jobs = snapshot.run.running.values() if snapshot.is_live else ()
    return [
        Activity(job.started, job.started_at, snapshot.latest_line(job.started.job), job.worker)
        for job in jobs
    ]


def _task_note(run: Run, task: TaskSummary) -> str:
    if task.state == "pending":
        return wait_reason(run, task.id)
    if task.failures and task.state != "done":
        return f"{task.failures[-1].category}: {first_line(task.failures[-1].detail)}"
    return first_line((task.handoff or {}).get("summary", ""))
