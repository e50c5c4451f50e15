"""The queue through which changes reach the tip, and the branch that follows the tip."""

from collections.abc import Sequence
from contextlib import suppress

from ..model.events import GateResult, Landed
from ..model.jobs import Merged, Published, PublishJob, failure_items
from ..model.state import PathLog, Run, Task
from . import checks, locks
from .failures import fail
from .formatting import listing
from .merges import landing_of, merge
from .rule_context import QUEUE, TIP, AttemptError, ReviewTarget, RuleContext, Wait, ask_all

CONFIRM_BRANCH = "publish/confirm"


class LandingQueue:
    """All that waits is checked as one batch, on the tip. A batch that fails is halved."""

    def __init__(self, context: RuleContext) -> None:
        self.context, self.run = context, context.run
        self._batches: list[LandingBatch] = []
        self._has_culprit = False

    def advance(self) -> None:
        while self._batches or self._gather():
            batch = self._batches[-1]
            try:
                self.context.record(batch.landed())
            except AttemptError as error:
                self._batches.pop()
                self._narrow(batch.tasks, error)
            else:
                self._batches.pop()
        self.context.wait_for(QUEUE)

    def _gather(self) -> bool:
        self._batches = [LandingBatch(self.context, list(self.run.queue.values()))] if self.run.queue else []
        self._has_culprit = False
        return bool(self._batches)

    def _narrow(self, tasks: Sequence[Task], error: AttemptError) -> None:
        if middle := len(tasks) // 2:
            self._batches += [
                LandingBatch(self.context, tasks[middle:]),
                LandingBatch(self.context, tasks[:middle]),
            ]
            return
        fail(self.context, tasks[0], error)
        # Most often there is just one, so the rest get one check together. With more, halves cost less.
        if not self._has_culprit and (rest := [it for batch in self._batches[::-1] for it in batch.tasks]):
            self._batches = [LandingBatch(self.context, rest)]
        self._has_culprit = True


class LandingBatch:
    """It keeps what it has learnt, since it is asked again whenever one of its checks ends."""

    def __init__(self, context: RuleContext, tasks: Sequence[Task]) -> None:
        self.context, self.run, self.tasks = context, context.run, tasks
        self._retires = list(dict.fromkeys(test for task in tasks for test in task.assignment.retires))
        self._merged = Merged()
        self._verdicts: list[tuple[GateResult, ...] | AttemptError] = []

    def landed(self) -> Landed:
        if not self._merged.commits:
            self._merged = self._merge()
            # This starts every task's checks, so that they run side by side.
            with suppress(Wait):
                ask_all(self._judge, self.tasks)
        while len(self._verdicts) < len(self.tasks):
            self._verdicts.append(self._judge(self.tasks[len(self._verdicts)]))
        gates: dict[str, tuple[GateResult, ...]] = {}
        for task, verdict in zip(self.tasks, self._verdicts, strict=True):
            if isinstance(verdict, AttemptError):
                raise verdict
            gates |= {task.id: verdict} if verdict else {}
        commits = {task.id: it for task, it in zip(self.tasks, self._merged.commits, strict=True)}
        return Landed(commits, gates, self._merged.remade)

    def _merge(self) -> Merged:
        _check_fit(self.run, self.tasks)
        landings = [landing_of(self.run, task) for task in self.tasks]
        return merge(self.context, self.run.tip, landings, None if self.tasks[1:] else self.tasks[0])

    def _judge(self, task: Task) -> tuple[GateResult, ...] | AttemptError:
        bound, merged = checks.bound_to(task), self._merged.commits[-1]
        try:
            return tuple(checks.judge_task(self.context, task, bound, self.run.tip, merged, self._retires))
        except AttemptError as error:
            return error


class Publisher:
    """Keeps the branch up with what has landed. If git refuses, each further landing tries again."""

    def __init__(self, context: RuleContext) -> None:
        self.context, self.run = context, context.run
        self._key = ""

    def advance(self) -> None:
        run = self.run
        if self._key not in run.running:
            self._key = publish_key(run)
        if run.published < len(run.landed):
            self.context.outcome(Published, self._key, self._job)
        self.context.wait_for(TIP)

    def _job(self, id: int) -> PublishJob:
        run = self.run
        commits = tuple(task.commit.id for task in run.landed[run.published :] if task.commit)
        return PublishJob(id=id, branch=run.branch_name, onto=run.branch_tip, commits=commits)


def publish_key(run: Run) -> str:
    return f"publish/{len(run.landed)}"


def confirm_branch(context: RuleContext) -> Published:
    """Looks at the branch once more as the run ends, since the user may have deleted or changed it."""
    run = context.run

    def make(id: int) -> PublishJob:
        return PublishJob(id=id, branch=run.branch_name, onto=run.branch_tip, commits=())

    return context.outcome(Published, CONFIRM_BRANCH, make)


def trial_merge(context: RuleContext, task: Task) -> ReviewTarget:
    """The task's change on the tip as it was at the hand-in, for critics and people to see."""
    assert task.attempt and task.attempt.onto
    onto = task.attempt.onto
    after = merge(context, onto, [landing_of(context.run, task)], task).commits[0] if task.change else onto
    return ReviewTarget(onto, after, task)


def _check_fit(run: Run, batch: Sequence[Task]) -> None:
    """Ownership keeps changes apart, but for one task's file where another has made a folder."""
    ahead = PathLog()
    for task in batch:
        assert task.attempt
        since = task.attempt.landed_before
        remade = locks.affected(run, task)
        files = (path for path in task.files if path not in remade)
        clashes = [it for it in files if run.changes.changed(it, since=since) or ahead.changed(it, since=0)]
        if clashes:
            raise AttemptError(
                "ownership",
                f"Another task has changed these paths meanwhile:\n{listing(clashes)}",
                code="paths_clash",
                items=failure_items(clashes),
            )
        ahead.add(task.files, 1)
