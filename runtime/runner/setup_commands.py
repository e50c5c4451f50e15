"""Runs a checkout's setup, and the commands that make derived files and lock files."""

import asyncio
import os
from functools import lru_cache

from ...compiler.text.wording import command_line
from ..checkouts.checkout import Checkout
from ..checkouts.measure import measure_derived
from ..context.job_context import JobContext
from ..ecosystems.installers import is_manifest, locked_part
from ..ecosystems.packages import link_to_user
from ..git.store import Store
from ..git.trees import CommitDraft
from ..model.jobs import Commit, Landing, Merged, MergeJob
from ..processes.threads import in_thread
from .command import run_setup_command

TIMEOUT = 1800
"""The limit for one command, in seconds."""


async def set_up(checkout: Checkout, context: JobContext, commit: str) -> str | None:
    """Runs setup if it is due. Returns the problem, if there is one."""
    opened = set(context.workspace.readable) - set(checkout.workspace.readable)
    command = await in_thread(checkout.setup_due, opened)
    if not command:
        return None
    async with _install_slots(asyncio.get_running_loop()):
        await in_thread(checkout.begin_setup)
        problem = await run_setup_command(command, context, TIMEOUT)
    if not problem:
        problem = await _link_problem(checkout)
    if problem:
        await in_thread(checkout.reset, commit)
        return f"The setup command `{command_line(command)}` failed. {problem}"
    await in_thread(checkout.note_setup, commit)
    return None


@lru_cache(maxsize=1)
def _install_slots(_: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """With more installs at once than cores, every worker would wait for the last of them."""
    return asyncio.Semaphore(max(os.cpu_count() or 0, 2))


async def _link_problem(checkout: Checkout) -> str | None:
    link = await in_thread(link_to_user, checkout.folder, checkout.tracked, checkout.user_root)
    if not link:
        return None
    return f"It left {link} leading to your own files, which would be tested in place of the run's."


async def merge_and_derive(job: MergeJob, checkout: Checkout, context: JobContext) -> Merged:
    """Lands each change on the tip, and adds to each commit the derived files of its own tree."""
    store, tip = checkout.store, job.onto
    # Setup runs on the tip, because the merged tree's lock files are out of date. A failure is ignored here:
    # a command that needs setup will fail too, and say so.
    if checkout.workspace.derived:
        await set_up(checkout, context, tip.id)
    commits: list[Commit] = []
    changed: set[str] = set()
    for landing in job.landings:
        (merged,) = await in_thread(store.apply_picks, tip.id, [landing], job.time)
        await in_thread(checkout.reset, merged.id)
        # A derived file must not come from what setup built for another tree.
        if checkout.workspace.derived and checkout.was_built_elsewhere and not landing.locks:
            await set_up(checkout, context, merged.id)
        commands = {**await in_thread(_stale_locks, store, landing, tip), **checkout.workspace.derived}
        for path, command in commands.items():
            problem = await run_setup_command(command, context, TIMEOUT)
            if problem or not checkout.exists:
                why = problem or "It removed the folder that it ran in."
                return Merged(problem=f"`{command_line(command)}` could not make {path}. {why}")
        made = await in_thread(measure_derived, checkout, merged.id, commands)
        if made.failure:
            return Merged(problem=f"The derived files and lock files cannot land. {made.failure.detail}")
        tree = merged.tree
        if made.change:
            tree = await in_thread(store.git.line, "rev-parse", f"{made.change.commit}^{{tree}}")
            changed.update(made.change.files)
        draft = CommitDraft.of(tree, landing.message, job.time)
        (tip,) = await in_thread(store.write, tip.id, [draft])
        commits.append(tip)
    return Merged(commits=tuple(commits), remade=tuple(sorted(changed)))


def _stale_locks(store: Store, landing: Landing, tip: Commit) -> dict[str, str]:
    """Returns the lock files that have to be made again after this landing, each with its command."""
    paths, commit = landing.pick.paths, landing.pick.commit

    def read(commit: str, path: str) -> bytes:
        return store.git.attempt("cat-file", "blob", f"{commit}:{path}").stdout

    def changes_dependencies(manifest: str) -> bool:
        return locked_part(manifest, read(tip.id, manifest)) != locked_part(manifest, read(commit, manifest))

    def is_stale(lock: str) -> bool:
        # A task that removes the lock file, say for another installer's, does not want it back.
        if not read(commit if lock in paths else tip.id, lock):
            return False
        if lock in paths and read(f"{commit}^", lock) != read(tip.id, lock):
            return True  # The task replaces a lock file that another task has changed since.
        return any(changes_dependencies(path) for path in paths if is_manifest(path, of=lock))

    return {lock: command for lock, command in landing.locks.items() if is_stale(lock)}
