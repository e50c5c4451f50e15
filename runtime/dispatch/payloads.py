"""Builds what the coordinator sends to workers, and finds repositories that cannot be sent."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ...compiler.errors import UserError
from ...compiler.installation import extras
from ...compiler.plan import Runtime, Workspace
from ..git import index
from ..git.command import decode_path, nul_joined
from ..git.patterns import Patterns
from ..git.repository import Repository
from ..git.store import RepoConfig, Store
from ..model.base import Base
from ..model.jobs import AgentJob, CheckJob
from ..processes.masking import mask
from .messages import JobRequest, RemoteJob, RunConfig


def problems(repository: Repository) -> Iterator[UserError | None]:
    """Yields the reasons why dispatch cannot work. It contacts no other machine, so previews can call it."""
    yield extras.missing("temporal", "temporalio")
    settings = [name for name in repository.config if name.startswith("filter.")]
    filters = {name.removeprefix("filter.").rpartition(".")[0] for name in settings}
    for name in sorted(filters):
        if paths := repository.git.fields("ls-files", "--", f":(attr:filter={name})"):
            yield UserError(
                f"{decode_path(paths[0])} goes through the git filter `{name}`, which "
                "workers do not have, so they would see other content than you do.",
                "Run this repository without --dispatch.",
            )


def make_run_config(
    repository: Repository, store: Store, base: Base, workspace: Workspace, runtime: Runtime
) -> RunConfig:
    return RunConfig(
        facts=_portable(store.facts, _tags(repository, base.repo_info.head)),
        workspace=workspace,
        base=base.commit.id,
        sealed=nul_joined(sorted(store.sealed)),
        copies=_commit_copied_files(repository.root, store, workspace) if "copy" in runtime.send else None,
    )


def make_job_request(job: RemoteJob, base: Base) -> JobRequest:
    """Leaves out the commands that were discovered on this machine, since the worker discovers its own."""
    if isinstance(job, AgentJob):
        return JobRequest(replace(job, brief=mask(job.brief), found={}))
    if isinstance(job, CheckJob):
        for kind, runners in base.repo_info.found.items():
            if runners == job.check.commands:
                return JobRequest(replace(job, check=replace(job.check, commands=())), kind)
    return JobRequest(job)


def commits_of(job: RemoteJob) -> Iterator[str | None]:
    """Yields the commits that a worker needs for the job."""
    if isinstance(job, CheckJob):
        yield job.commit
        return
    yield job.start.commit
    for pick in (job.start.carried, *job.start.handed):
        if pick:
            yield pick.commit
    if isinstance(job, AgentJob) and job.reviews:
        yield from job.reviews


def _portable(facts: RepoConfig, tags: bytes) -> RepoConfig:
    """Drops the settings that describe this machine, and the rules that name objects which are not sent."""
    settings = {name: value for name, value in facts.settings.items() if not name.startswith("filter.")}
    for name in ("core.ignorecase", "core.precomposeunicode"):
        settings.pop(name, None)
    rules = {name: content for name, content in facts.rules.items() if name != "shallow"}
    return replace(facts, mirror=b"", settings=settings, rules=rules | {"packed-refs": tags})


def _tags(repository: Repository, head: str | None) -> bytes:
    """Lists the tags in the base's history. Each names its commit, because tag objects are not sent."""
    form = "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end) %(refname)"
    return repository.git.run("for-each-ref", form, f"--merged={head}", "refs/tags") if head else b""


def _commit_copied_files(root: Path, store: Store, workspace: Workspace) -> str:
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        git = store.at(root, Path(scratch, "index"))
        index.stage(git, list(Patterns(workspace.copy).find(root)))
        return store.commit(git.line("write-tree"), None)
