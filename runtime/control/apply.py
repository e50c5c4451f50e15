"""Works out which changes of a run the user's files need, and records what `apply` has brought them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ..git.apply import Applied, Step, apply
from ..git.repository import Repository
from ..git.store import Store
from ..model.jobs import Published
from ..model.state import Run
from ..storage.run_folders import RunFolder

_COMMIT = re.compile(rb"^[0-9a-f]{40}(?:[0-9a-f]{24})?$", re.MULTILINE)


class AppliedRun(Struct, frozen=True):
    result: Applied
    built_on: str | None
    """The commit that the run began on, if HEAD lacks it and its changes were therefore applied too."""


def apply_run(repository: Repository, folder: RunFolder, *, partial: bool) -> AppliedRun:
    run = folder.read()
    if run.status != "passed" and not partial:
        raise UserError(
            f"Run {run.id} has not passed: it is {run.status}.",
            f"To take what has landed all the same: orchestrate apply {run.id} --partial",
        )
    with folder.runs.tidy():
        store, tip = Store(folder.kept_store()), run.tip.id
        applied, begun = _commits_in(folder.applied), _commits_in(folder.applying)
        foundation = _steps_to_base(repository, store, folder, run, was_applied=bool(applied))
        brought = {*applied, *_merged_commits(repository, store, run)}
        reached = {*brought, *begun}
        stops = [task.commit.id for task in run.landed if task.commit and task.commit.id in reached]
        own = [Step(old, new, new in brought) for old, new in pairwise([run.base.commit.id, *stops, tip])]
        result = apply(
            repository,
            store,
            [*foundation, *own],
            history=_kept_commits(repository, run),
            saving_to=folder.replaced,
            before_writing=lambda: _record(folder.applying, begun, tip),
        )
        _record(folder.applied, [*applied, *begun], tip)
        folder.applying.unlink()
    return AppliedRun(result, run.base.survey.head if foundation else None)


def is_applied(folder: RunFolder, run: Run) -> bool:
    """Whether all that the run has landed was applied."""
    return _commits_in(folder.applied)[-1:] == [run.tip.id]


def _steps_to_base(
    repository: Repository, store: Store, folder: RunFolder, run: Run, *, was_applied: bool
) -> list[Step]:
    """From HEAD's history to the commit that the run began on, as a merge of the run's branch would go."""
    start = run.base.survey.head
    if not start or _is_ancestor(repository, start, "HEAD") or _was_on_this_branch(repository, run):
        return []
    fork = _fork_from_head(repository, store, start)
    if not fork:
        raise UserError(
            f"Nothing was applied: run {run.id} was built on {run.base.survey.ref} ({start[:12]}), "
            "which shares no history with HEAD.",
            f"Check that commit out and apply again, or take the branch {run.branch_name}.",
        )
    lacking = store.git.line("rev-list", "--topo-order", "--reverse", f"{fork}..{start}").split()
    applied: set[str] = set()
    uncommitted: dict[str, str | None] = {}
    for other, commits in _earlier_runs(folder):
        applied.update(tip for tip, landed in _branch_tips(other).items() if landed in commits)
        if other.base.branch_root and other.base.branch_root != other.base.survey.head:
            uncommitted[other.base.branch_root] = other.base.survey.head
    # A commit of the user's uncommitted changes is a step of its own, because their files have had it.
    wanted = {*applied, *uncommitted, *uncommitted.values(), start}
    stops = [fork, *(commit for commit in lacking if commit in wanted)]
    last_applied = max((number for number, commit in enumerate(stops) if commit in applied), default=0)
    return [
        Step(old, new, was_applied or number <= last_applied or new in uncommitted)
        for number, (old, new) in enumerate(pairwise(stops), 1)
    ]


def _was_on_this_branch(repository: Repository, run: Run) -> bool:
    """The user has then amended, rebased or dropped the run's start, and does not want it back."""
    branch = repository.git.attempt("symbolic-ref", "--quiet", "HEAD").stdout.removesuffix(b"\n")
    if not branch:
        return False
    if branch == f"refs/heads/{run.base.survey.ref}".encode():
        return True
    earlier_tips = repository.git.attempt("rev-list", "--walk-reflogs", os.fsdecode(branch), "--").stdout
    return run.base.survey.head in earlier_tips.decode().split()


def _earlier_runs(folder: RunFolder) -> Iterator[tuple[Run, list[str]]]:
    """Each with the commits of it that were applied."""
    for other in folder.runs.all():
        if other.id < folder.id:
            with suppress(UserError, OSError):  # A damaged run must not keep this one from being applied.
                yield other.read(), _commits_in(other.applied)


def _merged_commits(repository: Repository, store: Store, run: Run) -> list[str]:
    """The landed commit, if any, up to which the user has merged the run's branch into HEAD."""
    tips = _branch_tips(run)
    fork = run.branch_tip and _fork_from_head(repository, store, run.branch_tip)
    return [tips[fork]] if fork and fork in tips else []


def _branch_tips(run: Run) -> dict[str, str]:
    """Each tip that the run's branch has had, and the landed commit that it stands for.

    The two differ, because a landed commit also holds the user's untracked files.
    """
    tips: dict[str, str] = {}
    for job in run.jobs.values():
        if not (isinstance(job.outcome, Published) and job.outcome.commit and job.landed_before):
            continue
        if landed := run.landed[job.landed_before - 1].commit:
            tips[job.outcome.commit] = landed.id
    return tips


def _fork_from_head(repository: Repository, store: Store, commit: str) -> str | None:
    """The latest commit that is in the history of both this commit and HEAD."""
    # The user's git may have pruned the commit, and the store may lack HEAD.
    git = store.git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=_quoted(repository.common / "objects"))
    head = repository.git.resolve("HEAD")
    return head and git.attempt("merge-base", head, commit).stdout.decode().strip()


def _kept_commits(repository: Repository, run: Run) -> list[str]:
    """The run's start and the commit of the user's uncommitted changes, while a branch holds them."""
    commits = {commit for commit in (run.base.survey.head, run.base.branch_root) if commit}
    holders = ("HEAD", f"refs/heads/{run.branch_name}")
    return [commit for commit in commits if any(_is_ancestor(repository, commit, ref) for ref in holders)]


def _is_ancestor(repository: Repository, commit: str, ref: str) -> bool:
    return not repository.git.attempt("merge-base", "--is-ancestor", commit, ref).returncode


def _quoted(path: Path) -> str:
    """For a list of paths that git splits at colons."""
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _commits_in(file: Path) -> list[str]:
    return [commit.decode() for commit in _COMMIT.findall(file.read_bytes())] if file.exists() else []


def _record(file: Path, earlier: list[str], commit: str) -> None:
    draft = file.with_suffix(".new")
    draft.write_text("\n".join(dict.fromkeys([*earlier, commit])))
    draft.replace(file)
