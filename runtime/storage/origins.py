"""Compares where stored runs began with a repository's history, to tell whether they are its runs."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from msgspec import DecodeError, Struct, json

from ..git.command import Git, line_joined


class _Survey(Struct):
    head: str | None
    untracked: tuple[str, ...] = ()


class _Base(Struct):
    survey: _Survey


class _Start(Struct):
    """The few fields of `RunStarted` that are needed here."""

    repository: str
    base: _Base
    at: float = 0


class Origins:
    """The runs in one folder under `repositories/`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ids = sorted((file.parent.name for file in folder.glob("runs/*/journal.db")), reverse=True)

    @cached_property
    def _latest(self) -> _Start | None:
        return next(filter(None, map(self._start_of, self._ids)), None)

    def latest_path(self) -> list[Path]:
        """Where the latest run began, unless no journal can be read."""
        return [Path(self._latest.repository)] if self._latest else []

    def have_branch_in(self, root: Path) -> bool:
        """A clone does not get these branches as its own. A copy does."""
        return not _run_branches(root).isdisjoint(self._ids)

    def began_in(self, root: Path) -> bool:
        """Whether the repository was there before the latest run began, and has that run's base."""
        start = self._latest
        if not start or not _existed_at(root, start.at):
            return False
        head = start.base.survey.head
        if head:
            return bool(_commits_among(root, {head}))
        files = start.base.survey.untracked
        return bool(files) and all(_exist(root, files))

    def are_related_to(self, root: Path) -> bool:
        return len(self.foreign_to(root)) < len(self._ids)

    def foreign_to(self, root: Path) -> frozenset[str]:
        """The runs that share no history with the repository."""
        starts = {id: self._start_of(id) for id in set(self._ids) - _run_branches(root)}
        heads = {start.base.survey.head for start in starts.values() if start and start.base.survey.head}
        is_shared = dict.fromkeys(_commits_among(root, heads), True)
        own = set(self._ids) - starts.keys()
        undecided: dict[str, _Start] = {}
        for id, start in starts.items():
            if not start:
                continue
            head = start.base.survey.head
            if not head:
                # Before its first commit, a repository is known only by its age and its files.
                files = start.base.survey.untracked
                if _existed_at(root, start.at) and (not files or any(_exist(root, files))):
                    own.add(id)
                continue
            if head not in is_shared and (first := self._first_commits(id, head)):
                # The base may have been rebased away, or never pushed.
                is_shared[head] = bool(_commits_among(root, first))
            if head not in is_shared:
                undecided[id] = start
            elif is_shared[head]:
                own.add(id)
        # A damaged run, or a cleaned one whose base is gone, goes with the others.
        unreadable = {id for id, start in starts.items() if not start}
        if own or len(unreadable) == len(self._ids):
            own |= unreadable | {id for id, start in undecided.items() if _existed_at(root, start.at)}
        return frozenset(self._ids) - own

    def _first_commits(self, id: str, head: str) -> set[str]:
        """The commits without a parent beneath `head`. They are unknown once the run is cleaned."""
        git = Git(self._folder).using(GIT_DIR=self._folder / "runs" / id / "store")
        return set(git.attempt("rev-list", "--max-parents=0", head).stdout.decode().split())

    def _start_of(self, id: str) -> _Start | None:
        with suppress(sqlite3.Error, DecodeError, TypeError, UnicodeError):
            file = self._folder / "runs" / id / "journal.db"
            # The first event is in the main file and never changes, so this needs no lock and no disk space.
            with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as journal:
                at, event = journal.execute("SELECT at, event FROM events WHERE seq = 1").fetchone()
            start = json.decode(event, type=_Start)
            return _Start(start.repository, start.base, float(at))
        return None


def _run_branches(root: Path) -> set[str]:
    done = Git(root).attempt("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/teamwright")
    return set(os.fsdecode(done.stdout).split())


def _commits_among(root: Path, ids: set[str]) -> set[str]:
    done = Git(root).attempt("cat-file", "--batch-check", stdin=line_joined(ids))
    rows = (row.split() for row in done.stdout.decode().splitlines())
    return {row[0] for row in rows if row[1:2] == ["commit"]}


def _existed_at(root: Path, time: float) -> bool:
    with suppress(OSError):
        git_directory = Path(Git(root).line("rev-parse", "--absolute-git-dir"))
        return any(entry.lstat().st_mtime <= time for entry in git_directory.iterdir())
    return False


def _exist(root: Path, paths: tuple[str, ...]) -> list[bool]:
    return [os.path.lexists(root / path) for path in paths]
