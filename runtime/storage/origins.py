"""Compares where stored runs began with a repository's history, to tell whether they are its runs."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from msgspec import DecodeError, Struct, field, json

from ..git.command import Git, line_joined


class _RepoInfo(Struct):
    head: str | None
    untracked: tuple[str, ...] = ()


class _Base(Struct):
    repo_info: _RepoInfo = field(name="survey")


class _Start(Struct):
    """The few fields of `RunStarted` that are needed here."""

    repository: str
    base: _Base
    at: float = 0

    @property
    def head(self) -> str | None:
        return self.base.repo_info.head

    @property
    def untracked(self) -> tuple[str, ...]:
        return self.base.repo_info.untracked


class Origins:
    """Where the runs in one folder under `repositories/` began."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ids = sorted((file.parent.name for file in folder.glob("runs/*/journal.db")), reverse=True)

    @cached_property
    def _latest(self) -> _Start | None:
        for run_id in self._ids:
            if start := self._read_start(run_id):
                return start
        return None

    def latest_path(self) -> list[Path]:
        """Where the latest run began, unless no journal can be read."""
        return [Path(self._latest.repository)] if self._latest else []

    def have_branch_in(self, root: Path) -> bool:
        """Whether the repository has one of the runs' branches. A copy has them, but a clone does not."""
        return not _run_branches(root).isdisjoint(self._ids)

    def began_in(self, root: Path) -> bool:
        """Whether the repository was there before the latest run began, and has that run's base."""
        start = self._latest
        if not start or not _existed_at(root, start.at):
            return False
        if start.head:
            return bool(_commits_among(root, {start.head}))
        return bool(start.untracked) and all(os.path.lexists(root / path) for path in start.untracked)

    def are_related_to(self, root: Path) -> bool:
        return len(self.foreign_to(root)) < len(self._ids)

    def foreign_to(self, root: Path) -> frozenset[str]:
        """Returns the ids of the runs that share no history with the repository."""
        own = _run_branches(root).intersection(self._ids)
        starts: dict[str, _Start] = {}
        unreadable: set[str] = set()
        for run_id in set(self._ids) - own:
            if start := self._read_start(run_id):
                starts[run_id] = start
            else:
                unreadable.add(run_id)

        heads = {start.head for start in starts.values() if start.head}
        shares_history = dict.fromkeys(_commits_among(root, heads), True)
        undecided: dict[str, _Start] = {}
        for run_id, start in starts.items():
            if not start.head:
                if _began_without_commits_in(root, start):
                    own.add(run_id)
                continue
            if start.head not in shares_history:
                # The base may have been rebased away, or never pushed, so its first commits decide.
                root_commits = self._root_commits(run_id, start.head)
                if not root_commits:
                    undecided[run_id] = start
                    continue
                shares_history[start.head] = bool(_commits_among(root, root_commits))
            if shares_history[start.head]:
                own.add(run_id)

        # A damaged run, or a cleaned one whose base is gone, belongs wherever the other runs do.
        if own or len(unreadable) == len(self._ids):
            own |= unreadable
            own |= {run_id for run_id, start in undecided.items() if _existed_at(root, start.at)}
        return frozenset(self._ids) - own

    def _root_commits(self, run_id: str, head: str) -> set[str]:
        """The commits without a parent beneath `head`. They are unknown once the run is cleaned."""
        git = Git(self._folder).using(GIT_DIR=self._folder / "runs" / run_id / "store")
        return set(git.attempt("rev-list", "--max-parents=0", head).stdout.decode().split())

    def _read_start(self, run_id: str) -> _Start | None:
        with suppress(sqlite3.Error, DecodeError, TypeError, UnicodeError):
            file = self._folder / "runs" / run_id / "journal.db"
            # The first event is in the main file and never changes, so this needs no lock and no disk space.
            with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as journal:
                at, event = journal.execute("SELECT at, event FROM events WHERE seq = 1").fetchone()
            start = json.decode(event, type=_Start)
            return _Start(start.repository, start.base, float(at))
        return None


def _run_branches(root: Path) -> set[str]:
    """Returns the ids of the runs whose branches the repository has."""
    done = Git(root).attempt("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/teamwright")
    return set(os.fsdecode(done.stdout).split())


def _commits_among(root: Path, ids: set[str]) -> set[str]:
    """Returns those of the ids that name a commit in the repository."""
    done = Git(root).attempt("cat-file", "--batch-check", stdin=line_joined(ids))
    rows = (row.split() for row in done.stdout.decode().splitlines())
    return {row[0] for row in rows if row[1:2] == ["commit"]}


def _existed_at(root: Path, time: float) -> bool:
    with suppress(OSError):
        git_directory = Path(Git(root).line("rev-parse", "--absolute-git-dir"))
        return any(entry.lstat().st_mtime <= time for entry in git_directory.iterdir())
    return False


def _began_without_commits_in(root: Path, start: _Start) -> bool:
    """Before its first commit, a repository can be recognised only by its age and its files."""
    if not _existed_at(root, start.at):
        return False
    return not start.untracked or any(os.path.lexists(root / path) for path in start.untracked)
