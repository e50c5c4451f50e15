"""The commands that keep a checkout in order: setup, and those that make derived and lock files."""

import asyncio
import os
from collections.abc import Iterable
from functools import lru_cache

from ...compiler.wording import command_line
from ..checkouts.admission import Measured, admit
from ..checkouts.checkout import Checkout
from ..checkouts.measure import with_derived_files
from ..context.job_context import JobContext
from ..ecosystems.installers import is_manifest, locked_part
from ..ecosystems.packages import link_to_user
from ..git.store import Store
from ..git.trees import CommitDraft, compare
from ..model.jobs import Commit, Landing, Merged, MergeJob
from ..processes.threads import in_thread
from .command import run_setup_command

TIMEOUT = 1800
"""Seconds for one command."""


async def set_up(checkout: Checkout, context: JobContext, commit: str) -> str | None:
    """Run setup if it is due. Gives the problem, if there is one."""
    if not (command := await in_thread(checkout.setup_due)):
        return None
    async with _room_to_install(asyncio.get_running_loop()):
        await in_thread(checkout.begin_setup)
        problem = await run_setup_command(command, context, TIMEOUT)
    if problem := problem or await _leads_to_user(checkout):
        await in_thread(checkout.reset, commit)
        return f"The setup command `{command_line(command)}` failed. {problem}"
    await in_thread(checkout.note_setup, commit)
    return None


@lru_cache(maxsize=1)
def _room_to_install(_: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """With more installs at once than cores, every worker would wait for the last of them."""
    return asyncio.Semaphore(max(os.cpu_count() or 0, 2))


async def _leads_to_user(checkout: Checkout) -> str | None:
    link = await in_thread(link_to_user, checkout.folder, checkout.tracked, checkout.user_root)
    return link and f"It left {link} leading to your own files, which would be tested in place of the run's."


async def merge_and_derive(job: MergeJob, checkout: Checkout, context: JobContext) -> Merged:
    """Each commit gets the derived files of its own tree."""
    store, tip = checkout.store, job.onto
    # Not on the merged tree, whose lock files are out of date. A command that needs setup will say so.
    if checkout.workspace.derived:
        await set_up(checkout, context, tip.id)
    commits: list[Commit] = []
    changed: set[str] = set()
    for landing in job.landings:
        (laid,) = await in_thread(store.apply_picks, tip.id, [landing], job.time)
        await in_thread(checkout.reset, laid.id)
        # A derived file must not come from what setup built for another tree.
        if checkout.workspace.derived and checkout.was_built_elsewhere and not landing.locks:
            await set_up(checkout, context, laid.id)
        commands = {**await in_thread(_stale_locks, store, landing, tip), **checkout.workspace.derived}
        for path, command in commands.items():
            problem = await run_setup_command(command, context, TIMEOUT)
            if problem or not checkout.exists:
                why = problem or "It removed the folder that it ran in."
                return Merged(problem=f"`{command_line(command)}` could not make {path}. {why}")
        made = await in_thread(_admit_made, checkout, laid.id, commands)
        if made.failure:
            return Merged(problem=f"The derived files and lock files cannot land. {made.failure.detail}")
        tree = (
            await in_thread(store.git.line, "rev-parse", f"{made.change.commit}^{{tree}}")
            if made.change
            else laid.tree
        )
        draft = CommitDraft.of(tree, landing.message, job.time)
        (tip,) = await in_thread(store.write, tip.id, [draft])
        commits.append(tip)
        changed.update(made.change.files if made.change else ())
    return Merged(commits=tuple(commits), remade=tuple(sorted(changed)))


def _admit_made(checkout: Checkout, parent: str, patterns: Iterable[str]) -> Measured:
    store = checkout.store
    commit = store.commit(with_derived_files(checkout, patterns), parent)
    found = compare(store.git, [(parent, commit)])[parent, commit]
    return admit(store, parent, commit, found, lambda _path, _delta: True)


def _stale_locks(store: Store, landing: Landing, tip: Commit) -> dict[str, str]:
    """Those whose dependencies it changes, and those that it replaces though another has changed them."""
    paths, commit = landing.pick.paths, landing.pick.commit

    def read(commit: str, path: str) -> bytes:
        return store.git.attempt("cat-file", "blob", f"{commit}:{path}").stdout

    def is_stale(lock: str) -> bool:
        # A task that removes the lock file, say for another installer's, does not want it back.
        if not read(commit if lock in paths else tip.id, lock):
            return False
        manifests = (path for path in paths if is_manifest(path, of=lock))
        return (lock in paths and read(f"{commit}^", lock) != read(tip.id, lock)) or any(
            locked_part(path, read(tip.id, path)) != locked_part(path, read(commit, path))
            for path in manifests
        )

    return {lock: command for lock, command in landing.locks.items() if is_stale(lock)}
