"""How each event changes a run. This is only bookkeeping: all decisions are made by the engine."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from msgspec.structs import asdict

from . import events as e
from .jobs import JobKey, Published, Worked, conversation_of
from .state import AskedQuestion, Attempt, FailedAttempt, JobRun, Run, StageRun, Task, TaskState
from .verdict import unmeasured

E = TypeVar("E", bound=e.Event)
_EFFECTS: dict[type[e.Event], Callable[[Run, Any], None]] = {}


def begin(event: e.RunStarted, at: float) -> Run:
    """Returns the run as it stands after its first event."""
    run = Run(
        id=event.run,
        repository=path_from_text(event.repository),
        plan=event.plan,
        settings=event.settings,
        base=event.base,
        tip=event.base.commit,
        branch_tip=event.base.branch_root,
        started_at=at,
        live_since=at,
        updated_at=at,
    )
    _start_new_instances(run, run.plan.stages)
    return run


def path_as_text(path: Path) -> str:
    """Spells a path to be stored. JSON cannot hold a name that is not UTF-8, but it can hold its URL."""
    return str(path) if str(path).isprintable() else path.as_uri()


def path_from_text(text: str) -> str:
    if text.startswith("file://"):
        return os.fsdecode(unquote_to_bytes(text.removeprefix("file://")))
    return text


def apply(run: Run, event: e.Event, at: float) -> None:
    if not isinstance(event, e.OperatorEvent):
        # The time between a stop or a crash and the resume does not count as elapsed.
        if not isinstance(event, e.Resumed):
            run.elapsed += max(at - run.updated_at, 0)
        run.updated_at = at
    _EFFECTS[type(event)](run, event)


def _on(kind: type[E]) -> Callable[[Callable[[Run, E], None]], None]:
    """Registers the decorated function as the effect of one type of event."""

    def register(effect: Callable[[Run, E], None]) -> None:
        _EFFECTS[kind] = effect

    return register


@_on(e.Resumed)
def _(run: Run, event: e.Resumed) -> None:
    run.settings, run.live_since = event.settings, run.updated_at
    run.status, run.reason, run.unverified = "running", "", ()
    run.pause_asked, run.halt = False, ""
    run.stall = ""
    run.throttles.clear()


@_on(e.Said)
def _(run: Run, event: e.Said) -> None:
    run.messages.append(event.text)


@_on(e.Decided)
def _(run: Run, event: e.Decided) -> None:
    # Of two people who answer at once, the first decides.
    if asked := run.waiting_for.pop(event.question, None):
        asked.decision = event


@_on(e.PauseAsked)
def _(run: Run, event: e.PauseAsked) -> None:
    run.pause_asked = True


@_on(e.CancelAsked)
def _(run: Run, event: e.CancelAsked) -> None:
    run.cancel_asked = True


@_on(e.JobStarted)
def _(run: Run, event: e.JobStarted) -> None:
    job = JobRun(started=event, started_at=run.updated_at, landings_at_start=len(run.landed))
    run.jobs[event.job] = run.running[event.key] = job
    run.running_by_kind[event.kind] += 1
    if event.kind == "agent":
        run.agent_calls += 1
        run.conversations[conversation_of(event.key)] = job
        job.messages_before = len(run.messages)
        task = run.tasks.get(event.task or "")
        if task and task.attempt:
            job.attempt_landed_before = task.attempt.landings_at_start


@_on(e.JobPlaced)
def _(run: Run, event: e.JobPlaced) -> None:
    job = run.jobs[event.job]
    job.worker = event.worker
    task = run.tasks.get(job.started.task or "")
    # A task shows where its own work runs, and not where its checks or its critics do.
    if task and job.started.kind != "check" and job.started.role == task.role:
        task.worker = event.worker


@_on(e.Stalled)
def _(run: Run, event: e.Stalled) -> None:
    run.stall = event.reason


@_on(e.JobFinished)
def _(run: Run, event: e.JobFinished) -> None:
    job, outcome = run.jobs[event.job], event.outcome
    _end_job(run, job.started.key)
    job.outcome = run.outcomes[job.started.key] = outcome
    if isinstance(outcome, Worked) and job.started.executor:
        _count_call(run, job.started, outcome)
    elif isinstance(outcome, Published) and not outcome.problem:
        run.published, run.branch_tip = job.landings_at_start, outcome.commit


@_on(e.JobDropped)
def _(run: Run, event: e.JobDropped) -> None:
    run.outcomes.pop(event.key, None)
    if event.key in run.running:
        if run.running[event.key].started.kind == "agent":
            # An agent that is cut off never reports what it has cost.
            run.cost_is_partial = True
        _end_job(run, event.key)


@_on(e.Throttled)
def _(run: Run, event: e.Throttled) -> None:
    run.throttles[event.executor] = event


@_on(e.Halted)
def _(run: Run, event: e.Halted) -> None:
    run.halt = event.reason


@_on(e.TasksAdded)
def _(run: Run, event: e.TasksAdded) -> None:
    instance = run.stages[event.stage]
    instance.state, instance.tip = "running", run.tip
    for assignment in event.tasks:
        run.task_count += 1
        task = Task(assignment=assignment, stage=instance.stage, serial=run.task_count, cycle=run.cycle)
        run.tasks[task.id] = instance.unsettled[task.id] = task
        instance.tasks.append(task)


@_on(e.StageEnded)
def _(run: Run, event: e.StageEnded) -> None:
    instance = run.stages[event.stage]
    instance.state, instance.detail = event.state, event.detail


@_on(e.StageKept)
def _(run: Run, event: e.StageKept) -> None:
    instance = run.stages[event.stage]
    assert instance.earlier
    run.instances.remove(instance)
    run.stages[event.stage] = instance.earlier


@_on(e.AttemptStarted)
def _(run: Run, event: e.AttemptStarted) -> None:
    task = run.working[event.task] = run.tasks[event.task]
    if task.state == "pending":
        task.state, task.landings_at_start, task.started_at = "in_progress", len(run.landed), run.updated_at
    landings_at_start = len(run.landed)
    if task.once_result and task.attempt:
        # The work that this attempt reuses was done on the older tip.
        landings_at_start = task.attempt.landings_at_start
    task.attempt = Attempt(start=run.tip, landings_at_start=landings_at_start, carried=event.carried)
    task.attempts += 1
    task.attempting = True


@_on(e.WorkCarried)
def _(run: Run, event: e.WorkCarried) -> None:
    _attempt(run, event.task).carried = event.carried


@_on(e.ProposalAccepted)
def _(run: Run, event: e.ProposalAccepted) -> None:
    run.tasks[event.task].proposal = event.proposal


@_on(e.HandedIn)
def _(run: Run, event: e.HandedIn) -> None:
    task, attempt = run.tasks[event.task], _attempt(run, event.task)
    work = run.outcomes[event.work] if isinstance(event.work, str) else event.work
    assert isinstance(work, Worked)
    attempt.work, attempt.onto = work, run.tip
    task.answer, task.artifacts = work.handoff, work.artifacts
    task.change = work.change if task.assignment.owns else None
    task.touched.update(task.files)
    task.granted += event.granted
    if task.stage.once and not work.failure and work.handoff and work.handoff["status"] == "done":
        task.once_result = work


@_on(e.Asked)
def _(run: Run, event: e.Asked) -> None:
    question = event.question
    run.asked_questions[question.key] = run.waiting_for[question.id] = AskedQuestion(question, run.updated_at)
    if question.task:
        task = run.tasks[question.task]
        _withdraw_question(run, task)
        task.question = question.id


@_on(e.Cleared)
def _(run: Run, event: e.Cleared) -> None:
    task = run.tasks[event.task]
    _attempt(run, event.task).cleared = True
    _withdraw_question(run, task)
    task.gates, task.checks = event.gates, event.checks
    if event.edited:
        task.answer = event.edited
    if task.change:
        run.queue[task.id] = task
    else:
        _end_task(run, task, "done")


@_on(e.Landed)
def _(run: Run, event: e.Landed) -> None:
    for id, commit in event.commits.items():
        task = run.tasks[id]
        assert task.change
        run.tip = task.commit = commit
        run.landed.append(task)
        run.created.update(path for path in task.change.created if path not in run.changes.files)
        run.changes.add(task.files, len(run.landed))
        # The results of `run` gates on the landed tree replace those on the trial merge.
        kept = tuple(gate for gate in task.gates if gate.kind != "run")
        task.gates = kept + event.gates.get(id, ())
        _end_task(run, task, "done")
    run.changes.add(event.remade, len(run.landed))
    for id in event.commits:
        run.stages[run.tasks[id].stage.id].tip = run.tip
    run.final_gates = ()


@_on(e.AttemptFailed)
def _(run: Run, event: e.AttemptFailed) -> None:
    task, failure = run.tasks[event.task], event.failure
    task.failures.append(FailedAttempt(attempt=task.attempts, **asdict(failure)))
    if failure.category != "rejected":
        task.retries_spent += 1
    task.attempting, task.gates = False, event.gates
    _withdraw_question(run, task)
    run.queue.pop(task.id, None)
    if event.stuck:
        _end_task(run, task, "stuck")
        run.stages[task.stage.id].stuck += 1


@_on(e.RedAtBase)
def _(run: Run, event: e.RedAtBase) -> None:
    run.red_at_base[event.gate] = event


@_on(e.FinalChecked)
def _(run: Run, event: e.FinalChecked) -> None:
    run.final_gates = event.gates


@_on(e.CycleStarted)
def _(run: Run, event: e.CycleStarted) -> None:
    run.fruitless_cycles = run.fruitless_cycles_so_far
    run.landings_at_cycle_start = len(run.landed)
    run.cycle += 1
    if event.by_final_checks:
        run.eval_rounds += 1
    run.cycle_failure, run.final_gates = event.evidence, ()
    _start_new_instances(run, event.stages)


@_on(e.Revived)
def _(run: Run, event: e.Revived) -> None:
    for id in event.tasks:
        task = run.tasks[id]
        task.state, task.retries_spent, task.ended_at = "pending", 0, None
        instance = run.stages[task.stage.id]
        instance.state, instance.detail = "running", ""
        instance.unsettled[task.id] = task
        instance.stuck -= 1
    run.final_gates = ()
    _start_new_instances(run, event.stages)


@_on(e.RunStopped)
def _(run: Run, event: e.RunStopped) -> None:
    run.status, run.reason, run.unverified = event.status, event.reason, event.unverified
    if event.status == "passed" and not event.verified and not event.unverified:
        # Version 0.1.0 stored no reasons, and knew only those that the gates' results give.
        run.unverified = tuple(unmeasured(run.final_gates))
    if event.status == "cancelled":
        run.waiting_for.clear()
        for instance in run.stages.values():
            _cancel(run, instance)


def _attempt(run: Run, task: str) -> Attempt:
    attempt = run.tasks[task].attempt
    assert attempt
    return attempt


def _withdraw_question(run: Run, task: Task) -> None:
    """A resume under other settings can take a task past its question, whose answer would then do nothing."""
    run.waiting_for.pop(task.question, None)


def _end_job(run: Run, key: JobKey) -> None:
    job = run.running.pop(key)
    job.ended_at = run.updated_at
    run.running_by_kind[job.started.kind] -= 1


def _count_call(run: Run, call: e.JobStarted, work: Worked) -> None:
    usage = work.usage
    run.turns[call.role, call.task] += 1
    run.input_tokens += usage.input_tokens
    run.cached_input_tokens += usage.cached_input_tokens
    run.output_tokens += usage.output_tokens
    run.cost_is_estimate |= usage.cost_is_estimate
    if usage.cost_usd is not None:
        run.known_cost = (run.known_cost or 0) + usage.cost_usd
    elif not work.outage or work.outage.acted:
        run.cost_is_partial = True
    throttle = run.throttles.get(call.executor or "")
    if work.outage:
        # A call that the provider did not serve is not charged to `max_agent_calls`.
        run.agent_calls -= 1
        if throttle and work.outage.resumable and usage.output_tokens and throttle.until <= run.updated_at:
            # The provider served the agent for a while, so this outage is not one more in a row.
            del run.throttles[throttle.executor]
    elif throttle and throttle.until <= run.updated_at:
        del run.throttles[throttle.executor]


def _end_task(run: Run, task: Task, state: TaskState) -> None:
    task.state, task.attempting, task.ended_at = state, False, run.updated_at
    for holder in (run.working, run.queue, run.stages[task.stage.id].unsettled):
        holder.pop(task.id, None)
    if state == "done":
        run.finished.append(task)
        run.retired += [test for test in task.assignment.retires if test not in run.retired]


def _cancel(run: Run, instance: StageRun) -> None:
    for task in list(instance.unsettled.values()):
        _end_task(run, task, "cancelled")
    if instance.state in ("pending", "running"):
        instance.state = "cancelled"


def _start_new_instances(run: Run, stages: Iterable[str]) -> None:
    for id in stages:
        if earlier := run.stages.get(id):
            _cancel(run, earlier)
            if not earlier.tasks:
                earlier = earlier.earlier
        run.stages[id] = StageRun(stage=run.plan.stages[id], cycle=run.cycle, earlier=earlier)
        run.instances.append(run.stages[id])
