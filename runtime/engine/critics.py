"""Asks a critic for its verdict, for a `critic` gate or on a `plan_first` proposal."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ...compiler.plan import CriticGate, Json
from ..model import stage_order
from ..model.events import GateResult
from ..model.jobs import AgentJob, FailureItem, JobKey, JobStart
from ..model.state import Task
from . import audit, briefs, calls, keys
from .formatting import handoff_text, verdict_items, verdict_text
from .merges import ReviewTarget
from .rule_context import AttemptError, RuleContext, ask_all
from .scheduler import Scheduler
from .scope import RunScope


def judge(
    context: RuleContext,
    scheduler: Scheduler,
    gate: CriticGate,
    target: ReviewTarget,
    scope: RunScope,
    results: Sequence[GateResult],
) -> GateResult:
    ask = scope.render(gate.ask)
    question = (ask, _judged_besides_tree(target.task))

    def verdict_through(lens: str) -> Json:
        def write_brief() -> str:
            return briefs.for_review(context.run, gate.role, target.task, scope, ask, lens, results)

        return _ask_for_verdict(context, scheduler, gate.role, target, question, lens, write_brief)

    lenses = gate.lenses or ("",)
    verdicts = ask_all(verdict_through, lenses)
    summary = _require_passes(gate.role, dict(zip(lenses, verdicts, strict=True)))
    return GateResult(name=gate.name, kind="critic", passed=True, tree=target.after.tree, detail=summary)


def judge_proposal(context: RuleContext, scheduler: Scheduler, task: Task, proposal: Json) -> None:
    critic = task.stage.plan_first
    assert critic and task.attempt
    target = ReviewTarget(task.attempt.start, task.attempt.start, task)

    def write_brief() -> str:
        return briefs.for_proposal_review(context.run, critic, task, proposal)

    try:
        verdict = _ask_for_verdict(context, scheduler, critic, target, proposal, "", write_brief)
        _require_passes(critic, {"": verdict})
    except AttemptError as error:
        detail = f"{error.failure.detail}\n\nThe plan was:\n{handoff_text(proposal)}"
        failure = replace(error.failure, category="critic", detail=detail)
        raise AttemptError.of(failure, final=error.final, forget=error.forget) from error


def _judged_besides_tree(task: Task | None) -> object:
    """A verdict also depends on the task's artifacts, and on its answer if it only reads."""
    if not task:
        return None
    answer = None if task.assignment.owns else task.handoff
    artifacts = task.artifacts.commit if task.artifacts else None
    return answer, artifacts


def _ask_for_verdict(
    context: RuleContext,
    scheduler: Scheduler,
    critic: str,
    target: ReviewTarget,
    question: object,
    lens: str,
    write_brief: Callable[[], str],
) -> Json:
    """Asks again if the critic gives no usable verdict, because the worker could do nothing about that."""
    run, task = context.run, target.task
    role = replace(run.plan.roles[critic], access="read")
    handoff = run.plan.handoffs[role.handoff]
    if "verdict" not in handoff.schema.get("properties", ()):
        handoff = run.plan.handoffs["verdict"]
    asked: list[JobKey] = []
    problem = ""

    def make_job(id: int) -> AgentJob:
        handed = stage_order.artifacts_for(run, task)
        if task and task.artifacts:
            handed += (task.artifacts,)
        start = JobStart(commit=target.after.id, handed=handed)
        job = calls.agent_job(run, id, role, handoff, task, start, briefs.with_retry(write_brief(), problem))
        return replace(job, caller=replace(job.caller, lens=lens), reviews=target.diff)

    retries = task.stage.retries if task else CriticGate.FINAL_RETRIES
    for turn in range(1 + retries):
        key = keys.verdict(task, critic, question, lens, target.after.tree, turn)
        asked.append(key)
        work = calls.ask_agent(context, scheduler, key, role, make_job, task, lens or "review")
        try:
            verdict = audit.answer_of(work)
            audit.check_untouched(work, verdict)
        except AttemptError as error:
            problem = error.failure.detail
            if error.final:
                break
        else:
            return verdict
    detail = f"{critic} gave no verdict that counts: {problem}"
    items = [FailureItem(critic, "critic"), FailureItem(problem, "reason")]
    raise AttemptError("critic", detail, code="no_verdict", items=items, final=True, forget=asked)


def _require_passes(critic: str, verdicts: dict[str, Json]) -> str:
    """Returns the verdicts, which are by lens, as text. Raises with those that are not `pass`, if any."""
    refusals = {lens: verdict for lens, verdict in verdicts.items() if verdict.get("verdict") != "pass"}
    if not refusals:
        return _verdicts_text(critic, verdicts)
    items: list[FailureItem] = []
    for verdict in refusals.values():
        items += verdict_items(verdict)
    needs_new_plan = any(verdict.get("verdict") == "replan" for verdict in refusals.values())
    detail = _verdicts_text(critic, refusals)
    raise AttemptError("critic", detail, code="verdict_refused", items=items, final=needs_new_plan)


def _verdicts_text(critic: str, verdicts: dict[str, Json]) -> str:
    paragraphs: list[str] = []
    for lens, verdict in verdicts.items():
        speaker = f"{critic} ({lens})" if lens else critic
        paragraphs.append(f"{speaker}: {verdict_text(verdict)}")
    return "\n\n".join(paragraphs)
