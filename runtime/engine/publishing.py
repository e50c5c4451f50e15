"""The rule that copies landed commits to the run's branch in the user's repository."""

from ..model.jobs import JobKey, Published, PublishJob
from . import keys
from .rule_context import RuleContext
from .topics import TipMoved


class Publisher:
    """Runs one job at a time. If git refuses to move the branch, each further landing tries again."""

    def __init__(self, context: RuleContext) -> None:
        self.context = context
        self.run = context.run
        self._key: JobKey | None = None

    def advance(self) -> None:
        run = self.run
        if self._key is None or self._key not in run.running:
            self._key = keys.publish(run)
        if run.published < len(run.landed):
            self.context.outcome(Published, self._key, self._make_job)
        self.context.wait_for(TipMoved())

    def _make_job(self, id: int) -> PublishJob:
        run = self.run
        commits = tuple(task.commit.id for task in run.landed[run.published :] if task.commit)
        return PublishJob(id=id, branch=run.branch_name, onto=run.branch_tip, commits=commits)


def confirm_branch(context: RuleContext) -> Published:
    """Looks at the branch once more as the run ends, since the user may have deleted or changed it."""
    run = context.run

    def make_job(id: int) -> PublishJob:
        return PublishJob(id=id, branch=run.branch_name, onto=run.branch_tip, commits=())

    return context.outcome(Published, keys.confirm_branch(), make_job)
