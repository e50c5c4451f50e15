"""Frees the space that runs take, but never work that the user does not have."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ..checkouts.disk import remove
from ..checkouts.scratch_dirs import clear
from ..engine.cycles import retry_options
from ..git import mirror
from ..git.repository import Repository
from ..model.state import Run
from ..storage.run_folders import RunFolder, Runs
from .apply import is_applied


class Cleaned(Struct, frozen=True):
    removed: tuple[str, ...]
    kept: dict[str, str]
    """Why, by run."""
    freed_bytes: int


def clean(repository: Repository, runs: Runs, *, everything: bool = False) -> Cleaned:
    """A run's branch stays, and so does its journal, for `history`, unless `everything` goes."""
    removed: list[str] = []
    kept: dict[str, str] = {}
    if not runs.path.exists():
        return Cleaned((), {}, 0)
    with runs.tidy():
        before = _size(runs.path)
        ids = {path.name for path in runs.path.glob("runs/*/")} - runs.foreign
        for folder in map(runs.folder, sorted(ids, reverse=True)):
            try:
                if not (everything or folder.store.exists() or folder.is_live()):
                    continue
                with folder.held():
                    why = _clean(repository, folder, everything)
            except UserError as user_error:
                why = user_error.cause
            except OSError as error:
                why = f"its files cannot be removed or read: {error}"
            if why:
                kept[folder.id] = why
            else:
                removed.append(folder.id)
        if kept or any(runs.folder(id).store.exists() for id in runs.foreign):
            # If this fails, as it can on a full disk, the mirror is still whole.
            with suppress(OSError):
                mirror.compact(runs.mirror, repository)
        else:
            remove(runs.mirror)
        return Cleaned(tuple(removed), kept, max(before - _size(runs.path), 0))


def _clean(repository: Repository, folder: RunFolder, everything: bool) -> str | None:
    clear(folder.path / "checkouts")
    if not folder.journal.exists():
        if folder.replaced.exists() and not everything:
            return "its journal is missing, and it holds files that `apply` saved"
        return remove(folder.path)
    if everything:
        with suppress(UserError):  # A damaged journal goes too.
            _withdraw(folder, folder.read())
        return remove(folder.path)
    run = folder.read()
    if run.status in ("running", "interrupted", "paused", "waiting"):
        return "it can be resumed"
    _withdraw(folder, run)
    why = _why_keep(repository, folder, run)
    if not why:
        remove(folder.path / "logs")
        remove(folder.store)
    return why


def _withdraw(folder: RunFolder, run: Run) -> None:
    if run.settings.runtime and folder.store.exists():
        from ..dispatch.cleanup import withdraw

        withdraw(run, run.settings.runtime, folder)


def _why_keep(repository: Repository, folder: RunFolder, run: Run) -> str | None:
    if run.landed and not (is_applied(folder, run) or _is_merged(repository, run)):
        return "its work was never applied"
    if options := retry_options(run):
        return f"it can be resumed with {' '.join(options)}"
    if any(task.change and task.state != "done" for stage in run.stages.values() for task in stage.tasks):
        return "it holds work that did not land"
    return "it holds artifacts" if any(task.artifacts for task in run.finished) else None


def _is_merged(repository: Repository, run: Run) -> bool:
    if not run.branch_tip or run.published < len(run.landed):
        return False
    return not repository.git.attempt("merge-base", "--is-ancestor", run.branch_tip, "HEAD").returncode


def _size(folder: Path) -> int:
    """A file that the user's repository links as well takes no space of its own."""
    total = 0
    unvisited = [str(folder)]
    while unvisited:
        # What cannot be read, or lies deeper than a path can name, is not counted.
        with suppress(OSError), os.scandir(unvisited.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    unvisited.append(entry.path)
                elif (status := entry.stat(follow_symlinks=False)).st_nlink == 1:
                    total += status.st_size
    return total
