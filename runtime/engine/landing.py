"""The queue through which changes reach the tip, and the branch that follows the tip."""

from collections.abc import Sequence
from contextlib import suppress

from ..events import GateResult, Landed
from ..jobs import Merged, Published, PublishJob
from ..state import PathLog, Run, Task
from . import checks, locks
from .agenda import QUEUE, TIP, Agenda, Fault, Wait, together
from .failures import fail
from .merges import landing_of, merge
from .prose import listing
from .subject import Subject

CONFIRM_BRANCH = "publish/confirm"


class LandingQueue:
    """All that waits is checked as one batch, on the tip. A batch that fails is halved."""

    def __init__(self, agenda: Agenda) -> None:
        self.agenda, self.run = agenda, agenda.run
        self._batches: list[Batch] = []
        self._has_culprit = False

    def advance(self) -> None:
        while self._batches or self._gather():
            batch = self._batches[-1]
            try:
                self.agenda.record(batch.landed())
            except Fault as fault:
                self._batches.pop()
                self._narrow(batch.tasks, fault)
            else:
                self._batches.pop()
        self.agenda.wait_for(QUEUE)

    def _gather(self) -> bool:
        self._batches = [Batch(self.agenda, list(self.run.queue.values()))] if self.run.queue else []
        self._has_culprit = False
        return bool(self._batches)

    def _narrow(self, tasks: Sequence[Task], fault: Fault) -> None:
        if middle := len(tasks) // 2:
            self._batches += [Batch(self.agenda, tasks[middle:]), Batch(self.agenda, tasks[:middle])]
            return
        fail(self.agenda, tasks[0], fault)
        # Most often there is just one, so the rest get one check together. With more, halves cost less.
        if not self._has_culprit and (rest := [it for batch in self._batches[::-1] for it in batch.tasks]):
            self._batches = [Batch(self.agenda, rest)]
        self._has_culprit = True


class Batch:
    """It keeps what it has learnt, since it is asked again whenever one of its checks ends."""

    def __init__(self, agenda: Agenda, tasks: Sequence[Task]) -> None:
        self.agenda, self.run, self.tasks = agenda, agenda.run, tasks
        self._retires = list(dict.fromkeys(test for task in tasks for test in task.assignment.retires))
        self._merged = Merged()
        self._verdicts: list[tuple[GateResult, ...] | Fault] = []

    def landed(self) -> Landed:
        if not self._merged.commits:
            self._merged = self._merge()
            # This starts every task's checks, so that they run side by side.
            with suppress(Wait):
                together(self._judge, self.tasks)
        while len(self._verdicts) < len(self.tasks):
            self._verdicts.append(self._judge(self.tasks[len(self._verdicts)]))
        gates: dict[str, tuple[GateResult, ...]] = {}
        for task, verdict in zip(self.tasks, self._verdicts, strict=True):
            if isinstance(verdict, Fault):
                raise verdict
            gates |= {task.id: verdict} if verdict else {}
        commits = {task.id: it for task, it in zip(self.tasks, self._merged.commits, strict=True)}
        return Landed(commits, gates, self._merged.remade)

    def _merge(self) -> Merged:
        _check_fit(self.run, self.tasks)
        landings = [landing_of(self.run, task) for task in self.tasks]
        return merge(self.agenda, self.run.tip, landings, None if self.tasks[1:] else self.tasks[0])

    def _judge(self, task: Task) -> tuple[GateResult, ...] | Fault:
        bound, merged = checks.bound_to(task), self._merged.commits[-1]
        try:
            return tuple(checks.judge_task(self.agenda, task, bound, self.run.tip, merged, self._retires))
        except Fault as fault:
            return fault


class Publisher:
    """Keeps the branch up with what has landed. If git refuses, each further landing tries again."""

    def __init__(self, agenda: Agenda) -> None:
        self.agenda, self.run = agenda, agenda.run
        self._key = ""

    def advance(self) -> None:
        run = self.run
        if self._key not in run.running:
            self._key = publish_key(run)
        if run.published < len(run.landed):
            self.agenda.outcome(Published, self._key, self._job)
        self.agenda.wait_for(TIP)

    def _job(self, id: int) -> PublishJob:
        run = self.run
        commits = tuple(task.commit.id for task in run.landed[run.published :] if task.commit)
        return PublishJob(id=id, branch=run.branch_name, onto=run.branch_tip, commits=commits)


def publish_key(run: Run) -> str:
    return f"publish/{len(run.landed)}"


def confirm_branch(agenda: Agenda) -> Published:
    """Looks at the branch once more as the run ends, since the user may have deleted or changed it."""
    run = agenda.run

    def make(id: int) -> PublishJob:
        return PublishJob(id=id, branch=run.branch_name, onto=run.branch_tip, commits=())

    return agenda.outcome(Published, CONFIRM_BRANCH, make)


def trial(agenda: Agenda, task: Task) -> Subject:
    """The task's change on the tip as it was at the hand-in, for critics and people to see."""
    assert task.attempt and task.attempt.onto
    onto = task.attempt.onto
    after = merge(agenda, onto, [landing_of(agenda.run, task)], task).commits[0] if task.change else onto
    return Subject(onto, after, task)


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
            raise Fault("ownership", f"Another task has changed these paths meanwhile:\n{listing(clashes)}")
        ahead.add(task.files, 1)
