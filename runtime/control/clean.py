"""Frees the disk space that runs take, but keeps any work that the user does not have."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ..checkouts.disk import remove
from ..checkouts.scratch_dirs import clear
from ..git import mirror
from ..git.repository import Repository
from ..model.retry import retry_options
from ..model.state import Run
from ..storage.run_folders import RunFolder, Runs
from .apply import user_has_result


class Cleaned(Struct, frozen=True):
    removed: tuple[str, ...]
    kept: dict[str, str]
    """The reason for keeping each run, by its id."""
    freed_bytes: int


def clean(repository: Repository, runs: Runs, *, everything: bool = False) -> Cleaned:
    """Branches always stay. Journals stay too, for `history`, unless `everything` is set."""
    if not runs.path.exists():
        return Cleaned((), {}, 0)
    removed: list[str] = []
    kept: dict[str, str] = {}
    with runs.tidy():
        size_before = _disk_usage(runs.path)
        run_ids = {path.name for path in runs.path.glob("runs/*/")} - runs.foreign
        for run_id in sorted(run_ids, reverse=True):
            folder = runs.folder(run_id)
            try:
                if not (everything or folder.store.exists() or folder.is_live()):
                    continue  # The run was cleaned before.
                with folder.held():
                    reason = _clean_run(repository, folder, everything)
            except UserError as error:
                reason = error.cause
            except OSError as error:
                reason = f"its files cannot be removed or read: {error}"
            if reason:
                kept[run_id] = reason
            else:
                removed.append(run_id)
        if kept or any(runs.folder(run_id).store.exists() for run_id in runs.foreign):
            # If compacting fails, as it can on a full disk, the mirror is still intact.
            with suppress(OSError):
                mirror.compact(runs.mirror, repository)
        else:
            remove(runs.mirror)
        return Cleaned(tuple(removed), kept, max(size_before - _disk_usage(runs.path), 0))


def _clean_run(repository: Repository, folder: RunFolder, everything: bool) -> str | None:
    """Removes the run's files, or returns the reason for keeping them."""
    clear(folder.path / "checkouts")
    if not folder.journal.exists():
        if folder.replaced.exists() and not everything:
            return "its journal is missing, and it holds files that `apply` saved"
        remove(folder.path)
        return None
    if everything:
        with suppress(UserError):  # A run with a damaged journal is removed too.
            _withdraw_if_dispatched(folder, folder.read())
        remove(folder.path)
        return None
    run = folder.read()
    if run.status in ("running", "interrupted", "paused", "waiting"):
        return "it can be resumed"
    _withdraw_if_dispatched(folder, run)
    reason = _reason_to_keep(repository, folder, run)
    if not reason:
        remove(folder.path / "logs")
        remove(folder.path / "conversations")
        remove(folder.store)
    return reason


def _withdraw_if_dispatched(folder: RunFolder, run: Run) -> None:
    if run.settings.runtime and folder.store.exists():
        from ..dispatch.cleanup import cancel_remote_jobs

        cancel_remote_jobs(run, run.settings.runtime, folder)


def _reason_to_keep(repository: Repository, folder: RunFolder, run: Run) -> str | None:
    if run.landed and not user_has_result(repository, folder, run):
        return "its work was never applied"
    if options := retry_options(run):
        return f"it can be resumed with {' '.join(options)}"
    for stage in run.stages.values():
        if any(task.change and task.state != "done" for task in stage.tasks):
            return "it holds work that did not land"
    if any(task.artifacts for task in run.finished):
        return "it holds artifacts"
    return None


def _disk_usage(folder: Path) -> int:
    """A file with another hard link, as into the user's repository, takes no space of its own."""
    total = 0
    unvisited = [str(folder)]
    while unvisited:
        # A folder that cannot be read, or whose path is too long, is not counted.
        with suppress(OSError), os.scandir(unvisited.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    unvisited.append(entry.path)
                    continue
                status = entry.stat(follow_symlinks=False)
                if status.st_nlink == 1:
                    total += status.st_size
    return total
