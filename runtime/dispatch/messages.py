"""What a coordinator and its workers tell each other."""

import hashlib
from functools import cache
from importlib import metadata

from msgspec import Struct, json

from ...compiler.plan import Gate, Workspace
from ..git.store import RepoConfig
from ..model.jobs import AgentJob, Checked, CheckJob, CommandJob, Worked

RemoteJob = AgentJob | CommandJob | CheckJob

JOB, ROLL_CALL = "teamwright-job", "teamwright-roll-call"
"""The activities. The first takes a version, a run's id, its hash function and an order's name."""

Answer = dict[str, str]
"""What an activity gives: `worker`, and `version`, `declined` (why) or `letter` (the name of its last).

It is plain, so that every version can read it.
"""

RUN_CONFIG, GREETING = "terms", "greeting"
"""The first file that a coordinator sends, and the first that a worker does."""
UPDATE_INTERVAL = 2
"""Seconds between two updates about a job that is still running."""


class RunConfig(Struct, frozen=True, kw_only=True):
    """What holds for all of a run's jobs."""

    facts: RepoConfig
    workspace: Workspace
    base: str
    sealed: bytes
    copies: str | None
    """A commit of the files in `workspace.copy`, if they may travel."""


class JobRequest(Struct, frozen=True):
    job: RemoteJob
    find: str | None = None
    """For a check: the command to look for at the base, since how it is spelt depends on the machine."""
    trial: tuple[Gate, ...] | None = None
    """In place of the check: find out that setup works, and that the programs of these gates can start."""


class JobUpdate(Struct, frozen=True):
    """News of a job, named `ORDER.ATTEMPT.NUMBER`."""

    worker: str
    log: str
    """What the log has gained."""
    outcome: Worked | Checked | None = None


def activity_id(run: str, request: str) -> str:
    return f"{run}/{request}"


def roll_call_queue(task_queue: str) -> str:
    """Apart from the jobs, so that a worker answers however busy it is."""
    return f"{task_queue}.roll-call"


@cache
def version() -> str:
    """Two builds of one release may differ in their messages, so the shape of those counts too."""
    shapes = json.encode(json.schema(tuple[RunConfig, JobRequest, JobUpdate]), order="deterministic")
    return f"{metadata.version('teamwright')}+{hashlib.sha256(shapes).hexdigest()[:8]}"


def mismatch(theirs: str, ours: str) -> str:
    return f"It runs Teamwright version {theirs}, and the run needs version {ours}."
