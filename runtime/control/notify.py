"""The major events of a run, told to the team's `notify` command one at a time, in order."""

import asyncio
from collections.abc import Iterator, Sequence

from msgspec import to_builtins

from ...compiler.plan import Json
from ..dispatch.backend import Perform
from ..model import events as e
from ..model.jobs import Done, NotifyJob
from ..model.state import Run
from ..storage.journal import JournalEntry

LOG = 0
"""No job of the engine's has this id."""


class Notifier:
    def __init__(self, run: Run, perform: Perform) -> None:
        self.run, self.perform = run, perform
        self.problem = ""
        self._latest: asyncio.Task[None] | None = None

    def tell(self, entries: Sequence[JournalEntry]) -> None:
        if not (command := self.run.plan.team.notify):
            return
        for entry in entries:
            for notice in _notices(self.run, entry.event):
                job = NotifyJob(
                    id=LOG, command=command, event={"run": self.run.id, "time": entry.at} | notice
                )
                self._latest = asyncio.create_task(self._send(job, self._latest))

    async def finish(self) -> None:
        if self._latest:
            await self._latest

    async def _send(self, job: NotifyJob, ahead: asyncio.Task[None] | None) -> None:
        if ahead:
            await ahead
        outcome = await self.perform(job)
        assert isinstance(outcome, Done)
        self.problem = self.problem or outcome.problem


def _notices(run: Run, event: e.Event) -> Iterator[Json]:
    match event:
        case e.RunStarted():
            yield {"event": "started", "blueprint": run.plan.blueprint, "task": run.settings.task}
        case e.Resumed():
            yield {"event": "resumed"}
        case e.TasksAdded() if run.plan.stages[event.stage].for_each is not None:
            tasks = [{"id": task.id, "role": task.role, "item": task.item} for task in event.tasks]
            yield {"event": "planned", "stage": event.stage, "tasks": tasks}
        case e.StageEnded():
            yield {"event": "stage", "stage": event.stage, "state": event.state}
        case e.AttemptFailed(stuck=True):
            failure = event.failure
            yield {
                "event": "stuck",
                "task": event.task,
                "category": failure.category,
                "detail": failure.detail,
            }
        case e.Asked():
            yield {"event": "question", "id": event.question.id, "question": event.question.text}
        case e.CycleStarted():
            yield {"event": "cycle", "cycle": run.cycle, "evidence": event.evidence}
        case e.RunStopped():
            result = {"status": event.status, "reason": event.reason, "verified": event.verified}
            yield {
                "event": "stopped",
                **result,
                "unverified": to_builtins(event.unverified),
                "branch": run.branch,
            }
        case _:
            pass
