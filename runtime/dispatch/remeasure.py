"""Checks a worker's outcome on the coordinator.

A worker's description of its change is not evidence. The commit that it sent is measured again, by the same
code as a local job's, and its handoff is validated again.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.plan import Workspace
from ..checkouts.admission import (
    Candidate,
    Measured,
    can_be_checked_out,
    commit_edits,
    measure_commits,
    with_measurement,
)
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
    outcome: Worked


def remeasure(
    store: Store, user_root: Path, workspace: Workspace, reports: Sequence[ReportedWork]
) -> list[Worked]:
    """Returns the outcome that the engine may trust, for each report."""
    candidates = _candidates(store, workspace, reports)
    results = measure_commits(store, user_root, list(candidates.values()))
    measurements = dict(zip(candidates, results, strict=True))
    outcomes: list[Worked] = []
    for position, report in enumerate(reports):
        worked = _with_valid_handoff(report.job, report.outcome)
        if worked.artifacts:
            artifacts = _declared_artifacts(store, report.job.start, worked.artifacts.commit)
            worked = replace(worked, artifacts=artifacts)
        outcomes.append(with_measurement(report.job, worked, measurements.get(position, Measured())))
    return outcomes


def _candidates(store: Store, workspace: Workspace, reports: Sequence[ReportedWork]) -> dict[int, Candidate]:
    """Returns the commits that have to be measured, by the position of their report."""
    candidates: dict[int, Candidate] = {}
    for position, report in enumerate(reports):
        start, change = report.job.start, report.outcome.change
        if change and start.commit and start.measured:
            is_excluded = exclusion_test(workspace, start)
            candidates[position] = Candidate(
                start.commit, _object_id(change.commit), lambda path, _, test=is_excluded: test(path)
            )
    parents = _parents_of(store, [candidate.commit for candidate in candidates.values()])
    return {
        position: replace(candidate, is_child=parents.get(candidate.commit) == [candidate.parent])
        for position, candidate in candidates.items()
    }


def _object_id(text: str) -> str:
    """Raises unless the text is hexadecimal, so that a worker cannot pass git an option or a ref."""
    return bytes.fromhex(text).hex()


def _parents_of(store: Store, commits: list[str]) -> dict[str, list[str]]:
    if not commits:
        return {}
    listing = store.git.line("rev-list", "--no-walk", "--parents", "--stdin", stdin=line_joined(commits))
    parents: dict[str, list[str]] = {}
    for row in listing.splitlines():
        ids = row.split()
        parents[ids[0]] = ids[1:]
    return parents


def _with_valid_handoff(job: AgentJob | CommandJob, worked: Worked) -> Worked:
    """Validates the handoff, and masks this machine's secrets, which the worker could not know."""
    if worked.failure:
        failure = replace(worked.failure, detail=mask(worked.failure.detail))
        return replace(worked, handoff=None, failure=failure)
    if worked.outage or job.schema is None:
        return replace(worked, handoff=masked(worked.handoff))
    result = read_handoff(json.dumps(worked.handoff), job.schema)
    if isinstance(result, Failure):
        return replace(worked, handoff=None, failure=result)
    return replace(worked, handoff=result)


def _declared_artifacts(store: Store, start: JobStart, commit: str) -> Pick | None:
    """Keeps only those files of the worker's commit that the stage declares as artifacts."""
    empty_tree = store.git.line("mktree")
    sent = trees.deltas(store.git, empty_tree, _object_id(commit))
    declared = Patterns(start.artifacts)
    edits = {
        path: delta.new
        for path, delta in sent.items()
        if path in declared and can_be_checked_out(path, delta)
    }
    if not edits:
        return None
    return Pick(commit_edits(store, None, edits), tuple(sorted(map(decode_path, edits))))
