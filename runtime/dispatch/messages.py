"""The messages between a coordinator and its workers."""

import hashlib
from functools import cache
from importlib import metadata

from msgspec import Struct, json

from ...compiler.plan import Gate, Workspace
from ..git.store import RepoConfig
from ..model.jobs import AgentJob, Checked, CheckJob, CommandJob, Worked

RemoteJob = AgentJob | CommandJob | CheckJob

JOB, ROLL_CALL = "teamwright-job", "teamwright-roll-call"
"""The Temporal activities. `JOB` takes a version, a run's id, its hash function and a request's name."""

Answer = dict[str, str]
"""An activity's result: `worker`, and one of `version`, `declined` (why) and `letter` (the last update).

It is a plain dict so that every version can read it.
"""

RUN_CONFIG, GREETING = "terms", "greeting"
"""The names of the first file that a coordinator sends, and of the first that a worker sends."""
UPDATE_INTERVAL = 2
"""Seconds between two updates about a job that is still running."""


class RunConfig(Struct, frozen=True, kw_only=True):
    """The settings that all of a run's jobs share."""

    facts: RepoConfig
    workspace: Workspace
    base: str
    sealed: bytes
    copies: str | None
    """A commit of the files in `workspace.copy`, if they may travel."""


class JobRequest(Struct, frozen=True):
    job: RemoteJob
    find: str | None = None
    """The kind of check command that the worker must discover, since its spelling depends on the machine."""
    trial: tuple[Gate, ...] | None = None
    """If set, the worker runs no check. It only tries the setup, and starts the programs of these gates."""


class JobUpdate(Struct, frozen=True):
    """A worker's report on a job. Its file is named `REQUEST.ATTEMPT.NUMBER`."""

    worker: str
    log: str
    """The log's text since the last update."""
    outcome: Worked | Checked | None = None


def activity_id(run: str, request: str) -> str:
    return f"{run}/{request}"


def roll_call_queue(task_queue: str) -> str:
    """Roll calls have their own queue, so that a worker answers them however busy it is."""
    return f"{task_queue}.roll-call"


@cache
def version() -> str:
    """Includes a hash of the messages' schema, because two builds of one release may differ in it."""
    shapes = json.encode(json.schema(tuple[RunConfig, JobRequest, JobUpdate]), order="deterministic")
    return f"{metadata.version('teamwright')}+{hashlib.sha256(shapes).hexdigest()[:8]}"


def mismatch(theirs: str, ours: str) -> str:
    return f"It runs Teamwright version {theirs}, and the run needs version {ours}."
