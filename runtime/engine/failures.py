"""What a failed attempt costs."""

from msgspec.structs import replace

from ..model.events import AttemptFailed
from ..model.state import Task
from . import calls
from .checks import GateFailed
from .rule_context import AttemptError, RuleContext


def fail(context: RuleContext, task: Task, error: AttemptError) -> None:
    category = error.failure.category
    out_of_retries = category != "rejected" and task.retries_spent >= task.stage.retries
    # Asking a command again for a person's sake would only bring the same answer.
    unanswerable = category == "rejected" and not task.role
    stuck = error.final or out_of_retries or unanswerable or task.stage.once
    for key in error.spent:
        context.drop(key)
    # A critic's own refusal stays on record. Any other answer of its is asked for afresh.
    if calls.gives_verdict(context.run, task) and not (category == "critic" and error.final):
        context.drop(calls.work_key(context.run, task))
    gates = (replace(error.result, detail=""),) if isinstance(error, GateFailed) else ()
    context.record(AttemptFailed(task.id, error.failure, stuck, gates))
