"""Asks a person for approval. A decision holds only for the attempt or the tree that it was given on."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ...compiler import expressions
from ...compiler.errors import EvaluationError
from ...compiler.plan import ApprovalGate, Json
from ..model.events import Asked, Assignment, Decided, GateResult, Question
from ..model.jobs import failure_items
from ..model.state import Run, Task
from . import assignments, keys
from .merges import ReviewTarget
from .rule_context import AttemptError, RuleContext
from .scope import RunScope
from .topics import QuestionAnswered


def ask_gate_approval(
    context: RuleContext, gate: ApprovalGate, target: ReviewTarget, scope: RunScope
) -> GateResult:
    run, task = context.run, target.task
    text = scope.render(gate.question)
    key = keys.gate_question(run, text, task, target.after.tree)

    def make_question() -> Question:
        # If the task changed nothing, as an evaluation does, the person sees all that has landed.
        diff = target.diff or (run.base.commit.id, target.after.id)
        retires = task.assignment.retires if task else tuple(run.retired)
        return replace(_new_question(run, key, text, task), diff=diff, retires=retires)

    _wait_for_approval(context, key, make_question)
    return GateResult(name=gate.name, kind="approval", passed=True, tree=target.after.tree)


def ask_plan_approval(context: RuleContext, task: Task) -> Json | None:
    """Under `approve`, waits until the task's worklist is approved. Returns the person's edit, if any."""
    run = context.run
    if not run.makes_plan(task):
        return None
    key = keys.plan_question(task)
    needs_approval = run.settings.autonomy == "approve" and task.handoff and task.handoff["tasks"]
    # A question that was asked still needs its answer after a resume with another autonomy.
    if not needs_approval and key not in run.asked_questions:
        return None
    return _wait_for_approval(context, key, lambda: _plan_question(run, key, task)).edited


def _wait_for_approval(context: RuleContext, key: str, make_question: Callable[[], Question]) -> Decided:
    if key not in context.run.asked_questions:
        context.record(Asked(make_question()))
    asked = context.run.asked_questions[key]
    if not asked.decision:
        context.wait_for(QuestionAnswered(asked.question.id))
    if not asked.decision.approved:
        reason = asked.decision.reason
        detail = f'Asked "{asked.question.text}", a person said no: {reason}'
        raise AttemptError("rejected", detail, code="rejected", items=failure_items([reason]))
    return asked.decision


def _new_question(run: Run, key: str, text: str, task: Task | None) -> Question:
    number = len(run.asked_questions) + 1
    if not task:
        return Question(id=f"acceptance-{number}", key=key, text=text)
    return Question(id=f"{task.id}-{number}", key=key, text=text, task=task.id, handoff=task.handoff)


def _plan_question(run: Run, key: str, task: Task) -> Question:
    assert task.handoff
    count = len(task.handoff["tasks"])
    noun = "task" if count == 1 else "tasks"
    question = _new_question(run, key, f"Go ahead with this plan of {count} {noun}?", task)
    proposed = _proposed_tasks(run, task)
    retires: list[str] = []
    for stage_tasks in proposed.values():
        for assignment in stage_tasks:
            retires += assignment.retires
    return replace(question, plan=True, proposed=proposed, retires=tuple(dict.fromkeys(retires)))


def _proposed_tasks(run: Run, task: Task) -> dict[str, tuple[Assignment, ...]]:
    """Returns the tasks of each stage that fans out over this plan, as far as they are known now."""
    name = task.stage.id.rpartition(".")[2]
    proposed: dict[str, tuple[Assignment, ...]] = {}
    for stage in run.plan.stages.values():
        if stage.within != task.stage.within or not isinstance(stage.for_each, str):
            continue
        if name in expressions.names(stage.for_each):
            scope = RunScope(run, stage.within, {name: task.handoff})
            with suppress(EvaluationError):
                proposed[stage.id] = assignments.expand_stage(stage, scope)
    return proposed
