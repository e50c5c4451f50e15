"""The jobs that hold a worker: a task's agent or command, and what an outage does to them."""

from collections.abc import Callable

from msgspec.structs import replace

from ...compiler.plan import DEFAULT_TOOLS, Executor, Handoff, Role
from ..model.events import Halted, Throttled, WorkCarried
from ..model.jobs import AgentJob, Budget, Caller, CommandJob, Job, JobStart, Outage, Pick, Worked
from ..model.state import Run, Task
from . import briefs, stage_order
from .ownership import expand_globs
from .rule_context import AttemptError, RuleContext, job_key
from .scheduler import Scheduler
from .scope import RunScope, handed_on

FIRST_BACKOFF, LONGEST_BACKOFF = 2, 300
MOST_RATE_LIMITS = 12
"""In a row. That is about half an hour of waiting, and more likely a spent quota than a busy minute."""


def executor_of(run: Run, role: Role) -> Executor:
    if executor := run.settings.executor_of(run.plan, role):
        return executor
    raise AttemptError(
        "executor", f"The role {role.name} has no executor. Name one with --provider.", final=True
    )


def handoff_of(run: Run, task: Task) -> Handoff | None:
    return run.plan.handoff_of(task.stage, task.role)


def gives_verdict(run: Run, task: Task) -> bool:
    if not (handoff := handoff_of(run, task)):
        return False
    is_critic = task.role is not None and run.plan.roles[task.role].function == "critic"
    return "verdict" in handoff.family or (is_critic and "verdict" in handoff.schema.get("properties", ()))


def is_review(run: Run, task: Task) -> bool:
    return gives_verdict(run, task) or (
        task.role is not None and run.plan.roles[task.role].function == "critic"
    )


def work_key(run: Run, task: Task) -> str:
    """A critic's work is known by its subject, so the same question gets the recorded verdict."""
    if not (task.role and task.attempt and gives_verdict(run, task)) or task.assignment.owns:
        return f"work/{task.serial}/{task.attempts}"
    sources = stage_order.built_on(run, task.stage)
    about_code = any(other.assignment.owns for source in sources for other in source.tasks)
    plans = [] if about_code else [handed_on(source) for source in sources if source.stage.role]
    target = (task.attempt.start.tree, plans, [pick.commit for pick in handed_to(run, task)])
    return job_key("verdict", task.id, task.role, task.assignment.item, target)


def work(context: RuleContext, scheduler: Scheduler, task: Task) -> Worked:
    run, key = context.run, work_key(context.run, task)
    if not task.role:
        return context.outcome(Worked, key, lambda id: _command_job(scheduler, task, id), task=task)
    role, handoff = run.plan.roles[task.role], handoff_of(run, task)
    assert handoff

    def make(id: int) -> AgentJob:
        judges = is_review(run, task)
        job = agent_job(run, id, role, handoff, task, _start(run, task), briefs.for_work(run, task, judges))
        return replace(job, reviews=(run.base.commit.id, _origin(task)) if judges and run.landed else None)

    if (cut_short := run.outcomes.get(key)) and isinstance(cut_short, Worked) and cut_short.outage:
        _keep_interrupted_work(context, task, key, cut_short)
    return agent(context, scheduler, key, role, make, task)


def propose(context: RuleContext, scheduler: Scheduler, task: Task) -> Worked:
    """The read-only plan that `plan_first` asks for."""
    run = context.run
    assert task.role
    role = replace(run.plan.roles[task.role], access="read")

    def make(id: int) -> AgentJob:
        start = replace(_start(run, task), measured=False, artifacts=())
        return agent_job(
            run, id, role, run.plan.handoffs["report"], task, start, briefs.for_proposal(run, task)
        )

    return agent(context, scheduler, f"proposal/{task.serial}/{task.attempts}", role, make, task, "plan")


def agent(
    context: RuleContext,
    scheduler: Scheduler,
    key: str,
    role: Role,
    make: Callable[[int], AgentJob],
    task: Task | None,
    label: str = "",
) -> Worked:
    """An agent's answer. An outage is waited out, and never comes back from here."""
    executor = executor_of(context.run, role).name

    def claim_and_make(id: int) -> AgentJob:
        scheduler.claim(task, executor)
        return make(id)

    while True:
        outcome = context.outcome(Worked, key, claim_and_make, label=label, task=task)
        if not outcome.outage:
            return outcome
        _wait_out(context, executor, outcome.outage)
        context.drop(key)


def agent_job(
    run: Run, id: int, role: Role, handoff: Handoff, task: Task | None, start: JobStart, brief: str
) -> AgentJob:
    stage = task.stage if task and task.role == role.name else None
    owns = task.assignment.owns if task and stage and role.access == "write" else None
    tools = DEFAULT_TOOLS if role.tools is None else role.tools
    return AgentJob(
        id=id,
        caller=_caller(run, task, role.name),
        role=role,
        executor=executor_of(run, role),
        tools=tuple(run.plan.tools[name] for name in tools if name in run.plan.tools),
        may_change=(owns.role, owns.stage) if owns else (),
        found=run.base.survey.found if role.tools else {},
        context_limit=run.settings.limits.worker_context_limit,
        budget=_budget(run),
        start=start,
        brief=brief,
        closing=briefs.closing(handoff),
        schema=handoff.schema,
        env=RunScope.of(run, task).env(stage.env) if task and stage else {},
        timeout=(stage and stage.timeout) or role.timeout or run.settings.agent_timeout,
        idle_timeout=run.settings.limits.idle_timeout,
    )


def _budget(run: Run) -> Budget:
    tokens, cost = run.settings.limits.max_tokens, run.settings.limits.max_cost_usd
    return Budget(
        tokens=None if tokens is None else tokens - run.input_tokens - run.output_tokens,
        cost_usd=None if cost is None else cost - (run.known_cost or 0),
    )


def _origin(task: Task) -> str:
    assert task.attempt
    return task.attempt.start.id


def handed_to(run: Run, task: Task | None) -> tuple[Pick, ...]:
    """The artifacts of all that the task's stage needs. The final checks get everyone's."""
    if not run.has_artifacts:
        return ()
    stages = stage_order.ancestors(run.plan, task.stage) if task else stage_order.in_order(run.plan)
    makers = [other for stage in stages for other in run.stages[stage.id].tasks]
    makers += [run.tasks[need] for need in task.assignment.needs] if task else []
    return tuple(maker.artifacts for maker in makers if maker.artifacts and maker.state == "done")


def _start(run: Run, task: Task) -> JobStart:
    assert task.attempt
    return JobStart(
        commit=_origin(task) if task.stage.checkout else None,
        carried=task.attempt.carried,
        handed=(*handed_to(run, task), *filter(None, [stage_order.draft_of(run, task)])),
        artifacts=expand_globs(run, RunScope.of(run, task).render_all(task.stage.artifacts)),
        measured=bool(task.assignment.owns) or bool(task.role and gives_verdict(run, task)),
    )


def _caller(run: Run, task: Task | None, role: str | None) -> Caller:
    return Caller(
        run=run.id,
        task=task.id if task else "acceptance",
        attempt=task.attempts if task else 1,
        cycle=run.cycle,
        item=task.assignment.item if task else None,
        turn=run.turns[role, task and task.id],
    )


def _command_job(scheduler: Scheduler, task: Task, id: int) -> CommandJob:
    scheduler.claim(task, None)
    run, stage = scheduler.run, task.stage
    scope, handoff = RunScope.of(run, task), handoff_of(run, task)
    assert stage.run
    return CommandJob(
        id=id,
        caller=_caller(run, task, None),
        command=scope.command(stage.run),
        start=_start(run, task),
        schema=handoff.schema if handoff else None,
        env=scope.env(stage.env),
        timeout=stage.timeout or run.settings.agent_timeout,
        idle_timeout=run.settings.limits.idle_timeout,
    )


def _keep_interrupted_work(context: RuleContext, task: Task, key: str, work: Worked) -> None:
    assert work.outage
    if task.stage.once and work.outage.acted:
        detail = f"The provider stopped serving after the agent had begun to act: {work.outage.detail}"
        raise AttemptError("executor", detail, final=True, spent=[key])
    if work.change and task.assignment.owns:
        context.record(WorkCarried(task.id, Pick(work.change.commit, work.change.files)))


def _wait_out(context: RuleContext, executor: str, outage: Outage) -> None:
    last = context.run.throttles.get(executor)
    # Agents that meet the same limit side by side count once.
    streak = 1 if not last else last.streak + (last.until <= context.now)
    if outage.kind == "login":
        context.record(Halted(f"{executor} could not log in: {outage.detail}\nLog in again, then resume."))
    elif streak > MOST_RATE_LIMITS:
        context.record(Halted(f"{executor} stays rate limited: {outage.detail}\nResume when it has room."))
    else:
        delay = outage.retry_after or min(FIRST_BACKOFF * 2 ** (streak - 1), LONGEST_BACKOFF)
        context.record(Throttled(executor, max(context.now + delay, last.until if last else 0), streak))


def acts_once(run: Run, job: Job) -> bool:
    """Whether the job is the work of a `once` stage, which must never be repeated unasked."""
    if not isinstance(job, AgentJob | CommandJob):
        return False
    task = run.tasks.get(job.caller.task)
    return task is not None and task.stage.once and run.jobs[job.id].started.key == work_key(run, task)
