"""Puts landed commits on the run's branch: the one thing that a run adds to the user's repository."""

import time
from pathlib import Path

from ..model.jobs import Merged, MergeJob, Published, PublishJob
from . import lfs, trees
from .command import Git, GitError, decode_path, error_text, line_joined
from .repository import Repository
from .store import Store
from .trees import CommitDraft

FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune",
         "--no-write-commit-graph")  # fmt: skip
LOCK_SECONDS = 2


def publish(repository: Repository, store: Store, job: PublishJob) -> Published:
    if not job.commits:
        assert job.onto
        return _confirm(repository, store, job.branch, job.onto)
    drafts = _drafts(store, job.commits)
    # The same commits come out every time, so a branch that has some of them just moves forward.
    tip = store.write(job.onto, drafts)[-1].id
    # The first commit may be that of the user's uncommitted changes, which is new to them too.
    lfs.send(store.git, filter(None, (job.onto, *job.commits)), store.mirror / "lfs", repository.lfs)
    return _move(repository, store, job.branch, tip)


def without_untracked(store: Store, job: MergeJob) -> Merged:
    """A commit without the paths that stay off the branch. One of them may be a nested repository."""
    unwanted = set(job.without)
    listed = store.git.fields("ls-tree", "-r", "-t", "--name-only", job.onto.id)
    edits = {path: None for path in listed if decode_path(path) in unwanted}
    return Merged(commits=store.write(job.onto.id, [CommitDraft(edits, "Without untracked files", job.time)]))


def _confirm(repository: Repository, store: Store, branch: str, tip: str) -> Published:
    current = repository.git.resolve(f"refs/heads/{branch}")
    if current == tip:
        return Published(commit=tip)
    if current and _tree(repository.git, current) == _tree(store.git, tip):
        return Published(commit=tip)
    if current and _holds(repository.git, current, tip):
        return Published(commit=tip, edited=True)
    return _move(repository, store, branch, tip)


def _drafts(store: Store, commits: tuple[str, ...]) -> list[CommitDraft]:
    edits = trees.edits_of(store.git, commits)
    rows = store.git.fields(
        "log", "--no-walk=unsorted", "--stdin", "--format=%H %ct %B", stdin=line_joined(commits)
    )
    return [
        CommitDraft(edits[id], message, int(date))
        for id, date, message in (row.split(" ", 2) for row in rows)
    ]


def _move(repository: Repository, store: Store, branch: str, tip: str) -> Published:
    ref = f"refs/heads/{branch}"
    _outlast(repository.common / f"{ref}.lock")
    git = repository.git.using({"fetch.fsckObjects": "false"}, GIT_ALLOW_PROTOCOL="file")
    done = git.attempt(*FETCH, store.folder, f"{tip}:{ref}")
    current = repository.git.resolve(ref)
    if current and (current == tip or _holds(repository.git, current, tip)):
        return Published(commit=tip)
    if b"checked out" in done.stderr or b"current branch" in done.stderr:
        return Published(
            problem=f"The branch {branch} is checked out, so the run cannot add to it. "
            "Switch that checkout to another branch, then run `orchestrate resume`."
        )
    # Only the store is sure to have the new tip, since the fetch has failed.
    if current and not _holds(store.git, tip, current):
        return Published(
            problem=f"The branch {branch} has commits that the run did not make. Keep them under another "
            f"name (git branch -m {branch} NAME), then run `orchestrate resume`."
        )
    error = GitError(f"Git would not write the branch {branch}: {error_text(done)}")
    if error.is_disk_fault:
        raise error
    return Published(problem=f"{error}\nPut that right, then run `orchestrate resume`.")


def _tree(git: Git, commit: str) -> str:
    return git.line("rev-parse", f"{commit}^{{tree}}")


def _holds(git: Git, commit: str, ancestor: str) -> bool:
    return not git.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode


def _outlast(lock: Path) -> None:
    """Git holds a ref's lock for a moment. One that stays on our own branch is left from a crash."""
    deadline = time.monotonic() + LOCK_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            lock.unlink(missing_ok=True)
        time.sleep(0.02)
