"""Frees the space that runs take, but never work that the user does not have."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ..compiler.refusal import Refusal
from .checkouts.disk import remove
from .checkouts.yard import clear
from .git.command import Git
from .home import RunFolder, Runs
from .state import Run


class Cleaned(Struct, frozen=True):
    removed: tuple[str, ...]
    kept: dict[str, str]
    """Why, by run."""
    freed_bytes: int


def clean(runs: Runs, *, everything: bool = False) -> Cleaned:
    """A run's branch stays, and so does its journal, for `history`, unless `everything` goes."""
    removed: list[str] = []
    kept: dict[str, str] = {}
    with runs.tidy():
        before = _size(runs.path)
        folders = [RunFolder(path) for path in sorted(runs.path.glob("runs/*/"), reverse=True)]
        for folder in (it for it in folders if everything or it.store.exists() or it.is_live()):
            try:
                with folder.held():
                    why = _clean(folder, everything)
            except Refusal as refusal:
                why = refusal.cause
            if why:
                kept[folder.id] = why
            else:
                removed.append(folder.id)
        if not kept:
            remove(runs.mirror)
        return Cleaned(tuple(removed), kept, max(before - _size(runs.path), 0))


def _clean(folder: RunFolder, everything: bool) -> str | None:
    clear(folder.path / "checkouts")
    if not folder.journal.exists():
        return remove(folder.path)
    if everything:
        with suppress(Refusal):  # A damaged journal goes too.
            _withdraw(folder, folder.read())
        return remove(folder.path)
    run = folder.read()
    if run.status in ("running", "interrupted", "paused", "waiting"):
        return "it can be resumed"
    _withdraw(folder, run)
    why = _why_keep(folder, run)
    if not why:
        remove(folder.path / "logs")
        remove(folder.store)
    return why


def _withdraw(folder: RunFolder, run: Run) -> None:
    if run.settings.runtime and folder.store.exists():
        from .dispatch.leftovers import withdraw

        withdraw(run, run.settings.runtime, folder)


def _why_keep(folder: RunFolder, run: Run) -> str | None:
    if run.landed and not _is_home(folder, run):
        return "its work was never applied"
    if any(task.change and task.state != "done" for it in run.stages.values() for task in it.tasks):
        return "it holds work that did not land"
    return "it holds artifacts" if any(task.artifacts for task in run.finished) else None


def _is_home(folder: RunFolder, run: Run) -> bool:
    """Applied, or its branch merged."""
    if folder.applied.exists() and folder.applied.read_text() == run.tip.id:
        return True
    if not run.branch_tip or run.published < len(run.landed):
        return False
    return (
        not Git(Path(run.repository))
        .attempt("merge-base", "--is-ancestor", run.branch_tip, "HEAD")
        .returncode
    )


def _size(folder: Path) -> int:
    """A file that the user's repository links as well takes no space of its own."""
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            status = path.lstat()
            total += status.st_size if status.st_nlink == 1 else 0
    return total
