"""Compares runs' branches with what was checked. A branch that the user changes is no longer `verified`."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from msgspec import Struct

from ..model import verdict
from ..model.events import Unverified
from ..model.jobs import Commit
from ..model.state import Run
from .command import Git, decode_path, split
from .snapshot import BRANCH_FOLDER

_DAY = 86_400


class CheckedBranch(Struct, frozen=True, kw_only=True):
    """The branch of a run that passed, as the run left it."""

    name: str
    commit: str
    tree: str
    base: str | None
    started_at: int
    files: frozenset[str]
    """Every file that the run's tasks changed."""
    lasting_files: frozenset[str]
    """The files that any merge of the branch must change. A file that two tasks changed may be as it was."""

    @classmethod
    def of(cls, run: Run) -> Self | None:
        if run.status != "passed" or not (run.branch and run.branch_tip):
            return None
        changes = Counter(path for task in run.landed for path in task.files)
        changed_once = frozenset(path for path, count in changes.items() if count == 1)
        return cls(
            name=run.branch,
            commit=run.branch_tip,
            tree=run.tip.tree,
            base=run.base.repo_info.head,
            started_at=int(run.started_at),
            files=frozenset(changes),
            lasting_files=changed_once.difference(run.base.repo_info.untracked),
        )


class _LoggedCommit(Struct, frozen=True):
    id: str
    time: int
    paths: set[str]


class Branches:
    """Caches git's answers, so use one instance for a whole list of runs and then discard it."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._logs: dict[int, list[_LoggedCommit]] = {}

    def review(self, run: Run) -> Run:
        """Brings the run's `unverified` up to date with its branch, and returns the run."""
        run.unverified = self.unverified(run.unverified, CheckedBranch.of(run))
        return run

    def unverified(
        self, stored: Sequence[Unverified], checked: CheckedBranch | None
    ) -> tuple[Unverified, ...]:
        """Returns a run's stored reasons, with the one about its branch brought up to date."""
        if not checked:
            return tuple(stored)
        reasons = [reason for reason in stored if reason.kind != "branch"]
        tip = self._tips.get(checked.name)
        if tip and not self._has_same_content(checked, tip):
            reasons.append(verdict.branch_changed(checked.name))
        if not tip and not self._was_merged(checked):
            reasons.append(verdict.branch_deleted(checked.name))
        return tuple(reasons)

    def _has_same_content(self, checked: CheckedBranch, tip: Commit) -> bool:
        """Commits that were only signed, reworded or squashed still hold the checked tree."""
        if tip.id == checked.commit or tip.tree == checked.tree:
            return True
        # The checked tree also holds untracked files and the files of submodules, which the branch lacks.
        return not self._git.attempt("diff-tree", "--quiet", "-r", checked.commit, tip.id).returncode

    def _was_merged(self, checked: CheckedBranch) -> bool:
        """Whether later commits outside the runs' branches change the files that the run did.

        A squash or a rebase keeps no commit id, and git prunes the deleted commits, so neither the ids nor
        the content can be compared. A wrong yes is harmless: there is no branch left to merge.
        """
        changed: set[str] = set()
        for commit in self._commits_since(checked.started_at):
            if commit.time >= checked.started_at and commit.id != checked.base:
                changed |= commit.paths & checked.files
        return bool(changed) and checked.lasting_files <= changed

    @cached_property
    def _tips(self) -> dict[str, Commit]:
        format = "--format=%(refname:lstrip=2) %(objectname) %(tree)"
        listing = self._git.line("for-each-ref", format, f"refs/heads/{BRANCH_FOLDER}/")
        tips: dict[str, Commit] = {}
        for row in listing.splitlines():
            branch, id, tree = row.split()
            tips[branch] = Commit(id, tree)
        return tips

    def _commits_since(self, start: float) -> list[_LoggedCommit]:
        # The period is rounded up to a power of two, so that a thousand runs share a few logs.
        days = 2 ** math.ceil(math.log2(max((time.time() - start) / _DAY, 1)))
        if days not in self._logs:
            self._logs[days] = self._log(days)
        return self._logs[days]

    def _log(self, days: int) -> list[_LoggedCommit]:
        refs = (f"--exclude={BRANCH_FOLDER}/*", "--branches", "--remotes", "--tags", "HEAD")
        ids = self._git.attempt(
            "rev-list", "--ignore-missing", f"--since={days + 1} days ago", *refs, "--"
        ).stdout
        # Each commit begins with a slash, which no path does.
        options = ("-r", "-z", "--root", "--no-renames", "--name-only", "--format=/%H %ct", "--stdin")
        commits: list[_LoggedCommit] = []
        for field in split(self._git.attempt("diff-tree", *options, stdin=ids).stdout):
            if field.startswith("/"):
                id, date = field[1:].split()
                commits.append(_LoggedCommit(id, int(date), set()))
            else:
                commits[-1].paths.add(decode_path(field.removeprefix("\n")))
        return commits
