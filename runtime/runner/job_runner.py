"""Carries out jobs on this machine: prepares a folder, runs the work in it, and measures the result."""

import asyncio
import time
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from ...compiler.errors import UserError
from ...compiler.plan import Workspace
from ..checkouts import disk
from ..checkouts.admission import may_write, with_measurement
from ..checkouts.checkout import Checkout
from ..checkouts.measure import capture_artifacts, measure
from ..checkouts.pool import Pool
from ..checkouts.scratch_dirs import ScratchDirs, clear
from ..checkouts.setup import setup_of
from ..checks.hidden_home import find_obstacle, hides_anything, opening
from ..checks.readiness import refuse_if_missing
from ..checks.run import run_check
from ..context.job_context import JobContext
from ..git.command import GitError
from ..git.publish import publish, without_untracked
from ..git.repository import Repository
from ..git.store import Store, diff_for_review
from ..model.jobs import (
    AgentJob,
    CheckCommand,
    Checked,
    CheckJob,
    CommandJob,
    Done,
    Failure,
    Job,
    JobStart,
    Landing,
    Merged,
    MergeJob,
    NotifyJob,
    Outcome,
    Pick,
    PublishJob,
    WaitJob,
    Worked,
)
from ..model.retry import retry_options
from ..model.state import Run
from ..processes.log import Log
from ..processes.threads import in_thread
from .agent import run_agent
from .command import run_command, run_notify
from .conversations import Conversation, keep_files_of_killed_jobs
from .setup_commands import merge_and_derive, set_up

_FOLDER_REMOVED = Failure("executor", "The job removed the folder that it was working in.")


class JobRunner:
    def __init__(
        self, folder: Path, store: Store, repository: Repository, workspace: Workspace, *, home: Path
    ) -> None:
        self._logs = folder / "logs"
        self._notes = folder / "notes.db"
        self._store = store
        self._repository = repository
        self._workspace = workspace
        self._home = home
        self._readable = (store.folder, store.mirror)
        self._conversations = folder.absolute() / "conversations"
        self._last_conversation_in: dict[Path, str] = {}
        self._run: Run | None = None
        keep_files_of_killed_jobs(self._conversations)
        self._scratch_dirs = ScratchDirs(folder.absolute() / "checkouts")
        # Agents and gates use separate pools, so packages that an agent installs cannot affect a gate.
        self._work_pool = Pool(self._new_checkout, self._is_reserved)
        self._gate_pool = Pool(self._new_checkout)

    def follow(self, run: Run) -> None:
        """Hands over the run's live state, which says whose conversations may still go on."""
        self._run = run

    async def perform(self, job: Job) -> Outcome:
        with closing(Log(self._logs / f"{job.id}.log")) as log:
            match job:
                case AgentJob() | CommandJob():
                    conversation = self._conversation_of(job)
                    if job.start.commit:
                        return await self._work_in_checkout(job, job.start.commit, conversation, log)
                    return await self._work_in_scratch(job, conversation, log)
                case CheckJob():
                    return await self._check(job, log)
                case MergeJob():
                    return await self._merge(job, log)
                case PublishJob():
                    return await in_thread(publish, self._repository, self._store, job)
                case NotifyJob():
                    return await run_notify(job, self._repository.root, log)
                case WaitJob():
                    await _sleep_by_wall_clock(job.seconds)
                    return Done()

    async def prepare(self, commit: str, runners: Sequence[CheckCommand] = ()) -> None:
        """Raises UserError, before any agent is paid, if setup fails or a check's program is missing."""
        names = await in_thread(self._store.top_level_names, commit)
        if not (runners or setup_of(self._workspace, names) or self._store.runs_filters):
            return
        try:
            with closing(Log(self._logs / "setup.log")) as log:
                async with self._use_checkout(self._work_pool, commit, log) as (checkout, context):
                    problem = await set_up(checkout, context, commit)
                    if not problem:
                        for check_command in runners:
                            await refuse_if_missing(check_command, context)
        except GitError as error:
            raise UserError(
                f"The base cannot be checked out: {error}", "Put that right, then try again."
            ) from None
        if problem:
            raise UserError(
                problem,
                "Make that command work in a fresh clone, or name another as `workspace.setup` in the team "
                '("true" for none). Ignored files that it needs go in `workspace.copy`.',
            )

    def close(self) -> None:
        clear(self._scratch_dirs.parent)
        run = self._run
        if run and run.status in ("passed", "failed", "cancelled") and not retry_options(run):
            disk.discard(self._conversations)

    def _conversation_of(self, job: AgentJob | CommandJob) -> Conversation | None:
        if not (isinstance(job, AgentJob) and job.conversation):
            return None
        conversation = Conversation(self._conversations / job.conversation, job)
        if conversation.checkout and not conversation.checkout.is_relative_to(self._conversations.parent):
            conversation.forget()  # The state folder has moved.
        return conversation

    def _is_reserved(self, checkout: Path) -> bool:
        conversation = self._last_conversation_in.get(checkout)
        return bool(conversation and self._run and self._run.may_soon_continue(conversation))

    async def _work_in_checkout(
        self, job: AgentJob | CommandJob, commit: str, conversation: Conversation | None, log: Log
    ) -> Worked:
        start = job.start
        overlaid = await self._overlay(commit, (start.carried, *start.handed)) or commit
        wanted = conversation.checkout if conversation else None
        async with self._use_checkout(self._work_pool, overlaid, log, wanted) as (checkout, context):
            problem = await _set_up_with_overlay(checkout, context, commit, overlaid)
            if problem:
                worked = Worked(failure=Failure("executor", problem))
            else:
                worked = await self._work(job, context, conversation)
            if start.measured and not checkout.exists:
                # The checkout is restored, so that the work of earlier attempts is still measured.
                worked = Worked(failure=_FOLDER_REMOVED, usage=worked.usage)
                await in_thread(checkout.reset, overlaid)
                await in_thread(checkout.rewind, commit)
            worked = await self._with_artifacts(worked, job.start, context, checkout.kept)
            if not start.measured:
                return worked
            measured = await in_thread(measure, checkout, start, commit, _claimed_files(job, worked))
            return with_measurement(job, worked, measured)

    async def _work_in_scratch(
        self, job: AgentJob | CommandJob, conversation: Conversation | None, log: Log
    ) -> Worked:
        """Runs a job that needs no checkout, in a folder that holds only the files handed to it."""
        scratch_dirs = self._scratch_dirs
        scratch = conversation.scratch() if conversation else scratch_dirs.scratch(scratch_dirs.folder)
        async with scratch as folder, scratch_dirs.scratch(scratch_dirs.temp) as temp:
            if handed := await self._overlay(None, job.start.handed):
                await in_thread(self._store.unpack, handed, folder)
            context = self._context(folder, temp, log)
            worked = await self._work(job, context, conversation)
            return await self._with_artifacts(worked, job.start, context, ())

    async def _with_artifacts(
        self, worked: Worked, start: JobStart, context: JobContext, kept: Collection[str]
    ) -> Worked:
        if not start.artifacts:
            return worked
        return replace(
            worked,
            artifacts=await in_thread(capture_artifacts, self._store, context.folder, start.artifacts, kept),
        )

    async def _work(
        self, job: AgentJob | CommandJob, context: JobContext, conversation: Conversation | None
    ) -> Worked:
        if isinstance(job, CommandJob):
            return await run_command(job, context)
        diff = await in_thread(diff_for_review, self._store, *job.reviews) if job.reviews else None
        if not conversation:
            return await run_agent(job, context, diff)
        async with conversation.working_in(context.folder):
            worked = await run_agent(job, context, diff, conversation)
        if conversation.state:
            self._last_conversation_in[context.folder] = job.conversation
        return worked

    async def _check(self, job: CheckJob, log: Log) -> Checked:
        # This context only supplies the sandbox's rules, so it needs no folders of its own.
        context = self._context(self._scratch_dirs.folder, self._scratch_dirs.temp, log)
        if job.red_tests is not None:
            obstacle = await find_obstacle(job.red_tests, context, partial(self._check_isolated, job, log))
            return Checked(passed=None, obstacle=obstacle)
        result = await self._check_isolated(job, log)
        return replace(result, home_hidden=result.passed is False and hides_anything(context))

    async def _check_isolated(self, job: CheckJob, log: Log, readable: Sequence[Path] = ()) -> Checked:
        # This import is late so that a run without checks does not load psutil.
        from ..checks.isolation import IsolatedCheck

        run = partial(self._check_once, job, log, readable)
        return await IsolatedCheck(job, self._store, log, run).result()

    async def _check_once(self, job: CheckJob, log: Log, readable: Sequence[Path]) -> Checked:
        async with self._use_checkout(self._gate_pool, job.commit, log) as (checkout, context):
            context = opening(context, readable)
            rebuilt = checkout.was_built_elsewhere
            if problem := await set_up(checkout, context, job.commit):
                commands = tuple(check_command.command for check_command in job.check.commands)
                return Checked(passed=False, commands=commands, output=problem, unexplained=True)
            return replace(await run_check(job, context), rebuilt=rebuilt)

    async def _merge(self, job: MergeJob, log: Log) -> Merged:
        if job.removed_paths:
            return await in_thread(without_untracked, self._store, job)
        if not (self._workspace.derived or any(landing.locks for landing in job.landings)):
            return Merged(
                commits=await in_thread(self._store.apply_picks, job.onto.id, job.landings, job.time)
            )
        async with self._use_checkout(self._gate_pool, job.onto.id, log) as (checkout, context):
            return await merge_and_derive(job, checkout, context)

    async def _overlay(self, commit: str | None, picks: Sequence[Pick | None]) -> str | None:
        """Returns a commit with the picks applied on top of `commit`, or None if there are no picks."""
        landings = [Landing(pick, "Work so far") for pick in picks if pick and pick.paths]
        if not landings:
            return None
        commits = await in_thread(self._store.apply_picks, commit, landings, 0)
        return commits[-1].id

    @asynccontextmanager
    async def _use_checkout(
        self, pool: Pool, commit: str, log: Log, wanted: Path | None = None
    ) -> AsyncGenerator[tuple[Checkout, JobContext]]:
        async with (
            pool.at(commit, wanted) as checkout,
            self._scratch_dirs.scratch(self._scratch_dirs.temp) as temp,
        ):
            context = self._context(checkout.folder, temp, log)
            if pool is self._gate_pool:
                # Gates have their own cache, so a cached package that an agent edits cannot affect them.
                context = replace(context, cache=self._scratch_dirs.cache / "checks")
            yield checkout, context

    def _context(self, folder: Path, temp: Path, log: Log) -> JobContext:
        return JobContext(
            folder=folder,
            temp=temp,
            log=log,
            workspace=self._workspace,
            user_root=self._repository.root,
            home=self._home,
            readable=self._readable,
            cache=self._scratch_dirs.cache / "work",
            notes=self._notes,
            hidden=(self._scratch_dirs.temp,),
        )

    def _new_checkout(self, folder: Path | None) -> Checkout:
        if folder:
            folder.parent.mkdir(parents=True, exist_ok=True)
        else:
            folder = self._scratch_dirs.place(self._scratch_dirs.folder)
        return Checkout(folder, self._store, self._workspace, self._repository.root)


async def _sleep_by_wall_clock(seconds: float) -> None:
    """Sleeps in steps, because asyncio's clock stands still while a laptop is suspended."""
    until = time.time() + seconds
    while (left := until - time.time()) > 0:
        await asyncio.sleep(min(left, 30))


async def _set_up_with_overlay(
    checkout: Checkout, context: JobContext, commit: str, overlaid: str
) -> str | None:
    """Sets up a checkout of `overlaid`, and leaves the overlay uncommitted. Returns any setup failure."""
    problem = await set_up(checkout, context, overlaid)
    if overlaid == commit:
        return problem
    if problem:
        # An earlier attempt broke the setup. This attempt must still start, so that it can fix it.
        await in_thread(checkout.reset, commit)
        problem = await set_up(checkout, context, commit)
        await in_thread(checkout.reset, overlaid)
    await in_thread(checkout.rewind, commit)
    return problem


def _claimed_files(job: AgentJob | CommandJob, worked: Worked) -> list[str]:
    """Returns the files that the handoff says were written."""
    if not (worked.handoff and may_write(job)):
        return []
    files: object = worked.handoff.get("files")
    if not isinstance(files, list):
        return []
    return [name for name in cast(list[object], files) if isinstance(name, str)]
