"""Questions for a person. A decision holds only for the attempt or the tree that it was given on."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ...compiler import expressions
from ...compiler.errors import EvaluationError
from ...compiler.plan import ApprovalGate, Json
from ..model.events import Asked, Assignment, Decided, GateResult, Question
from ..model.jobs import failure_items
from ..model.state import Run, Task
from . import assignments, audit
from .rule_context import AttemptError, ReviewTarget, RuleContext, job_key
from .scope import RunScope


def ask_gate_approval(
    context: RuleContext, gate: ApprovalGate, target: ReviewTarget, scope: RunScope
) -> GateResult:
    run, task, text = context.run, target.task, scope.render(gate.question)
    key = job_key("approval", text, (task.serial, task.attempts) if task else (run.cycle, target.after.tree))

    def make() -> Question:
        # A task that changed nothing, such as an evaluation, is about all that has landed.
        diff = target.diff if target.before != target.after else (run.base.commit.id, target.after.id)
        retires = task.assignment.retires if task else tuple(run.retired)
        return replace(_question(run, key, text, task), diff=diff, retires=retires)

    _approval(context, key, make)
    return GateResult(name=gate.name, kind="approval", passed=True, tree=target.after.tree)


def ask_plan_approval(context: RuleContext, task: Task) -> Json | None:
    """Under `approve`, returns once the task's worklist is approved: with the person's version, if any."""
    run = context.run
    if not audit.is_plan(run, task):
        return None
    key = job_key("plan", task.serial, task.attempts)
    needs_approval = run.settings.autonomy == "approve" and task.handoff and task.handoff["tasks"]
    if key not in run.asked_questions and not needs_approval:
        return None

    def make() -> Question:
        assert task.handoff
        count, proposed = len(task.handoff["tasks"]), _proposed(run, task)
        text = f"Go ahead with this plan of {count} task{'s' * (count != 1)}?"
        retires = dict.fromkeys(test for tasks in proposed.values() for it in tasks for test in it.retires)
        return replace(_question(run, key, text, task), plan=True, proposed=proposed, retires=tuple(retires))

    return _approval(context, key, make).edited


def _approval(context: RuleContext, key: str, make: Callable[[], Question]) -> Decided:
    if key not in context.run.asked_questions:
        context.record(Asked(make()))
    asked = context.run.asked_questions[key]
    if not asked.decision:
        context.wait_for(("question", asked.question.id))
    if not asked.decision.approved:
        raise AttemptError(
            "rejected",
            f'Asked "{asked.question.text}", a person said no: {asked.decision.reason}',
            code="rejected",
            items=failure_items([asked.decision.reason]),
        )
    return asked.decision


def _question(run: Run, key: str, text: str, task: Task | None) -> Question:
    id = f"{task.id if task else 'acceptance'}-{len(run.asked_questions) + 1}"
    return Question(id=id, key=key, text=text, task=task and task.id, handoff=task and task.handoff)


def _proposed(run: Run, task: Task) -> dict[str, tuple[Assignment, ...]]:
    """The tasks of the stages that fan out over this plan, as far as they can be told now."""
    name = task.stage.id.rpartition(".")[2]
    proposed: dict[str, tuple[Assignment, ...]] = {}
    for stage in run.plan.stages.values():
        source = stage.for_each if stage.within == task.stage.within else None
        if isinstance(source, str) and name in expressions.names(source):
            with suppress(EvaluationError):
                proposed[stage.id] = assignments.expand_stage(
                    stage, RunScope(run, stage.within, {name: task.handoff})
                )
    return proposed
