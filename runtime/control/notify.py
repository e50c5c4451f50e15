"""Sends the major events of a run to the team's `notify` command, one at a time and in order."""

import asyncio
from collections.abc import Sequence

from msgspec import to_builtins

from ...compiler.plan import Json
from ..dispatch.backend import Perform
from ..model import events as e
from ..model.jobs import Done, NotifyJob
from ..model.state import Run
from ..storage.journal import JournalEntry

_JOB_ID = 0
"""The engine numbers its jobs from 1, so the notify command has a log of its own."""


class Notifier:
    def __init__(self, run: Run, perform: Perform) -> None:
        self.run = run
        self.perform = perform
        self.problem = ""
        """Why the command failed, the first time that it did."""
        self._latest: asyncio.Task[None] | None = None

    def send(self, entries: Sequence[JournalEntry]) -> None:
        command = self.run.plan.team.notify
        if not command:
            return
        for entry in entries:
            notice = _notice_for(self.run, entry.event)
            if notice:
                event = {"run": self.run.id, "time": entry.at, **notice}
                job = NotifyJob(id=_JOB_ID, command=command, event=event)
                self._latest = asyncio.create_task(self._send_after(job, self._latest))

    async def finish(self) -> None:
        if self._latest:
            await self._latest

    async def _send_after(self, job: NotifyJob, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await previous
        outcome = await self.perform(job)
        assert isinstance(outcome, Done)
        self.problem = self.problem or outcome.problem


def _notice_for(run: Run, event: e.Event) -> Json | None:
    match event:
        case e.RunStarted():
            return {"event": "started", "blueprint": run.plan.blueprint, "task": run.settings.task}
        case e.Resumed():
            return {"event": "resumed"}
        case e.TasksAdded() if run.plan.stages[event.stage].for_each is not None:
            tasks = [{"id": task.id, "role": task.role, "item": task.item} for task in event.tasks]
            return {"event": "planned", "stage": event.stage, "tasks": tasks}
        case e.StageEnded():
            return {"event": "stage", "stage": event.stage, "state": event.state}
        case e.AttemptFailed(stuck=True):
            failure = event.failure
            return {
                "event": "stuck",
                "task": event.task,
                "category": failure.category,
                "detail": failure.detail,
            }
        case e.Asked():
            return {"event": "question", "id": event.question.id, "question": event.question.text}
        case e.CycleStarted():
            return {"event": "cycle", "cycle": run.cycle, "evidence": event.evidence}
        case e.RunStopped():
            return {
                "event": "stopped",
                "status": event.status,
                "reason": event.reason,
                "verified": event.verified,
                "unverified": to_builtins(event.unverified),
                "branch": run.branch,
            }
        case _:
            return None
