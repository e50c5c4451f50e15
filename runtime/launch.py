"""Starting a run, and resuming one."""

import asyncio
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ..compiler.plan import Plan
from ..compiler.refusal import Refusal
from . import fold
from . import preflight as checks
from .checkouts.disk import remove
from .choices import Choices, revise
from .events import Event, Resumed, RunStarted
from .git.repository import Repository
from .git.store import Store
from .home import RunFolder, Runs
from .jobs import CommandJob, Job, Outcome, has_failed
from .journal import Entry, Journal
from .large_handoff import with_large_handoff
from .loop import Loop
from .notices import Notifier
from .settings import Settings
from .state import Run
from .venue import Venue, venue_of
from .workshop import Workshop

Watch = Callable[[Run, RunFolder, Sequence[Entry]], None]
LAST_BYTES = 2**20
"""With less than this free, a job's failure is put down to the disk and costs it no retry."""


def start(
    repository: Repository,
    plan: Plan,
    settings: Settings,
    *,
    base: str | None,
    watch: Watch,
    preflight: bool = True,
    home: Path | None = None,
) -> Run:
    _refuse_if_unfit(repository, plan, settings, preflight)
    runs = Runs.of(repository.root, home)
    repository = repository.seeing(untracked=settings.sees_untracked)
    with runs.new() as folder, ExitStack() as on_refusal, ExitStack() as stack:
        on_refusal.callback(remove, folder.path)
        store = Store.create(folder.store, runs.mirror, repository)
        snapshot = store.snapshot(repository, base, plan.team.workspace)
        workshop = stack.enter_context(closing(_workshop(repository, folder, plan, store)))
        started = RunStarted(
            run=folder.id, repository=str(repository.root), plan=plan, settings=settings, base=snapshot
        )

        async def live() -> Run:
            planned = fold.begin(started, 0)
            async with venue_of(settings.runtime, planned, folder, repository, workshop) as venue:
                await venue.open(preflight=preflight)
                if preflight:
                    await venue.try_setup()
                first = Entry(time.time(), started)
                journal = stack.enter_context(closing(Journal.create(folder.journal, first)))
                on_refusal.pop_all()
                return await _drive(journal.load(), folder, journal, venue, watch, told=[first])

        return asyncio.run(live())


def resume(
    repository: Repository,
    folder: RunFolder,
    choices: Choices,
    *,
    retry_blocked: bool,
    watch: Watch,
    preflight: bool = True,
) -> Run:
    with folder.held(), closing(Journal(folder.journal)) as journal:
        run = journal.load()
        if run.status == "cancelled":
            raise Refusal(
                f"Run {run.id} was cancelled.", "Start a new run, or take its work with `apply --partial`."
            )
        if run.status == "passed" and not (retry_blocked and any(it.stuck for it in run.stages.values())):
            return run
        settings = revise(run.plan, run.settings, choices)
        if not run.cancel_asked:
            _refuse_if_unfit(repository, run.plan, settings, preflight)

        async def live(workshop: Workshop) -> Run:
            async with venue_of(settings.runtime, run, folder, repository, workshop) as venue:
                if not run.cancel_asked:
                    await venue.open(preflight=preflight)
                reattached = tuple(job.id for job in venue.adopted)
                resumed = Resumed(settings, retry_blocked, reattached, venue.unstarted)
                return await _drive(run, folder, journal, venue, watch, [resumed])

        with closing(_workshop(repository, folder, run.plan, Store(folder.kept_store()))) as workshop:
            return asyncio.run(live(workshop))


def _refuse_if_unfit(repository: Repository, plan: Plan, settings: Settings, preflight: bool) -> None:
    found = (
        checks.live_problems(plan, settings, repository)
        if preflight
        else [*checks.essentials(plan, settings), *checks.of_dispatch(settings, repository)]
    )
    if found := list(found):
        raise checks.as_one(found)


def _workshop(repository: Repository, folder: RunFolder, plan: Plan, store: Store) -> Workshop:
    return Workshop(folder.path, store, repository, plan.team.workspace, home=folder.runs.home)


def _full_disk(folder: RunFolder) -> str | None:
    is_full = shutil.disk_usage(folder.path).free < LAST_BYTES
    return f"The disk that holds {folder.path} has no room left." if is_full else None


async def _drive(
    run: Run,
    folder: RunFolder,
    journal: Journal,
    venue: Venue,
    watch: Watch,
    first: Sequence[Event] = (),
    told: Sequence[Entry] = (),
) -> Run:
    notifier = Notifier(run, venue.perform)

    async def perform(job: Job) -> Outcome:
        outcome = await venue.perform(job)
        if has_failed(outcome) and (full := _full_disk(folder)):
            raise OSError(full)
        return with_large_handoff(outcome) if isinstance(job, CommandJob) else outcome

    def tell(entries: Sequence[Entry]) -> None:
        notifier.tell(entries)
        watch(run, folder, entries)

    if told:
        tell(told)
    loop = Loop(run, journal, perform, tell)
    venue.follow(run, loop.note)
    try:
        await loop.drive(first, venue.adopted)
    except (OSError, Refusal) as fault:
        # What was decided but could not be journalled has not happened.
        run = journal.load()
        run.status = "interrupted"
        run.reason = f"{_full_disk(folder) or fault}\nNothing is lost: mend that, then resume."
        venue.follow(run, loop.note)
    await notifier.finish()
    if notifier.problem:
        print(f"The team's `notify` command failed: {notifier.problem}", file=sys.stderr)
    return run
