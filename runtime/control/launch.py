"""Starts or resumes a run: checks it, opens its store, journal and backend, and drives the loop."""

import asyncio
import sys
import tempfile
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

from ...compiler.errors import UserError
from ...compiler.installation import extras
from ...compiler.plan import Plan, Runtime
from ..checkouts.disk import remove
from ..checkouts.disk_room import explain_by_full_disk, full_disk
from ..dispatch.backend import Backend, LocalBackend
from ..git.branches import Branches
from ..git.repository import Repository
from ..git.store import Store
from ..model import fold
from ..model.events import Event, Resumed, RunStarted
from ..model.jobs import CommandJob, Job, Outcome
from ..model.settings import Settings
from ..model.state import Run
from ..runner.job_runner import JobRunner
from ..storage.journal import Journal, JournalEntry
from ..storage.large_handoff import with_large_handoff
from ..storage.run_folders import RunFolder, Runs
from .loop import Loop
from .notify import Notifier
from .preflight import combine_errors, essential_problems, live_problems
from .resumed_run import follow_move, remember_specs, with_current_access
from .run_options import RunOptions, revise_settings

Watch = Callable[[Run, RunFolder, Sequence[JournalEntry]], None]
"""A callback that gets each batch of new journal entries, to show progress."""


def start(
    repository: Repository,
    plan: Plan,
    settings: Settings,
    *,
    base: str | None,
    watch: Watch,
    preflight: bool = True,
    home: Path | None = None,
    specs: Path | None = None,
) -> Run:
    """Starts a run and returns it once it stops. `specs` is the folder that the plan was compiled from."""
    _raise_on_problems(repository, plan, settings, preflight)
    runs = Runs.of(repository.root, home)
    repository = repository.with_visibility(untracked=settings.sees_untracked)
    with runs.new() as folder, ExitStack() as unless_started, ExitStack() as stack:
        # A run that fails before its journal exists leaves nothing behind.
        unless_started.callback(remove, folder.path)
        if specs:
            remember_specs(folder.path, repository.root, specs)
        store = Store.create(folder.store, runs.mirror, repository)
        snapshot = store.snapshot(repository, base, plan.team.workspace)
        job_runner = stack.enter_context(closing(_new_job_runner(repository, folder, plan, store)))
        started = RunStarted(
            run=folder.id,
            repository=fold.path_as_text(repository.root),
            plan=plan,
            settings=settings,
            base=snapshot,
        )

        async def run_to_end() -> Run:
            planned = fold.begin(started, 0)
            async with open_backend(settings.runtime, planned, folder, repository, job_runner) as backend:
                await backend.open(preflight=preflight)
                if preflight:
                    await backend.try_setup()
                first = JournalEntry(time.time(), started)
                journal = stack.enter_context(closing(Journal.create(folder.journal, first)))
                unless_started.pop_all()
                return await _drive(journal.load(), folder, journal, backend, watch, recorded=[first])

        return asyncio.run(run_to_end())


def resume(
    repository: Repository,
    folder: RunFolder,
    options: RunOptions,
    *,
    retry_blocked: bool,
    watch: Watch,
    preflight: bool = True,
) -> Run:
    with folder.held(), closing(Journal(folder.journal)) as journal:
        run = journal.load()
        if run.status == "cancelled":
            raise UserError(
                f"Run {run.id} was cancelled.", "Start a new run, or take its work with `apply --partial`."
            )
        has_work_to_retry = retry_blocked and any(stage.stuck for stage in run.stages.values())
        if run.status == "passed" and not has_work_to_retry:
            return Branches(repository.git).review(run)
        follow_move(run, repository.root)
        settings = revise_settings(run.plan, run.settings, options)
        if not run.cancel_asked:
            try:
                run.plan = with_current_access(run.plan, folder.path, repository.root)
            except UserError as error:
                _warn(f"The run keeps the `workspace` that it started with. {error.cause}")
            _raise_on_problems(repository, run.plan, settings, preflight)

        async def run_to_end(job_runner: JobRunner) -> Run:
            async with open_backend(settings.runtime, run, folder, repository, job_runner) as backend:
                if not run.cancel_asked:
                    await backend.open(preflight=preflight)
                reattached = tuple(job.id for job in backend.adopted)
                resumed = Resumed(settings, retry_blocked, reattached, backend.unstarted)
                return await _drive(run, folder, journal, backend, watch, to_record=[resumed])

        with closing(_new_job_runner(repository, folder, run.plan, Store(folder.kept_store()))) as job_runner:
            return asyncio.run(run_to_end(job_runner))


def _raise_on_problems(repository: Repository, plan: Plan, settings: Settings, preflight: bool) -> None:
    if preflight:
        problems = live_problems(plan, settings, repository)
    else:
        problems = essential_problems(plan, settings, repository)
    if problems:
        raise combine_errors(problems)


def _new_job_runner(repository: Repository, folder: RunFolder, plan: Plan, store: Store) -> JobRunner:
    return JobRunner(folder.path, store, repository, plan.team.workspace, home=folder.runs.home)


def _warn(message: str) -> None:
    # The run goes on even if whoever read its stderr has gone.
    with suppress(OSError):
        print(message, file=sys.stderr)


async def _drive(
    run: Run,
    folder: RunFolder,
    journal: Journal,
    backend: Backend,
    watch: Watch,
    *,
    to_record: Sequence[Event] = (),
    recorded: Sequence[JournalEntry] = (),
) -> Run:
    """The loop records `to_record` first. `recorded` is in the journal already, and is only reported."""
    notifier = Notifier(run, backend.perform)
    # A dispatched job has its temporary folder on its worker.
    disks = [folder.path] if run.settings.runtime else [folder.path, Path(tempfile.gettempdir())]

    async def perform(job: Job) -> Outcome:
        began = time.monotonic()
        outcome = await backend.perform(job)
        if full := explain_by_full_disk(outcome, disks, since=began):
            raise OSError(full)
        return with_large_handoff(outcome) if isinstance(job, CommandJob) else outcome

    def report(entries: Sequence[JournalEntry]) -> None:
        notifier.send(entries)
        watch(run, folder, entries)

    if recorded:
        report(recorded)
    loop = Loop(run, journal, perform, report)
    backend.follow(run, loop.note)
    try:
        await loop.drive(to_record, backend.adopted)
    except (OSError, UserError) as error:
        # The run in memory may hold decisions that never reached the journal, so it is read again.
        run = journal.load()
        run.status = "interrupted"
        run.reason = f"{full_disk(disks) or error}\nNothing is lost: mend that, then resume."
        backend.follow(run, loop.note)
    await notifier.finish()
    if run.status == "waiting":
        # A person may have answered since the run stopped, and the closing report must not ask again.
        journal.catch_up(run)
    if notifier.problem:
        _warn(f"The team's `notify` command failed: {notifier.problem}")
    return run


@asynccontextmanager
async def open_backend(
    runtime: Runtime | None, run: Run, folder: RunFolder, repository: Repository, job_runner: JobRunner
) -> AsyncGenerator[Backend]:
    if not runtime:
        yield LocalBackend(run, job_runner)
        return
    extras.require("temporal", "temporalio")
    from ..dispatch.dispatcher import Dispatcher
    from ..dispatch.server import TemporalServer

    # A cancel connects lazily, so that it works even if the server is gone.
    server = await TemporalServer.connect(runtime, lazy=run.cancel_asked)
    async with Dispatcher(run, folder, repository, server, job_runner.perform).monitoring() as dispatcher:
        yield dispatcher
