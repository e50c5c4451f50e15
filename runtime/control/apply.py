"""Works out which of a run's changes the user's files need, and records which ones were applied.

`git/apply.py` does the merging and writing. This module only chooses the steps (pairs of commits) to merge.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from ...compiler.errors import UserError
from ..git import trees
from ..git.apply import Applied, Step, apply
from ..git.command import Git
from ..git.repository import Repository
from ..git.store import Store
from ..model.jobs import Published
from ..model.state import Run
from ..storage.run_folders import RunFolder

_COMMIT_ID = re.compile(rb"^[0-9a-f]{40}(?:[0-9a-f]{24})?$", re.MULTILINE)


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
        store = Store(folder.kept_store())
        applied = _read_commits(folder.applied)
        begun = _read_commits(folder.applying)
        base_steps = _steps_to_base(repository, store, folder, run, was_applied=bool(applied))
        own_steps = _own_steps(repository, store, run, applied, begun)
        result = apply(
            repository,
            store,
            [*base_steps, *own_steps],
            history=_user_commits_on_a_branch(repository, run, base_steps),
            saving_to=folder.replaced,
            before_writing=lambda: _write_commits(folder.applying, [*begun, run.tip.id]),
        )
        _write_commits(folder.applied, [*applied, *begun, run.tip.id])
        folder.applying.unlink()
    return AppliedRun(result, run.base.repo_info.head if base_steps else None)


def user_has_result(repository: Repository, folder: RunFolder, run: Run) -> bool:
    """Whether the user has applied, merged or squash-merged everything that the run landed."""
    if _read_commits(folder.applied)[-1:] == [run.tip.id]:
        return True
    is_all_on_branch = run.published >= len(run.landed)
    if is_all_on_branch and run.branch_tip and _is_ancestor(repository, run.branch_tip, "HEAD"):
        return True
    return _head_has_same_files(repository, folder, run)


def _head_has_same_files(repository: Repository, folder: RunFolder, run: Run) -> bool:
    """Whether each file that the run changed is in HEAD exactly as the run left it."""
    head = repository.git.resolve("HEAD")
    if not head:
        return False
    try:
        git = _git_with_both_histories(repository, Store(folder.kept_store()))
        changed_by_run = trees.deltas(git, run.base.commit.id, run.tip.id)
        different_in_head = trees.deltas(git, run.tip.id, head)
    except (UserError, OSError):
        return False  # A damaged store cannot show that the user has the work.
    return changed_by_run.keys().isdisjoint(different_in_head)


def _own_steps(
    repository: Repository, store: Store, run: Run, applied: list[str], begun: list[str]
) -> list[Step]:
    """The steps from the run's base to its tip, split at each commit that the user's files may have had."""
    delivered = set(applied)
    merged = _last_merged_commit(repository, store, run)
    if merged:
        delivered.add(merged)
    split_at = delivered.union(begun)
    stops = [run.base.commit.id]
    for task in run.landed:
        if task.commit and task.commit.id in split_at:
            stops.append(task.commit.id)
    stops.append(run.tip.id)
    return [Step(old, new, was_applied=new in delivered) for old, new in pairwise(stops)]


def _steps_to_base(
    repository: Repository, store: Store, folder: RunFolder, run: Run, *, was_applied: bool
) -> list[Step]:
    """The steps from HEAD's history to the commit that the run began on, which a merge would bring too."""
    start = run.base.repo_info.head
    if not start or _is_ancestor(repository, start, "HEAD") or _began_on_current_branch(repository, run):
        return []
    merge_base = _merge_base_with_head(repository, store, start)
    if not merge_base:
        raise UserError(
            f"Nothing was applied: run {run.id} was built on {run.base.repo_info.ref} ({start[:12]}), "
            "which shares no history with HEAD.",
            f"Check that commit out and apply again, or take the branch {run.branch_name}.",
        )

    run_tips: set[str] = set()
    applied_tips: set[str] = set()
    # A branch starts with a commit of the user's uncommitted changes, if there were any. This maps each
    # such commit to its parent. It is a step of its own, because the user's files have had it already.
    uncommitted: dict[str, str | None] = {}
    for earlier, applied_commits in _earlier_runs(folder):
        for tip, landed in _branch_tips(earlier).items():
            run_tips.add(tip)
            if landed in applied_commits:
                applied_tips.add(tip)
        if earlier.base.branch_root and earlier.base.branch_root != earlier.base.repo_info.head:
            uncommitted[earlier.base.branch_root] = earlier.base.repo_info.head

    split_at = {*applied_tips, *uncommitted, *uncommitted.values(), start}
    missing = store.git.line("rev-list", "--topo-order", "--reverse", f"{merge_base}..{start}").split()
    stops = [merge_base] + [commit for commit in missing if commit in split_at]
    last_applied = max((number for number, commit in enumerate(stops) if commit in applied_tips), default=0)
    steps: list[Step] = []
    for number, (old, new) in enumerate(pairwise(stops), 1):
        files_have_had_it = was_applied or number <= last_applied or new in uncommitted
        steps.append(Step(old, new, was_applied=files_have_had_it, by_run=new in run_tips))
    return steps


def _began_on_current_branch(repository: Repository, run: Run) -> bool:
    """If so, and HEAD lacks the run's start, the user amended, rebased or dropped that commit on purpose."""
    branch = repository.git.attempt("symbolic-ref", "--quiet", "HEAD").stdout.removesuffix(b"\n")
    if not branch:
        return False
    if branch == f"refs/heads/{run.base.repo_info.ref}".encode():
        return True
    earlier_tips = repository.git.attempt("rev-list", "--walk-reflogs", os.fsdecode(branch), "--").stdout
    return run.base.repo_info.head in earlier_tips.decode().split()


def _earlier_runs(folder: RunFolder) -> Iterator[tuple[Run, list[str]]]:
    """Yields each earlier run, with those of its commits that were applied."""
    for other in folder.runs.all():
        if other.id < folder.id:
            with suppress(UserError, OSError):  # A damaged run must not keep this one from being applied.
                yield other.read(), _read_commits(other.applied)


def _last_merged_commit(repository: Repository, store: Store, run: Run) -> str | None:
    """The landed commit up to which the user has merged the run's branch into HEAD."""
    if not run.branch_tip:
        return None
    merge_base = _merge_base_with_head(repository, store, run.branch_tip)
    return _branch_tips(run).get(merge_base) if merge_base else None


def _branch_tips(run: Run) -> dict[str, str]:
    """Maps each tip that the run's branch has had to the landed commit that it stands for.

    The two differ, because a landed commit also holds the user's untracked files.
    """
    tips: dict[str, str] = {}
    for job in run.jobs.values():
        if not (isinstance(job.outcome, Published) and job.outcome.commit and job.landings_at_start):
            continue
        if landed := run.landed[job.landings_at_start - 1].commit:
            tips[job.outcome.commit] = landed.id
    return tips


def _user_commits_on_a_branch(repository: Repository, run: Run, base_steps: Sequence[Step]) -> list[str]:
    """The commits beneath the run that hold the user's own content, and that a branch still keeps."""
    commits = {run.base.repo_info.head, run.base.branch_root}
    commits.update(step.new for step in base_steps if not step.by_run)
    refs = ("HEAD", f"refs/heads/{run.branch_name}", f"refs/heads/{run.base.repo_info.ref}")
    kept: list[str] = []
    for commit in commits:
        if commit and any(_is_ancestor(repository, commit, ref) for ref in refs):
            kept.append(commit)
    return kept


def _merge_base_with_head(repository: Repository, store: Store, commit: str) -> str | None:
    head = repository.git.resolve("HEAD")
    if not head:
        return None
    git = _git_with_both_histories(repository, store)
    return git.attempt("merge-base", head, commit).stdout.decode().strip()


def _git_with_both_histories(repository: Repository, store: Store) -> Git:
    """The user's git may have pruned the run's commits, and the store may lack HEAD. This one sees both."""
    # Git splits this variable at colons, unless the path is quoted.
    escaped = str(repository.common / "objects").replace("\\", "\\\\").replace('"', '\\"')
    return store.git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{escaped}"')


def _is_ancestor(repository: Repository, commit: str, ref: str) -> bool:
    return repository.git.attempt("merge-base", "--is-ancestor", commit, ref).returncode == 0


def _read_commits(file: Path) -> list[str]:
    if not file.exists():
        return []
    return [commit.decode() for commit in _COMMIT_ID.findall(file.read_bytes())]


def _write_commits(file: Path, commits: list[str]) -> None:
    draft = file.with_suffix(".new")
    draft.write_text("\n".join(dict.fromkeys(commits)))
    draft.replace(file)
