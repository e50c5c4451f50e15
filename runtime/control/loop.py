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
"""Turns of the event loop: one to see a process exit, one for its job to return, and one to report that."""


class Loop:
    def __init__(self, run: Run, journal: Journal, perform: Perform, watch: Watch) -> None:
        self.run, self.journal, self.perform, self.watch = run, journal, perform, watch
        self._engine = Engine(run)
        self._jobs: dict[int, asyncio.Task[Outcome]] = {}
        self._ended: list[int] = []
        self._noted: list[Event] = []
        self._cancelled: set[asyncio.Task[Outcome]] = set()
        self._wakeup = asyncio.Event()
        self._interrupted = False
        self._check_slots: asyncio.Semaphore | None = None

    async def drive(self, first: Sequence[Event] = (), adopted: Sequence[Job] = ()) -> None:
        """Drives the run until it stops or is interrupted. No job outlives this call, whatever is raised.

        `first` are events to journal at once. `adopted` are jobs that an earlier process started, which
        the engine therefore does not ask for again.
        """
        loop = asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            # Under `nohup` the user has asked for the run to go on.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._interrupt)
        try:
            self._start_and_cancel_jobs(EngineStep([], list(adopted), []))
            self._step(first)
            while self.run.status == "running" and not self._interrupted:
                await self._sleep()
                self._collect_outcomes()
        finally:
            for job in self._jobs.values():
                job.cancel()
            await asyncio.gather(*self._jobs.values(), *self._cancelled, return_exceptions=True)
        if self.run.status == "running":
            self.run.status = "interrupted"

    def note(self, event: Event) -> None:
        """Queues an event that a running job reports, such as which worker has taken it."""
        self._noted.append(event)
        self._wakeup.set()

    async def _sleep(self) -> None:
        """Sleeps until something happens, or it is time to look in the journal for the user's commands."""
        interval = self.run.settings.limits.check_interval
        timer = asyncio.get_running_loop().call_later(interval, self._wakeup.set)
        await self._wakeup.wait()
        timer.cancel()
        # Jobs whose processes have exited already get to share the next step, and its transaction.
        for _ in range(_TURNS_TO_END):
            await asyncio.sleep(0)
        self._wakeup.clear()

    def _collect_outcomes(self) -> None:
        """A job raises only for a problem of the machine, such as a full disk. The other outcomes count."""
        finished: list[JobFinished] = []
        errors: list[BaseException] = []
        for id in self._ended:
            job = self._jobs.pop(id, None)
            if job is None:
                continue  # The engine has dropped it.
            if error := job.exception():
                errors.append(error)
            else:
                finished.append(JobFinished(id, job.result()))
        self._ended.clear()

        if errors:
            self._interrupted = True
        if self._interrupted:
            # What interrupts the run, such as a shutdown, may be why a job failed. That must cost no retry.
            finished = [event for event in finished if not has_failed(event.outcome)]
        self._step(finished)
        if errors:
            raise errors[0]

    def _step(self, happened: Sequence[Event]) -> None:
        """Journals the events and the engine's decisions in one transaction, and only then acts on them."""
        now = time.time()
        happened = [*self._noted, *happened]
        self._noted = []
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
        self._start_and_cancel_jobs(step)
        self.watch([*news, *entries])

    def _start_and_cancel_jobs(self, step: EngineStep) -> None:
        for id in step.dropped:
            if dropped := self._jobs.pop(id, None):
                dropped.cancel()
                self._cancelled.add(dropped)
        for job in step.jobs:
            self._jobs[job.id] = task = asyncio.create_task(self._perform(job))
            task.add_done_callback(lambda _, id=job.id: self._job_ended(id))

    async def _perform(self, job: Job) -> Outcome:
        if not isinstance(job, CheckJob):
            return await self.perform(job)
        # Checks take no worker, but a thousand suites at once would overload the machine.
        if self._check_slots is None:
            workers = self.run.settings.workers
            self._check_slots = asyncio.Semaphore(3 if workers == "auto" else max(workers, 2))
        async with self._check_slots:
            return await self.perform(job)

    def _job_ended(self, id: int) -> None:
        self._ended.append(id)
        self._wakeup.set()

    def _interrupt(self) -> None:
        self._interrupted = True
        self._wakeup.set()
