"""Checks that this machine can run an agent: in preflight for a local run, and on a worker before each job.

The preview imports this module, so the sandbox and the health checks are imported only when they are used.
"""

from collections.abc import Iterator

from ...compiler.capabilities import CLIS, KINDS
from ...compiler.errors import UserError
from ...compiler.plan import Role, Workspace
from .. import executors
from ..model.jobs import AgentJob
from ..processes.masking import declare_names
from ..tools import requirements


def agent_job_problems(job: AgentJob, workspace: Workspace) -> Iterator[UserError | None]:
    """Yields the result of each check that depends on the machine, for the worker that got this job."""
    from .. import sandbox

    declare_names(*workspace.key_variables)
    yield sandbox.problem(workspace)
    kind, role = job.executor.kind, job.role
    yield executors.problem(job.executor, role)
    if not KINDS[kind].trusted:
        for tool_set in job.tools:
            if tool_set.name in (role.tools or ()):
                yield requirements.problem(tool_set)
    if kind in CLIS:
        yield from cli_problems(kind, [role], set(job.env), workspace)


def cli_problems(
    kind: str, roles: list[Role], also_set: set[str], workspace: Workspace
) -> list[UserError | None]:
    """Checks an agent CLI's version, login and sandbox. `also_set` names the variables that specs set."""
    from ..executors import health

    problems = [health.version_problem(kind, role) for role in roles]
    problems.append(health.login_problem(kind, also_set))
    problems.extend(health.sandbox_problem(kind, role, workspace) for role in roles)
    return problems
