"""Questions for a person. A decision holds only for the attempt or the tree that it was given on."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ...compiler import expressions
from ...compiler.evaluation import EvaluationError
from ...compiler.plan import ApprovalGate, Json
from ..events import Asked, Assignment, Decided, GateResult, Question
from ..state import Run, Task
from . import assignments, audit
from .agenda import Agenda, Fault, key_of
from .scope import Scope
from .subject import Subject


def of_gate(agenda: Agenda, gate: ApprovalGate, subject: Subject, scope: Scope) -> GateResult:
    run, task, text = agenda.run, subject.task, scope.render(gate.question)
    key = key_of("approval", text, (task.serial, task.attempts) if task else (run.cycle, subject.after.tree))

    def make() -> Question:
        # A task that changed nothing, such as an evaluation, is about all that has landed.
        diff = subject.diff if subject.before != subject.after else (run.base.commit.id, subject.after.id)
        retires = task.assignment.retires if task else tuple(run.retired)
        return replace(_question(run, key, text, task), diff=diff, retires=retires)

    _approval(agenda, key, make)
    return GateResult(name=gate.name, kind="approval", passed=True, tree=subject.after.tree)


def of_plan(agenda: Agenda, task: Task) -> Json | None:
    """Under `approve`, returns once the task's worklist is approved: with the person's version, if any."""
    run = agenda.run
    if not audit.is_plan(run, task):
        return None
    key = key_of("plan", task.serial, task.attempts)
    needs_approval = run.settings.autonomy == "approve" and task.handoff and task.handoff["tasks"]
    if key not in run.inquiries and not needs_approval:
        return None

    def make() -> Question:
        assert task.handoff
        count, proposed = len(task.handoff["tasks"]), _proposed(run, task)
        text = f"Go ahead with this plan of {count} task{'s' * (count != 1)}?"
        retires = dict.fromkeys(test for tasks in proposed.values() for it in tasks for test in it.retires)
        return replace(_question(run, key, text, task), plan=True, proposed=proposed, retires=tuple(retires))

    return _approval(agenda, key, make).edited


def _approval(agenda: Agenda, key: str, make: Callable[[], Question]) -> Decided:
    if key not in agenda.run.inquiries:
        agenda.record(Asked(make()))
    inquiry = agenda.run.inquiries[key]
    if not inquiry.decision:
        agenda.wait_for(("question", inquiry.question.id))
    if not inquiry.decision.approved:
        raise Fault(
            "rejected", f'Asked "{inquiry.question.text}", a person said no: {inquiry.decision.reason}'
        )
    return inquiry.decision


def _question(run: Run, key: str, text: str, task: Task | None) -> Question:
    id = f"{task.id if task else 'acceptance'}-{len(run.inquiries) + 1}"
    return Question(id=id, key=key, text=text, task=task and task.id, handoff=task and task.handoff)


def _proposed(run: Run, task: Task) -> dict[str, tuple[Assignment, ...]]:
    """The tasks of the stages that fan out over this plan, as far as they can be told now."""
    name = task.stage.id.rpartition(".")[2]
    proposed: dict[str, tuple[Assignment, ...]] = {}
    for stage in run.plan.stages.values():
        source = stage.for_each if stage.within == task.stage.within else None
        if isinstance(source, str) and name in expressions.names(source):
            with suppress(EvaluationError):
                proposed[stage.id] = assignments.unroll(stage, Scope(run, stage.within, {name: task.handoff}))
    return proposed
