"""Records a failed attempt, and decides whether its task gets another."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..model.events import AttemptFailed, GateResult
from ..model.jobs import FailureItem, JobKey
from ..model.state import Task
from . import keys
from .rule_context import AttemptError, RuleContext


class GateFailed(AttemptError):
    """A `run` gate is red. A retry runs its check again, because the failure may have been a flake."""

    def __init__(self, result: GateResult, key: JobKey, items: Iterable[FailureItem]) -> None:
        items = [FailureItem(result.name, "gate"), *items]
        super().__init__("gate", result.detail, code="gate_failed", items=items, forget=[key])
        self.result = result


def fail_attempt(context: RuleContext, task: Task, error: AttemptError) -> None:
    stuck = _is_stuck(task, error)
    for key in error.forget:
        context.drop(key)
    # A critic stage's negative verdict stays on record. After any other failure the critic is asked afresh.
    is_negative_verdict = error.failure.category == "critic" and error.final
    if context.run.gives_verdict(task) and not is_negative_verdict:
        context.drop(keys.work(context.run, task))
    gates = (replace(error.result, detail=""),) if isinstance(error, GateFailed) else ()
    context.record(AttemptFailed(task.id, error.failure, stuck, gates))


def _is_stuck(task: Task, error: AttemptError) -> bool:
    if error.final or task.stage.once:
        return True
    if error.failure.category == "rejected":
        # A person's no uses up no retry, but a command would only produce the same result again.
        return not task.role
    return task.retries_spent >= task.stage.retries
