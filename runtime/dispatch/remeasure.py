"""A worker's account of its files is no evidence either. Only the objects that it sent count."""

import json
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.plan import Workspace
from ..checkouts.admission import Measured, admit, commit_of, is_file, judged
from ..checkouts.measure import exclusion_test
from ..executors.handoff import read_handoff
from ..git import trees
from ..git.command import decode_path, line_joined
from ..git.patterns import Patterns
from ..git.store import Store
from ..model.jobs import AgentJob, CommandJob, Failure, JobStart, Pick, Worked
from ..processes.masking import mask, masked


class ReportedWork(Struct, frozen=True):
    job: AgentJob | CommandJob
    told: Worked


def remeasured(store: Store, workspace: Workspace, accounts: Sequence[ReportedWork]) -> list[Worked]:
    """The changes are compared in one git process, and then admitted by the rules of a local run."""
    pairs = [_commits(account) for account in accounts]
    compared = trees.compare(store.git, [*filter(None, pairs)])
    direct = _with_parents(store, [new for _, new in compared])

    def remeasure(account: ReportedWork, pair: tuple[str, str] | None) -> Worked:
        job, told = account.job, account.told
        measured = Measured()
        if pair:
            is_set_aside = exclusion_test(workspace, job.start)
            measured = admit(
                store, *pair, compared[pair], lambda path, _: not is_set_aside(path), is_child=pair in direct
            )
        artifacts = told.artifacts and _artifacts(store, job.start, told.artifacts.commit)
        return judged(job, replace(_with_valid_handoff(job, told), artifacts=artifacts), measured)

    return [remeasure(account, pair) for account, pair in zip(accounts, pairs, strict=True)]


def _commits(account: ReportedWork) -> tuple[str, str] | None:
    """The one that the job was given, and the one that came back."""
    start, change = account.job.start, account.told.change
    return (start.commit, _id(change.commit)) if change and start.commit and start.measured else None


def _id(text: str) -> str:
    """Never an option, nor a ref."""
    return bytes.fromhex(text).hex()


def _with_parents(store: Store, commits: list[str]) -> set[tuple[str, ...]]:
    """Each commit, after its parents."""
    rows = (
        store.git.line("rev-list", "--no-walk", "--parents", "--stdin", stdin=line_joined(commits))
        if commits
        else ""
    )
    return {tuple(reversed(row.split())) for row in rows.splitlines()}


def _with_valid_handoff(job: AgentJob | CommandJob, told: Worked) -> Worked:
    """And without this machine's secrets, which the worker could not know."""
    if told.failure:
        return replace(told, handoff=None, failure=replace(told.failure, detail=mask(told.failure.detail)))
    if told.outage or job.schema is None:
        return replace(told, handoff=masked(told.handoff))
    read = read_handoff(json.dumps(told.handoff), job.schema)
    return (
        replace(told, handoff=None, failure=read)
        if isinstance(read, Failure)
        else replace(told, handoff=read)
    )


def _artifacts(store: Store, start: JobStart, commit: str) -> Pick | None:
    everything = trees.deltas(store.git, store.git.line("mktree"), _id(commit))
    wanted = Patterns(start.artifacts)
    edits = {path: delta.new for path, delta in everything.items() if path in wanted and is_file(path, delta)}
    return Pick(commit_of(store, None, edits), tuple(sorted(map(decode_path, edits)))) if edits else None
