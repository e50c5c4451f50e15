"""Whether this machine can run an agent. Preflight asks before a local run, and a worker before each job."""

from collections.abc import Iterator

from ...compiler.capabilities import CLIS, KINDS
from ...compiler.errors import UserError
from ...compiler.plan import Role, Workspace
from .. import executors
from ..model.jobs import AgentJob
from ..processes.masking import declare_names
from ..tools import requirements


def agent_job_problems(job: AgentJob, workspace: Workspace) -> Iterator[UserError | None]:
    """All that is about the machine, which a dispatched run leaves to the worker that gets the job."""
    from .. import sandbox

    declare_names(*workspace.key_variables)
    yield sandbox.problem(workspace)
    kind, role = job.executor.kind, job.role
    yield executors.problem(job.executor, role)
    if not KINDS[kind].trusted:
        yield from (requirements.problem(it) for it in job.tools if it.name in (role.tools or ()))
    if kind in CLIS:
        yield from cli_problems(kind, [role], set(job.env), workspace)


def cli_problems(
    kind: str, roles: list[Role], also_set: set[str], workspace: Workspace
) -> list[UserError | None]:
    from ..executors import health

    return [
        *(health.version_problem(kind, role) for role in roles),
        health.login_problem(kind, also_set),
        *(health.sandbox_problem(kind, role, workspace) for role in roles),
    ]
