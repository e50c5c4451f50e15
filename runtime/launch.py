"""Starting a run, and resuming one."""

import asyncio
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ..compiler.plan import Plan
from ..compiler.refusal import Refusal
from . import fold
from . import preflight as checks
from .checkouts.disk import remove
from .choices import Choices, revise
from .disk_room import disk_to_blame, full_disk
from .events import Event, Resumed, RunStarted
from .git.branches import Branches
from .git.repository import Repository
from .git.store import Store
from .home import RunFolder, Runs
from .jobs import CommandJob, Job, Outcome
from .journal import Entry, Journal
from .large_handoff import with_large_handoff
from .loop import Loop
from .notices import Notifier
from .relocation import follow_move
from .resumed_access import remember_specs, with_current_access
from .settings import Settings
from .state import Run
from .venue import Venue, venue_of
from .workshop import Workshop

Watch = Callable[[Run, RunFolder, Sequence[Entry]], None]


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
    """`specs` is the folder that the plan was compiled from."""
    _refuse_if_unfit(repository, plan, settings, preflight)
    runs = Runs.of(repository.root, home)
    repository = repository.seeing(untracked=settings.sees_untracked)
    with runs.new() as folder, ExitStack() as on_refusal, ExitStack() as stack:
        on_refusal.callback(remove, folder.path)
        if specs:
            remember_specs(folder.path, repository.root, specs)
        store = Store.create(folder.store, runs.mirror, repository)
        snapshot = store.snapshot(repository, base, plan.team.workspace)
        workshop = stack.enter_context(closing(_workshop(repository, folder, plan, store)))
        started = RunStarted(
            run=folder.id,
            repository=fold.path_as_text(repository.root),
            plan=plan,
            settings=settings,
            base=snapshot,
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
            return Branches(repository.git).review(run)
        follow_move(run, repository.root)
        settings = revise(run.plan, run.settings, choices)
        if not run.cancel_asked:
            try:
                run.plan = with_current_access(run.plan, folder.path, repository.root)
            except Refusal as refusal:
                _warn(f"The run keeps the `workspace` that it started with. {refusal.cause}")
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


def _warn(message: str) -> None:
    # A run outlives the reader of its progress.
    with suppress(OSError):
        print(message, file=sys.stderr)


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
    # A dispatched job has its temporary folder on its worker.
    disks = [folder.path] if run.settings.runtime else [folder.path, Path(tempfile.gettempdir())]

    async def perform(job: Job) -> Outcome:
        began = time.monotonic()
        outcome = await venue.perform(job)
        if full := disk_to_blame(outcome, disks, since=began):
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
        run.reason = f"{full_disk(disks) or fault}\nNothing is lost: mend that, then resume."
        venue.follow(run, loop.note)
    await notifier.finish()
    if run.status == "waiting":
        # A person may have answered since the run stopped, and the closing report must not ask again.
        journal.catch_up(run)
    if notifier.problem:
        _warn(f"The team's `notify` command failed: {notifier.problem}")
    return run
