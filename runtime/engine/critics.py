"""Critic gates, and the critic of a `plan_first` proposal."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ...compiler.plan import CriticGate, Json
from ..model.events import GateResult
from ..model.jobs import AgentJob, FailureItem, JobStart
from ..model.state import Task
from . import audit, briefs, calls
from .formatting import handoff_text, verdict_items, verdict_text
from .rule_context import AttemptError, ReviewTarget, RuleContext, ask_all, job_key
from .scheduler import Scheduler
from .scope import RunScope

FINAL_RETRIES = 2


def judge(
    context: RuleContext,
    scheduler: Scheduler,
    gate: CriticGate,
    target: ReviewTarget,
    scope: RunScope,
    results: Sequence[GateResult],
) -> GateResult:
    run, ask = context.run, scope.render(gate.ask)

    def through(lens: str) -> Json:
        def brief() -> str:
            return briefs.for_review(run, gate.role, target.task, scope, ask, lens, results)

        question = (ask, _without_a_change(target))
        return _verdict(context, scheduler, gate.role, target, question, lens, brief)

    lenses = gate.lenses or ("",)
    summary = _all_pass(gate.role, dict(zip(lenses, ask_all(through, lenses), strict=True)))
    return GateResult(name=gate.name, kind="critic", passed=True, tree=target.after.tree, detail=summary)


def judge_proposal(context: RuleContext, scheduler: Scheduler, task: Task, proposal: Json) -> None:
    role = task.stage.plan_first
    assert role and task.attempt
    target = ReviewTarget(task.attempt.start, task.attempt.start, task)

    def brief() -> str:
        return briefs.for_proposal_review(context.run, role, task, proposal)

    try:
        _all_pass(role, {"": _verdict(context, scheduler, role, target, proposal, "", brief)})
    except AttemptError as error:
        detail = f"{error.failure.detail}\n\nThe plan was:\n{handoff_text(proposal)}"
        raise AttemptError.of(
            replace(error.failure, category="critic", detail=detail), final=error.final, spent=error.spent
        ) from error


def _without_a_change(target: ReviewTarget) -> object:
    """Where a task only reads, what is judged is its answer and its artifacts, not the tree."""
    task = target.task
    if not task:
        return None
    return (None if task.assignment.owns else task.handoff), task.artifacts and task.artifacts.commit


def _verdict(
    context: RuleContext,
    scheduler: Scheduler,
    name: str,
    target: ReviewTarget,
    question: object,
    lens: str,
    brief: Callable[[], str],
) -> Json:
    """A critic that gives no usable verdict is asked again: the worker could do nothing about it."""
    run, task = context.run, target.task
    role = replace(run.plan.roles[name], access="read")
    own = run.plan.handoffs[role.handoff]
    handoff = own if "verdict" in own.schema.get("properties", ()) else run.plan.handoffs["verdict"]
    keys: list[str] = []
    unusable = ""

    def make(id: int) -> AgentJob:
        handed = (*calls.handed_to(run, task), *filter(None, [task and task.artifacts]))
        start = JobStart(commit=target.after.id, handed=handed)
        job = calls.agent_job(run, id, role, handoff, task, start, briefs.with_retry(brief(), unusable))
        reviews = target.diff if target.before != target.after else None
        return replace(job, caller=replace(job.caller, lens=lens), reviews=reviews)

    for turn in range(1 + (task.stage.retries if task else FINAL_RETRIES)):
        keys.append(job_key("verdict", task and task.id, name, question, lens, target.after.tree, turn))
        work = calls.agent(context, scheduler, keys[-1], role, make, task, lens or "review")
        try:
            verdict = audit.answer_of(work)
            audit.check_untouched(work, verdict)
        except AttemptError as error:
            unusable = error.failure.detail
            if error.final:
                break
        else:
            return verdict
    raise AttemptError(
        "critic",
        f"{name} gave no verdict that counts: {unusable}",
        code="no_verdict",
        items=[FailureItem(name, "critic"), FailureItem(unusable, "reason")],
        final=True,
        spent=keys,
    )


def _all_pass(role: str, verdicts: dict[str, Json]) -> str:
    refusals = {lens: verdict for lens, verdict in verdicts.items() if verdict.get("verdict") != "pass"}
    shown = refusals or verdicts
    text = "\n\n".join(
        f"{role}{f' ({lens})' if lens else ''}: {verdict_text(it)}" for lens, it in shown.items()
    )
    if refusals:
        items = [item for verdict in refusals.values() for item in verdict_items(verdict)]
        raise AttemptError(
            "critic",
            text,
            code="verdict_refused",
            items=items,
            final=any(it.get("verdict") == "replan" for it in refusals.values()),
        )
    return text
