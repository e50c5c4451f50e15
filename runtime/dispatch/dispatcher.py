"""The coordinator's side of dispatch: the backend that gives agent, command and check jobs to workers."""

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
from .server import MAX_WORKERS, JobLost, JobNotFound, TemporalServer
from .transport import GitTransport
from .worker_monitor import Declined, WorkerMonitor

_TRIAL_JOB_ID = -1
"""The id of the job that tries the setup on a worker. The engine never uses it."""
MAX_OFFERS = 4
"""How many times a declined job is offered, in case another worker can do it."""
OFFER_SECONDS = 0.2
"""The pause after each offer grows by this."""
_EFFECT_UNKNOWN = (
    "Its worker was lost while this ran ({why}), so what it did to the outside world is unknown. "
    "Look, and if it should run again, resume with --retry-blocked."
)


class Dispatcher(Backend):
    def __init__(
        self, run: Run, folder: RunFolder, repository: Repository, server: TemporalServer, local: Perform
    ) -> None:
        self._run = run
        self._record_event: RecordEvent = _print_stall
        self._folder = folder
        self._repository = repository
        self._server = server
        self._runtime = server.runtime
        self._perform_locally = local
        self._store = Store(folder.store)
        self._remote = Remote.of(locate(self._runtime.git_remote, repository), self._store.folder)
        self._transport = GitTransport(
            self._store.git, self._remote, run.id, sends="orders", receives="letters"
        )
        self._inbox = Inbox(self._transport)
        self._outbox = Outbox(folder)
        self._monitor = WorkerMonitor(run.id, server, self._transport, self._inbox)
        workspace = run.plan.team.workspace
        self._remeasure = CallBatcher(partial(remeasure, self._store, repository.root, workspace))
        self._fatal_error: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        unfinished = self._outbox.unfinished(run)
        self._requests = {sent.job.id: sent.order for sent in unfinished if sent.order}
        """The name of the request for each job that a worker may have."""
        self.adopted = [sent.job for sent in unfinished if sent.order]
        self.unstarted = tuple(sent.job.id for sent in unfinished if not sent.order)

    @asynccontextmanager
    async def monitoring(self) -> AsyncGenerator[Backend]:
        """Follows logs and reports outages while it is open. On exit it leaves only what a resume needs."""

        def report_stall(reason: str) -> None:
            self._record_event(Stalled(reason))

        monitors = [
            asyncio.create_task(self._inbox.poll_forever()),
            asyncio.create_task(self._monitor.raise_if_no_workers()),
            asyncio.create_task(self._monitor.report_stalls(report_stall)),
        ]
        for monitor in monitors:
            monitor.add_done_callback(self._on_monitor_done)
        try:
            yield self
        finally:
            for monitor in monitors:
                monitor.cancel()
            await asyncio.gather(*monitors, return_exceptions=True)
            await self._clean_up()

    async def open(self, *, preflight: bool) -> None:
        base, workspace = self._run.base, self._run.plan.team.workspace
        await self._server.require_namespace()
        await in_thread(self._remote.refs, self._transport.prefix)
        # Adopted jobs may all have ended already, and collecting their outcomes needs no worker.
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
        if not (has_setup or to_probe(plan.all_gates(), base.repo_info.found)):
            return
        trial = CheckJob(id=_TRIAL_JOB_ID, check=Check(commands=(), timeout=0), commit=base.commit.id)
        checked = await self.perform(trial)
        if isinstance(checked, Checked) and checked.passed is False:
            cause, _, remedy = checked.output.rpartition("\n")
            raise UserError(f"On a worker: {cause}", remedy)

    def follow(self, run: Run, note: RecordEvent) -> None:
        self._run, self._record_event = run, note

    async def perform(self, job: Job) -> Outcome:
        if not isinstance(job, RemoteJob):
            return await self._perform_locally(job)
        task = asyncio.create_task(self._run_remotely(job))
        try:
            await asyncio.wait([task, self._fatal_error], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise self._fatal_error.result()
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            if self._is_abandoned(job.id):
                await self._cancel(job.id)

    async def _run_remotely(self, job: RemoteJob) -> Outcome:
        """Sends or adopts the job, and sends it again if it is declined or Temporal forgets it."""
        offers = 0
        while True:
            try:
                request = self._requests.get(job.id) or await self._send(job)
                outcome = await self._await_outcome(job, request)
            except JobLost as lost:
                if acts_once(self._run, job):
                    return Worked(failure=Failure("executor", _EFFECT_UNKNOWN.format(why=lost)))
                self._save_request(job, None)
                if not isinstance(lost, JobNotFound):
                    raise UserError(
                        f"Job {job.id} was begun {MAX_WORKERS} times, and no worker finished it: {lost}",
                        "See what the workers printed.",
                    ) from None
            except Declined:
                self._save_request(job, None)
                offers += 1
                if offers == MAX_OFFERS:
                    raise
                await asyncio.sleep(OFFER_SECONDS * offers)
            else:
                del self._requests[job.id]
                return outcome

    async def _send(self, job: RemoteJob) -> str:
        run = self._run
        name = f"{job.id}-{uuid4().hex[:8]}"
        if job.id == _TRIAL_JOB_ID:
            request = JobRequest(job, trial=run.plan.all_gates())
        else:
            request = make_job_request(job, run.base)
        # The record has no name until a worker could start the job, so a resume knows whether one may have.
        self._save_request(job, None)
        await self._transport.send(name, json.encode(request), commits_of(job))
        self._save_request(job, name)
        arguments = [version(), run.id, self._store.facts.object_format, name]
        await self._server.start(activity_id(run.id, name), arguments, once=acts_once(self._run, job))
        return name

    async def _await_outcome(self, job: RemoteJob, request: str) -> Outcome:
        def on_placed(worker: str) -> None:
            if job.id != _TRIAL_JOB_ID:
                self._record_event(JobPlaced(job.id, worker))

        with self._inbox.following(request, self._folder.log(job.id), on_placed) as updates:
            last = await self._last_update(request, updates)
            reported = updates.outcomes[last]
        if isinstance(job, CheckJob):
            assert isinstance(reported, Checked)
            return replace(reported, output=mask(reported.output))
        assert isinstance(reported, Worked)
        return await self._remeasure(ReportedWork(job, reported))

    async def _last_update(self, request: str, updates: JobUpdates) -> str:
        """Waits for the job to end, and returns the name of the update that holds its outcome."""
        try:
            answer = await self._server.answer(activity_id(self._run.id, request))
        except JobLost:
            # The worker may have pushed its outcome, though the server never heard of it or has forgotten.
            await self._inbox.catch_up()
            if not updates.outcomes:
                raise
            return next(reversed(updates.outcomes))
        if "declined" in answer:
            raise Declined(answer["worker"], answer["declined"])
        await self._inbox.catch_up(answer["letter"])
        return answer["letter"]

    def _save_request(self, job: RemoteJob, request: str | None) -> None:
        self._outbox.put(Sent(job, request), durably=acts_once(self._run, job))
        if request:
            self._requests[job.id] = request
        else:
            self._requests.pop(job.id, None)

    def _is_abandoned(self, id: int) -> bool:
        """Whether the engine has given up on the job. One that is only left for a resume keeps running."""
        return id in self._requests and (id not in self._run.jobs or self._run.jobs[id].ended_at is not None)

    async def _cancel(self, id: int) -> None:
        activity = activity_id(self._run.id, self._requests.pop(id))
        try:
            await self._server.cancel(activity)
            with suppress(JobLost, TimeoutError):
                await asyncio.wait_for(self._server.answer(activity), 3 * UPDATE_INTERVAL)
        except UserError as error:
            print(f"Job {id} may still be running on its worker. {error.cause}", file=sys.stderr)

    def _on_monitor_done(self, monitor: asyncio.Task[None]) -> None:
        """An error in a monitor, such as having no workers, is raised by every `perform` that waits."""
        if monitor.cancelled():
            return
        error = monitor.exception()
        if error and not self._fatal_error.done():
            self._fatal_error.set_result(error)

    async def _clean_up(self) -> None:
        abandoned = [id for id in self._requests if self._is_abandoned(id)]
        await asyncio.gather(*map(self._cancel, abandoned))
        await self._transport.settle()
        unfinished = self._outbox.unfinished(self._run)
        running = [sent for sent in unfinished if sent.order]
        if running:
            advice = "`orchestrate resume` takes their outcomes, and `orchestrate cancel` ends them."
            self._run.reason = (
                f"{self._run.reason}\nJobs that are still out: {len(running)}. {advice}".strip()
            )
        elif self._outbox.is_open:
            removed = await self._remove_refs()
            if removed and not unfinished:
                self._outbox.close()

    async def _remove_refs(self) -> bool:
        try:
            await self._transport.remove(all_senders=True)
        except UserError as error:
            left = f"The refs under {self._transport.prefix} are left for `orchestrate clean`."
            print(left, error.cause, file=sys.stderr)
            return False
        return True


def _print_stall(event: Event) -> None:
    """Reports a stall before the run has a journal to record it in."""
    if isinstance(event, Stalled) and event.reason:
        print(event.reason, file=sys.stderr)
