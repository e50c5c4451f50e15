"""Builds and starts the jobs that take a worker, agents and commands, and waits out provider outages."""

from collections.abc import Callable

from msgspec.structs import replace

from ...compiler.plan import DEFAULT_TOOLS, Executor, Handoff, Role
from ..model import stage_order
from ..model.events import WorkCarried
from ..model.jobs import (
    AgentJob,
    Budget,
    Caller,
    CommandJob,
    Job,
    JobKey,
    JobStart,
    Pick,
    Predecessor,
    Worked,
    conversation_of,
    key_kind,
)
from ..model.state import JobRun, Run, Task
from . import briefs, keys, outages
from .briefs import limits, news
from .formatting import paragraphs
from .ownership import expand_globs
from .rule_context import AttemptError, RuleContext
from .scheduler import Scheduler
from .scope import RunScope


def work(context: RuleContext, scheduler: Scheduler, task: Task) -> Worked:
    """Returns the outcome of the task's own agent or command, for its current attempt."""
    run = context.run
    key = keys.work(run, task)
    if not task.role:
        return context.outcome(Worked, key, lambda id: _command_job(scheduler, task, id), task=task)
    role, handoff = run.plan.roles[task.role], run.handoff_of(task)
    assert handoff

    def make_job(id: int) -> AgentJob:
        assert task.attempt
        job = agent_job(run, id, role, handoff, task, _job_start(run, task), briefs.for_work(run, task))
        last = _last_finished(run, key)
        if last and last.outage:
            job = _after_outage(job, task, last)
        if run.is_review(task) and run.landed:
            return replace(job, reviews=(run.base.commit.id, task.attempt.start.id))
        return job

    outcome = run.outcomes.get(key)
    if isinstance(outcome, Worked) and outcome.outage:
        _keep_interrupted_work(context, task, key, outcome)
    return ask_agent(context, scheduler, key, role, make_job, task)


def propose(context: RuleContext, scheduler: Scheduler, task: Task) -> Worked:
    """Asks the task's agent, with read access only, for the plan that `plan_first` requires."""
    run = context.run
    assert task.role
    role = replace(run.plan.roles[task.role], access="read")

    def make_job(id: int) -> AgentJob:
        start = replace(_job_start(run, task), measured=False, artifacts=())
        brief = briefs.for_proposal(run, task)
        return agent_job(run, id, role, run.plan.handoffs["report"], task, start, brief)

    return ask_agent(context, scheduler, keys.proposal(task), role, make_job, task, "plan")


def ask_agent(
    context: RuleContext,
    scheduler: Scheduler,
    key: JobKey,
    role: Role,
    make_job: Callable[[int], AgentJob],
    task: Task | None,
    label: str = "",
) -> Worked:
    """Returns an agent's answer or failure. After an outage it asks again, so it never returns one."""
    executor = executor_of(context.run, role).name

    def claim_and_make_job(id: int) -> AgentJob:
        scheduler.claim(task, executor)
        job = replace(make_job(id), conversation=conversation_of(key))
        return replace(job, follows=_predecessor(context.run, job, key, task))

    while True:
        outcome = context.outcome(Worked, key, claim_and_make_job, label=label, task=task)
        if not outcome.outage:
            return outcome
        context.record(outages.response(context.run, executor, outcome, context.now))
        context.drop(key)


def acts_once(run: Run, job: Job) -> bool:
    """Whether the job is the work of a `once` stage, which must never be repeated unasked."""
    if not isinstance(job, AgentJob | CommandJob):
        return False
    task = run.tasks.get(job.caller.task)
    return task is not None and task.stage.once and run.jobs[job.id].started.key == keys.work(run, task)


def executor_of(run: Run, role: Role) -> Executor:
    if executor := run.settings.executor_of(run.plan, role):
        return executor
    detail = f"The role {role.name} has no executor. Name one with --provider."
    raise AttemptError("executor", detail, final=True)


def agent_job(
    run: Run, id: int, role: Role, handoff: Handoff, task: Task | None, start: JobStart, brief: str
) -> AgentJob:
    executor = executor_of(run, role)
    may_change: tuple[tuple[str, ...], ...] = ()
    env: dict[str, str] = {}
    timeout = run.settings.time_limit(role, task.stage if task and task.role == role.name else None)
    # A stage's settings are for its own role, and not for a critic of its work.
    if task and task.role == role.name:
        env = RunScope.of(run, task).env(task.stage.env)
        owns = task.assignment.owns
        if owns and role.access == "write":
            may_change = (owns.role, owns.stage)
    tools = DEFAULT_TOOLS if role.tools is None else role.tools
    return AgentJob(
        id=id,
        caller=_caller(run, task, role.name),
        role=role,
        executor=executor,
        tools=tuple(run.plan.tools[name] for name in tools if name in run.plan.tools),
        may_change=may_change,
        found=run.base.repo_info.found if role.tools else {},
        context_limit=run.settings.limits.worker_context_limit,
        budget=_budget_left(run),
        start=start,
        brief=brief,
        closing=paragraphs(limits.for_agent(role, timeout), briefs.closing(handoff)),
        schema=handoff.schema,
        env=env,
        timeout=timeout,
        idle_timeout=run.settings.limits.idle_timeout,
    )


def _command_job(scheduler: Scheduler, task: Task, id: int) -> CommandJob:
    scheduler.claim(task, None)
    run, stage = scheduler.run, task.stage
    scope, handoff = RunScope.of(run, task), run.handoff_of(task)
    assert stage.run
    return CommandJob(
        id=id,
        caller=_caller(run, task, None),
        command=scope.command(stage.run),
        start=_job_start(run, task),
        schema=handoff.schema if handoff else None,
        env=scope.env(stage.env),
        timeout=stage.timeout or run.settings.command_timeout or run.settings.agent_timeout,
        idle_timeout=run.settings.limits.idle_timeout,
    )


def _budget_left(run: Run) -> Budget:
    tokens, cost = run.settings.limits.max_tokens, run.settings.limits.max_cost_usd
    if tokens is not None:
        tokens -= run.input_tokens + run.output_tokens
    if cost is not None:
        cost -= run.known_cost or 0
    return Budget(tokens=tokens, cost_usd=cost)


def _job_start(run: Run, task: Task) -> JobStart:
    assert task.attempt
    handed = stage_order.artifacts_for(run, task)
    if draft := stage_order.draft_of(run, task):
        handed += (draft,)
    return JobStart(
        commit=task.attempt.start.id if task.stage.checkout else None,
        carried=task.attempt.carried,
        handed=handed,
        artifacts=expand_globs(run, RunScope.of(run, task).render_all(task.stage.artifacts)),
        # A critic's checkout is measured too, because its pass does not count if it has altered a file.
        measured=bool(task.assignment.owns) or bool(task.role and run.gives_verdict(task)),
    )


def _caller(run: Run, task: Task | None, role: str | None) -> Caller:
    if not task:
        return Caller(run=run.id, task="acceptance", attempt=1, cycle=run.cycle, turn=run.turns[role, None])
    return Caller(
        run=run.id,
        task=task.id,
        attempt=task.attempts,
        cycle=run.cycle,
        item=task.assignment.item,
        turn=run.turns[role, task.id],
    )


def _predecessor(run: Run, job: AgentJob, key: JobKey, task: Task | None) -> Predecessor | None:
    """Returns None where the agent starts afresh, as a critic does who is asked to judge again."""
    last = run.conversations.get(job.conversation)
    if not last:
        return None
    is_same_attempt = last.started.key == key and last.is_unfinished
    is_critic = key_kind(key) == "verdict" or job.reviews is not None
    if is_same_attempt:
        text = news.after_interruption(run, last)
    elif task and last.outcome and not is_critic:
        text = news.for_retry(run, task, last)
    else:
        return None
    return Predecessor(
        job=last.started.job, news=text, is_same_attempt=is_same_attempt, was_interrupted=last.outcome is None
    )


def _last_finished(run: Run, key: JobKey) -> JobRun | None:
    """Returns the latest job with this key that has an outcome, passing over those that were interrupted."""
    last = run.conversations.get(conversation_of(key))
    if not last or last.started.key != key:
        return None
    for job in reversed(run.jobs.values()):
        if job.started.key == key and job.outcome:
            return job
    return None


def _after_outage(job: AgentJob, task: Task, last: JobRun) -> AgentJob:
    """The job gets the artifacts that were written before the outage, as it gets the change."""
    assert isinstance(last.outcome, Worked) and last.outage
    start = job.start
    if last.outcome.artifacts:
        start = replace(start, handed=(*start.handed, last.outcome.artifacts))
    return replace(job, start=start, must_continue=task.stage.once and last.outage.acted)


def _keep_interrupted_work(context: RuleContext, task: Task, key: JobKey, work: Worked) -> None:
    assert work.outage
    if task.stage.once and work.outage.acted and not work.outage.resumable:
        detail = f"The provider stopped serving after the agent had begun to act: {work.outage.detail}"
        raise AttemptError("executor", detail, final=True, forget=[key])
    if work.change and task.assignment.owns:
        context.record(WorkCarried(task.id, Pick(work.change.commit, work.change.files)))
