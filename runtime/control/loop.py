"""The one loop of a live run: journal what has happened, let the engine decide, carry out its jobs."""

import asyncio
import signal
import time
from collections.abc import Callable, Sequence

from ..dispatch.backend import Perform
from ..engine.api import Engine, EngineStep, acts_once
from ..model.events import Event, JobFinished
from ..model.jobs import CheckJob, Job, Outcome, has_failed
from ..model.state import Run
from ..storage.journal import Journal, JournalEntry

Watch = Callable[[Sequence[JournalEntry]], None]
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TURNS_TO_END = 3
"""Of the event loop: one to see a process exit, one for its job to return, and one to report that."""


class Loop:
    def __init__(self, run: Run, journal: Journal, perform: Perform, watch: Watch) -> None:
        self.run, self.journal, self.perform, self.watch = run, journal, perform, watch
        self._engine = Engine(run)
        self._jobs: dict[int, asyncio.Task[Outcome]] = {}
        self._ended: list[int] = []
        self._noted: list[Event] = []
        self._leaving: set[asyncio.Task[Outcome]] = set()
        self._stirred = asyncio.Event()
        self._interrupted = False
        self._checks: asyncio.Semaphore | None = None

    async def drive(self, first: Sequence[Event] = (), adopted: Sequence[Job] = ()) -> None:
        """Until the run stops or is interrupted. No `perform` outlives this, whatever is raised.

        `adopted` jobs were started before, so they are performed without the engine's asking.
        """
        loop = asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            # Under `nohup` the user has asked for the run to go on.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._interrupt)
        try:
            self._carry_out(EngineStep([], list(adopted), []))
            self._step(first)
            while self.run.status == "running" and not self._interrupted:
                await self._rest()
                self._collect()
        finally:
            for job in self._jobs.values():
                job.cancel()
            await asyncio.gather(*self._jobs.values(), *self._leaving, return_exceptions=True)
        if self.run.status == "running":
            self.run.status = "interrupted"

    def note(self, event: Event) -> None:
        """For what `perform` learns while a job runs."""
        self._noted.append(event)
        self._stirred.set()

    async def _rest(self) -> None:
        """Until something happens, or it is time to look for the operator's commands."""
        interval = self.run.settings.limits.check_interval
        timer = asyncio.get_running_loop().call_later(interval, self._stirred.set)
        await self._stirred.wait()
        timer.cancel()
        # Jobs whose processes have exited already get to share the next step, and its transaction.
        for _ in range(_TURNS_TO_END):
            await asyncio.sleep(0)
        self._stirred.clear()

    def _collect(self) -> None:
        """A job that raises has met a fault of the machine, such as a full disk. The others still count."""
        ended = {id: self._jobs.pop(id) for id in self._ended if id in self._jobs}
        self._ended.clear()
        error = next(filter(None, (job.exception() for job in ended.values())), None)
        self._interrupted |= error is not None
        finished = [JobFinished(id, job.result()) for id, job in ended.items() if not job.exception()]
        # What stops us, such as a shutdown, may be why a job failed. That must not cost it a retry.
        self._step([it for it in finished if not (self._interrupted and has_failed(it.outcome))])
        if error:
            raise error

    def _step(self, happened: Sequence[Event]) -> None:
        now, happened, self._noted = time.time(), [*self._noted, *happened], []
        with self.journal.writing():
            news = self.journal.read_new()
            entries = [JournalEntry(now, event) for event in happened]
            for entry in (*news, *entries):
                self._engine.notice(entry.event, entry.at)
            step = EngineStep([], [], []) if self._interrupted else self._engine.decide(now)
            entries += [JournalEntry(now, event) for event in step.events]
            self.journal.append(entries)
        if any(acts_once(self.run, job) for job in step.jobs):
            # Even after a power cut, a resume must know that this job may have started.
            self.journal.flush()
        self._carry_out(step)
        self.watch([*news, *entries])

    def _carry_out(self, step: EngineStep) -> None:
        for job in filter(None, (self._jobs.pop(id, None) for id in step.dropped)):
            job.cancel()
            self._leaving.add(job)
        for job in step.jobs:
            self._jobs[job.id] = task = asyncio.create_task(self._perform(job))
            task.add_done_callback(lambda _, id=job.id: self._job_ended(id))

    async def _perform(self, job: Job) -> Outcome:
        if not isinstance(job, CheckJob):
            return await self.perform(job)
        # Checks hold no worker, but a thousand suites at once would hold the machine.
        workers = self.run.settings.workers
        self._checks = self._checks or asyncio.Semaphore(3 if workers == "auto" else max(workers, 2))
        async with self._checks:
            return await self.perform(job)

    def _job_ended(self, id: int) -> None:
        self._ended.append(id)
        self._stirred.set()

    def _interrupt(self) -> None:
        self._interrupted = True
        self._stirred.set()
