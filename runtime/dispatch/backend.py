"""The `Backend` protocol, which runs a run's jobs, and its implementation for this machine."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from ..checks.readiness import to_probe
from ..model.events import Event
from ..model.jobs import Job, Outcome
from ..model.state import Run
from ..runner.job_runner import JobRunner

Perform = Callable[[Job], Awaitable[Outcome]]


RecordEvent = Callable[[Event], None]
"""Puts an event in the journal."""


class Backend(Protocol):
    adopted: Sequence[Job]
    """The jobs that an earlier process left running. Performing one only collects its outcome."""
    unstarted: tuple[int, ...]
    """The jobs of an earlier process that cannot have begun."""

    async def open(self, *, preflight: bool) -> None:
        """Raises UserError unless jobs can be started."""

    async def try_setup(self) -> None:
        """Raises UserError unless a checkout can be set up, and the gates' programs start."""

    def follow(self, run: Run, note: RecordEvent) -> None:
        """Hands over the run's live state, and a way to add events to its journal."""

    async def perform(self, job: Job) -> Outcome: ...


class LocalBackend(Backend):
    """Its jobs end with the process, so it leaves none to adopt."""

    def __init__(self, run: Run, job_runner: JobRunner) -> None:
        self.adopted = ()
        self.unstarted = ()
        self._run = run
        self._job_runner = job_runner

    def follow(self, run: Run, note: RecordEvent) -> None:
        self._job_runner.follow(run)

    async def try_setup(self) -> None:
        plan, base = self._run.plan, self._run.base
        await self._job_runner.prepare(base.commit.id, to_probe(plan.all_gates(), base.repo_info.found))

    async def perform(self, job: Job) -> Outcome:
        return await self._job_runner.perform(job)
