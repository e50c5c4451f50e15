"""The rule for the queue through which cleared changes reach the tip."""

from collections.abc import Sequence
from contextlib import suppress

from ..model.events import GateResult, Landed
from ..model.jobs import Commit, Merged, failure_items
from ..model.state import PathLog, Run, Task
from . import checks, locks
from .failures import fail_attempt
from .formatting import listing
from .merges import landing_of, merge
from .rule_context import AttemptError, RuleContext, Wait, ask_all
from .topics import QueueChanged


class LandingQueue:
    """Checks all queued changes as one batch, on the tip. A failing batch is halved to find the culprit."""

    def __init__(self, context: RuleContext) -> None:
        self.context = context
        self.run = context.run
        self._batches: list[LandingBatch] = []
        """A stack: the last batch is the one being checked."""
        self._found_culprit = False

    def advance(self) -> None:
        while self._batches or self.run.queue:
            if not self._batches:
                self._batches = [LandingBatch(self.context, list(self.run.queue.values()))]
                self._found_culprit = False
            batch = self._batches[-1]
            try:
                self.context.record(batch.land())
            except AttemptError as error:
                self._batches.pop()
                self._bisect(batch.tasks, error)
            else:
                self._batches.pop()
        self.context.wait_for(QueueChanged())

    def _bisect(self, tasks: Sequence[Task], error: AttemptError) -> None:
        if len(tasks) > 1:
            middle = len(tasks) // 2
            self._batches.append(LandingBatch(self.context, tasks[middle:]))
            self._batches.append(LandingBatch(self.context, tasks[:middle]))
            return

        fail_attempt(self.context, tasks[0], error)
        # There is usually one culprit, so the rest get one check together. With more, halves cost less.
        if not self._found_culprit and self._batches:
            rest: list[Task] = []
            for batch in reversed(self._batches):
                rest += batch.tasks
            self._batches = [LandingBatch(self.context, rest)]
        self._found_culprit = True


class LandingBatch:
    """Keeps its results between passes. Otherwise each finished check would have every task judged again."""

    def __init__(self, context: RuleContext, tasks: Sequence[Task]) -> None:
        self.context = context
        self.run = context.run
        self.tasks = tasks
        retires = [test for task in tasks for test in task.assignment.retires]
        self._retires = list(dict.fromkeys(retires))
        self._merged = Merged()
        self._results: list[tuple[GateResult, ...] | AttemptError] = []

    def land(self) -> Landed:
        """Returns the event that lands the whole batch, or raises the first task's `AttemptError`."""
        if not self._merged.commits:
            self._merged = self._merge()
            # This starts every task's checks, so that they run side by side.
            with suppress(Wait):
                ask_all(self._judge, self.tasks)
        while len(self._results) < len(self.tasks):
            next_task = self.tasks[len(self._results)]
            self._results.append(self._judge(next_task))

        commits: dict[str, Commit] = {}
        gates: dict[str, tuple[GateResult, ...]] = {}
        for task, commit, result in zip(self.tasks, self._merged.commits, self._results, strict=True):
            if isinstance(result, AttemptError):
                raise result
            commits[task.id] = commit
            if result:
                gates[task.id] = result
        return Landed(commits, gates, self._merged.remade)

    def _merge(self) -> Merged:
        _check_for_clashes(self.run, self.tasks)
        landings = [landing_of(self.run, task) for task in self.tasks]
        only_task = self.tasks[0] if len(self.tasks) == 1 else None
        return merge(self.context, self.run.tip, landings, only_task)

    def _judge(self, task: Task) -> tuple[GateResult, ...] | AttemptError:
        gates, merged = checks.bound_to(task), self._merged.commits[-1]
        try:
            return tuple(checks.judge_task(self.context, task, gates, self.run.tip, merged, self._retires))
        except AttemptError as error:
            return error


def _check_for_clashes(run: Run, batch: Sequence[Task]) -> None:
    """Ownership keeps changes apart, except where one task makes a file and another a folder of that name."""
    in_batch = PathLog()
    for task in batch:
        assert task.attempt
        remade = locks.affected(run, task)
        clashes: list[str] = []
        for path in task.files:
            if path in remade:
                continue
            if run.changes.changed(path, since=task.attempt.landings_at_start) or in_batch.changed(
                path, since=0
            ):
                clashes.append(path)
        if clashes:
            detail = f"Another task has changed these paths meanwhile:\n{listing(clashes)}"
            raise AttemptError("ownership", detail, code="paths_clash", items=failure_items(clashes))
        in_batch.add(task.files, 1)
