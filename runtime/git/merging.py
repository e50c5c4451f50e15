"""Merges a series of changes to one path into the user's version of it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from . import index
from .command import Git
from .trees import EXECUTABLE, FILE, SUBMODULE, Delta, TreeEntry


class PathChange(Struct, frozen=True):
    old: TreeEntry | None
    new: TreeEntry | None
    was_applied: bool
    """An earlier `apply` wrote this change. The user may have kept, edited or reverted it since."""
    by_run: bool = True
    """False if the change may be the user's own edit."""


class Conflict(Exception):
    """The user's version and the run's cannot both be kept."""


class Merger:
    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._scratch = scratch
        self.overridden: set[str] = set()
        """The paths in which the user's later edit won over a change that was applied before."""

    def merge(self, path: str, mine: TreeEntry | None, changes: Sequence[PathChange]) -> TreeEntry | None:
        """Returns the user's version (`mine`) with the changes merged in. Raises Conflict."""
        first_missing = 0
        for number, change in enumerate(changes, 1):
            if _is_submodule(change.old) or _is_submodule(change.new):
                raise Conflict
            # If the file is exactly as a change left it, only the later changes are missing.
            if change.new == mine:
                first_missing = number
        merged = mine
        unmerged: PathChange | None = None
        for change in changes[first_missing:]:
            # A change that did not merge is tried again together with the next, which may undo it.
            old = unmerged.old if unmerged else change.old
            is_untouched = merged == mine and index.is_verbatim(self._git.folder / path, Delta(old, mine))
            try:
                merged = change.new if is_untouched else self._three_way(merged, old, change.new)
                unmerged = None
            except Conflict:
                # The user's edit to lines that an earlier `apply` wrote came later, so it wins.
                if change.was_applied and not self._is_reverted(merged, old, change.new):
                    self.overridden.add(path)
                    unmerged = None
                else:
                    unmerged = PathChange(old, change.new, change.was_applied)
        if unmerged:
            raise Conflict
        return merged

    def _three_way(
        self, mine: TreeEntry | None, old: TreeEntry | None, new: TreeEntry | None
    ) -> TreeEntry | None:
        if mine == old:
            return new
        if new in (old, mine):
            return mine
        if not (mine and old and new) or {mine.mode, old.mode, new.mode} - {FILE, EXECUTABLE}:
            raise Conflict
        mode = new.mode if mine.mode == old.mode else mine.mode
        if mine.id == old.id:
            return TreeEntry(mode, new.id)
        if new.id in (old.id, mine.id):
            return TreeEntry(mode, mine.id)
        done = self._git.attempt("merge-file", "--stdout", *map(self._file_of, (mine, old, new)))
        if done.returncode:
            raise Conflict
        return TreeEntry(mode, self._git.line("hash-object", "-w", "--stdin", stdin=done.stdout))

    def _is_reverted(self, mine: TreeEntry | None, old: TreeEntry | None, new: TreeEntry | None) -> bool:
        """Whether the user's file has every line that the change removed, and none that it added."""
        if not (mine and old and new):
            return False
        my_lines, old_lines, new_lines = self._lines_of(mine), self._lines_of(old), self._lines_of(new)
        removed = old_lines - new_lines
        return bool(removed) and removed <= my_lines and my_lines.isdisjoint(new_lines - old_lines)

    def _lines_of(self, entry: TreeEntry) -> set[bytes]:
        return set(self._file_of(entry).read_bytes().splitlines())

    def _file_of(self, entry: TreeEntry) -> Path:
        file = self._scratch / entry.id
        if not file.exists():
            file.write_bytes(self._git.run("cat-file", "blob", entry.id))
        return file


def _is_submodule(entry: TreeEntry | None) -> bool:
    return entry is not None and entry.mode == SUBMODULE
