"""Puts landed commits on the run's branch, which is all that a run adds to the user's repository."""

import time
from pathlib import Path

from ..model.jobs import Merged, MergeJob, Published, PublishJob
from . import lfs, trees
from .command import Git, GitError, decode_path, error_text, line_joined
from .repository import Repository
from .store import Store
from .trees import CommitDraft

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune",
         "--no-write-commit-graph")  # fmt: skip
LOCK_SECONDS = 2


def publish(repository: Repository, store: Store, job: PublishJob) -> Published:
    if not job.commits:
        assert job.onto
        return _confirm_branch(repository, store, job.branch, job.onto)
    drafts = _drafts_of(store, job.commits)
    # The same drafts always get the same ids, so a branch that already has some of them just moves forward.
    tip = store.write(job.onto, drafts)[-1].id
    # `onto` may be the commit of the user's uncommitted changes, whose LFS content they also lack.
    lfs.send(store.git, filter(None, (job.onto, *job.commits)), store.mirror / "lfs", repository.lfs)
    return _fast_forward(repository, store, job.branch, tip)


def without_untracked(store: Store, job: MergeJob) -> Merged:
    """Writes a commit without the paths that stay off the branch. A path may be a nested repository."""
    unwanted = set(job.removed_paths)
    listed = store.git.fields("ls-tree", "-r", "-t", "--name-only", job.onto.id)
    edits = {path: None for path in listed if decode_path(path) in unwanted}
    return Merged(commits=store.write(job.onto.id, [CommitDraft(edits, "Without untracked files", job.time)]))


def _confirm_branch(repository: Repository, store: Store, branch: str, tip: str) -> Published:
    """With nothing new to publish, checks that the branch still has the tip, and restores it if not."""
    current = repository.git.resolve(f"refs/heads/{branch}")
    if current == tip:
        return Published(commit=tip)
    if current and _tree(repository.git, current) == _tree(store.git, tip):
        return Published(commit=tip)
    if current and _contains(repository.git, current, tip):
        return Published(commit=tip, edited=True)
    return _fast_forward(repository, store, branch, tip)


def _drafts_of(store: Store, commits: tuple[str, ...]) -> list[CommitDraft]:
    edits = trees.edits_of(store.git, commits)
    options = ("--no-walk=unsorted", "--stdin", "--format=%H %ct %B")
    drafts: list[CommitDraft] = []
    for row in store.git.fields("log", *options, stdin=line_joined(commits)):
        id, date, message = row.split(" ", 2)
        drafts.append(CommitDraft(edits[id], message, int(date)))
    return drafts


def _fast_forward(repository: Repository, store: Store, branch: str, tip: str) -> Published:
    """Moves the branch with `git fetch`, which never forces it and rejects a branch that is checked out."""
    ref = f"refs/heads/{branch}"
    _wait_for_lock(repository.common / f"{ref}.lock")
    git = repository.git.using({"fetch.fsckObjects": "false"}, GIT_ALLOW_PROTOCOL="file")
    done = git.attempt(*_FETCH, store.folder, f"{tip}:{ref}")
    current = repository.git.resolve(ref)
    if current and (current == tip or _contains(repository.git, current, tip)):
        return Published(commit=tip)
    if b"checked out" in done.stderr or b"current branch" in done.stderr:
        return Published(
            problem=f"The branch {branch} is checked out, so the run cannot add to it. "
            "Switch that checkout to another branch, then run `orchestrate resume`."
        )
    # Only the store is sure to have the new tip, since the fetch has failed.
    if current and not _contains(store.git, tip, current):
        return Published(
            problem=f"The branch {branch} has commits that the run did not make. Keep them under another "
            f"name (git branch -m {branch} NAME), then run `orchestrate resume`."
        )
    error = GitError(f"Git would not write the branch {branch}: {error_text(done)}")
    if error.is_disk_error:
        raise error
    return Published(problem=f"{error}\nPut that right, then run `orchestrate resume`.")


def _tree(git: Git, commit: str) -> str:
    return git.line("rev-parse", f"{commit}^{{tree}}")


def _contains(git: Git, commit: str, ancestor: str) -> bool:
    return not git.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode


def _wait_for_lock(lock: Path) -> None:
    """Git holds a ref's lock only briefly. One that stays on our branch is from a crash, and is removed."""
    deadline = time.monotonic() + LOCK_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            lock.unlink(missing_ok=True)
        time.sleep(0.02)
