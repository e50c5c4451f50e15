"""The coordinator's side: the backend that gives agent, command and check jobs to workers."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from functools import partial
from uuid import uuid4

from msgspec import json
from msgspec.structs import replace

from ...compiler.errors import UserError
from ..checkouts.setup import setup_of
from ..checks.readiness import to_probe
from ..engine.api import acts_once
from ..git.repository import Repository
from ..git.store import Store
from ..model.events import Event, JobPlaced, Stalled
from ..model.jobs import Check, Checked, CheckJob, Failure, Job, Outcome, Worked
from ..model.state import Run
from ..processes.masking import mask
from ..processes.threads import in_thread
from ..storage.run_folders import RunFolder
from .backend import Backend, Perform, RecordEvent
from .batch import CallBatcher
from .inbox import Inbox, JobUpdates
from .messages import RUN_CONFIG, UPDATE_INTERVAL, JobRequest, RemoteJob, activity_id, version
from .outbox import Outbox, Sent
from .payloads import commits_of, make_job_request, make_run_config
from .remeasure import ReportedWork, remeasure
from .remote import Remote, locate
from .server import MOST_WORKERS, JobLost, JobNotFound, TemporalServer
from .transport import GitTransport
from .worker_monitor import Declined, WorkerMonitor

TRIAL = -1
"""No job of the engine's has this id."""
MOST_OFFERS = 4
"""How often a job that a worker declines is offered, in case another worker can do it."""
OFFER_SECONDS = 0.2
"""The pause after each offer grows by this."""
_UNKNOWN = (
    "Its worker was lost while this ran ({why}), so what it did to the outside world is unknown. "
    "Look, and if it should run again, resume with --retry-blocked."
)


class Dispatcher(Backend):
    def __init__(
        self, run: Run, folder: RunFolder, repository: Repository, server: TemporalServer, local: Perform
    ) -> None:
        self._run = run
        self._note: RecordEvent = _print_stall
        self._folder, self._repository, self._server = folder, repository, server
        self._runtime, self._local, self._store = server.runtime, local, Store(folder.store)
        self._remote = Remote.of(locate(self._runtime.git_remote, repository), self._store.folder)
        self._transport = GitTransport(
            self._store.git, self._remote, run.id, sends="orders", receives="letters"
        )
        self._inbox, self._outbox = Inbox(self._transport), Outbox(folder)
        self._monitor = WorkerMonitor(run.id, server, self._transport, self._inbox)
        workspace = run.plan.team.workspace
        self._remeasure = CallBatcher(partial(remeasure, self._store, repository.root, workspace))
        self._fault: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        left = self._outbox.unfinished(run)
        self._orders = {sent.job.id: sent.order for sent in left if sent.order}
        """By job, for those that a worker may have."""
        self.adopted = [sent.job for sent in left if sent.order]
        self.unstarted = tuple(sent.job.id for sent in left if not sent.order)

    @asynccontextmanager
    async def monitoring(self) -> AsyncGenerator[Backend]:
        """Meanwhile logs are followed and outages told. Afterwards only what a resume needs is left."""
        telling = self._monitor.report_stalls(lambda reason: self._note(Stalled(reason)))
        watches = [
            *map(
                asyncio.create_task,
                (self._inbox.poll_forever(), self._monitor.raise_if_no_workers(), telling),
            )
        ]
        for watch in watches:
            watch.add_done_callback(self._give_up)
        try:
            yield self
        finally:
            for watch in watches:
                watch.cancel()
            await asyncio.gather(*watches, return_exceptions=True)
            await self._tidy()

    async def open(self, *, preflight: bool) -> None:
        base, workspace = self._run.base, self._run.plan.team.workspace
        await self._server.require_namespace()
        await in_thread(self._remote.refs, self._transport.prefix)
        # Jobs that are out may all have ended, and their workers with them.
        if preflight and not self.adopted:
            await self._monitor.require_worker()
        run_config = await in_thread(
            make_run_config, self._repository, self._store, base, workspace, self._runtime
        )
        self._outbox.open()
        await self._transport.send(RUN_CONFIG, json.encode(run_config), (run_config.base, run_config.copies))
        self._transport.patience = self._server.patience = self._runtime.patience

    async def try_setup(self) -> None:
        plan, base = self._run.plan, self._run.base
        has_setup = setup_of(plan.team.workspace, self._store.top_level_names(base.commit.id))
        if not (has_setup or to_probe(plan.all_gates(), base.survey.found)):
            return
        trial = CheckJob(id=TRIAL, check=Check(runners=(), timeout=0), commit=base.commit.id)
        if isinstance(checked := await self.perform(trial), Checked) and checked.passed is False:
            cause, _, remedy = checked.output.rpartition("\n")
            raise UserError(f"On a worker: {cause}", remedy)

    def follow(self, run: Run, note: RecordEvent) -> None:
        self._run, self._note = run, note

    async def perform(self, job: Job) -> Outcome:
        if not isinstance(job, RemoteJob):
            return await self._local(job)
        errand = asyncio.create_task(self._errand(job))
        try:
            await asyncio.wait([errand, self._fault], return_when=asyncio.FIRST_COMPLETED)
            if not errand.done():
                raise self._fault.result()
            return errand.result()
        finally:
            errand.cancel()
            await asyncio.gather(errand, return_exceptions=True)
            if self._is_dropped(job.id):
                await self._recall(job.id)

    async def _errand(self, job: RemoteJob) -> Outcome:
        offers = 0
        while True:
            try:
                outcome = await self._outcome(job, self._orders.get(job.id) or await self._send(job))
            except JobLost as lost:
                if acts_once(self._run, job):
                    return Worked(failure=Failure("executor", _UNKNOWN.format(why=lost)))
                self._record(job, None)
                if not isinstance(lost, JobNotFound):
                    raise UserError(
                        f"Job {job.id} was begun {MOST_WORKERS} times, and no worker finished it: {lost}",
                        "See what the workers printed.",
                    ) from None
            except Declined:
                self._record(job, None)
                if (offers := offers + 1) == MOST_OFFERS:
                    raise
                await asyncio.sleep(OFFER_SECONDS * offers)
            else:
                del self._orders[job.id]
                return outcome

    async def _send(self, job: RemoteJob) -> str:
        run, name = self._run, f"{job.id}-{uuid4().hex[:8]}"
        request = (
            JobRequest(job, trial=run.plan.all_gates())
            if job.id == TRIAL
            else make_job_request(job, run.base)
        )
        self._record(job, None)
        await self._transport.send(name, json.encode(request), commits_of(job))
        self._record(job, name)
        arguments = [version(), run.id, self._store.facts.object_format, name]
        await self._server.start(activity_id(run.id, name), arguments, once=acts_once(self._run, job))
        return name

    async def _outcome(self, job: RemoteJob, request: str) -> Outcome:
        def placed(worker: str) -> None:
            if job.id != TRIAL:
                self._note(JobPlaced(job.id, worker))

        with self._inbox.following(request, self._folder.log(job.id), placed) as thread:
            told = thread.outcomes[await self._last_update(request, thread)]
        if isinstance(job, CheckJob):
            assert isinstance(told, Checked)
            return replace(told, output=mask(told.output))
        assert isinstance(told, Worked)
        return await self._remeasure(ReportedWork(job, told))

    async def _last_update(self, request: str, thread: JobUpdates) -> str:
        try:
            answer = await self._server.answer(activity_id(self._run.id, request))
        except JobLost:
            # The work may have come back, though the server has not heard of it, or has forgotten.
            await self._inbox.catch_up()
            if not thread.outcomes:
                raise
            return next(reversed(thread.outcomes))
        if "declined" in answer:
            raise Declined(answer["worker"], answer["declined"])
        await self._inbox.catch_up(answer["letter"])
        return answer["letter"]

    def _record(self, job: RemoteJob, request: str | None) -> None:
        self._outbox.put(Sent(job, request), durably=acts_once(self._run, job))
        if request:
            self._orders[job.id] = request
        else:
            self._orders.pop(job.id, None)

    def _is_dropped(self, id: int) -> bool:
        """Unlike a job that is only left alone, because this process is ending."""
        return id in self._orders and (id not in self._run.jobs or self._run.jobs[id].ended_at is not None)

    async def _recall(self, id: int) -> None:
        activity = activity_id(self._run.id, self._orders.pop(id))
        try:
            await self._server.cancel(activity)
            with suppress(JobLost, TimeoutError):
                await asyncio.wait_for(self._server.answer(activity), 3 * UPDATE_INTERVAL)
        except UserError as error:
            print(f"Job {id} may still be running on its worker. {error.cause}", file=sys.stderr)

    def _give_up(self, watch: asyncio.Task[None]) -> None:
        if not watch.cancelled() and (error := watch.exception()) and not self._fault.done():
            self._fault.set_result(error)

    async def _tidy(self) -> None:
        await asyncio.gather(*(self._recall(id) for id in list(self._orders) if self._is_dropped(id)))
        await self._transport.settle()
        unfinished = self._outbox.unfinished(self._run)
        if out := sum(1 for sent in unfinished if sent.order):
            advice = "`orchestrate resume` takes their outcomes, and `orchestrate cancel` ends them."
            self._run.reason = f"{self._run.reason}\nJobs that are still out: {out}. {advice}".strip()
        elif self._outbox.is_open and await self._remove_refs() and not unfinished:
            self._outbox.close()

    async def _remove_refs(self) -> bool:
        try:
            await self._transport.remove(everyones=True)
        except UserError as error:
            left = f"The refs under {self._transport.prefix} are left for `orchestrate clean`."
            print(left, error.cause, file=sys.stderr)
            return False
        return True


def _print_stall(event: Event) -> None:
    """Until there is a journal."""
    if isinstance(event, Stalled) and event.reason:
        print(event.reason, file=sys.stderr)
