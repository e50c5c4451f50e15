"""Runs one attempt of an agent: builds its prompt and its environment, and starts its tools."""

import asyncio

from msgspec.structs import replace

from ...compiler.capabilities import CLIS
from ...compiler.errors import UserError
from ...compiler.plan import DEFAULT_TOOLS
from ...compiler.text.wording import fenced
from .. import executors, sandbox
from ..context.agent_call import AgentCall
from ..context.job_context import JobContext
from ..executors import health
from ..model.jobs import AgentJob, Failure, Worked
from ..processes.masking import mask
from ..sandbox import environment, private_files
from ..tools.errors import Unavailable
from .conversations import Conversation
from .dialogue import Dialogue


async def run_agent(
    job: AgentJob, context: JobContext, diff: str | None, conversation: Conversation | None = None
) -> Worked:
    """Without a `conversation`, the agent gets one that ends with the job."""
    conversation = conversation or Conversation(context.temp / "conversation", job)
    cli = CLIS.get(job.executor.kind)
    if cli and (sandbox.is_on(context) or cli.sandbox == "own"):
        await private_files.prepare(context)
    call = AgentCall(
        job=job,
        context=context,
        prompt=_prompt(job, diff),
        env=_variables(job, context),
        timeout=job.timeout,
        conversation_folder=conversation.adapter_folder,
    )
    if not cli:
        return await Dialogue(call, conversation).run()
    from ..tools.mcp.serving import servers  # Imported here to keep it out of start-up time.

    if problem := await asyncio.to_thread(_unchecked_problem, job, context):
        return Worked(failure=Failure("executor", f"{problem.cause} {problem.remedy}"))
    try:
        async with servers(call) as started:
            return await Dialogue(replace(call, servers=started), conversation).run()
    except Unavailable as error:
        return Worked(failure=Failure("executor", mask(str(error))))


def _unchecked_problem(job: AgentJob, context: JobContext) -> UserError | None:
    """Makes the checks of an agent CLI that preflight may not have made for this job."""
    kind, role = job.executor.kind, job.role
    # No shell may run unconfined. A CLI with its own sandbox refuses to run without it, so it needs no check.
    if CLIS[kind].sandbox == "ours" and (error := health.sandbox_problem(kind, role, context.workspace)):
        return error
    match job.caller.item:
        case {"role": role.name}:  # Preflight does not know which roles a worklist's items will name.
            return executors.capability_problem(job.executor, role) or health.version_problem(kind, role)
        case _:
            return None


def _prompt(job: AgentJob, diff: str | None) -> str:
    review = [] if diff is None else ["## The change under review", fenced(diff, "diff")]
    parts = [job.brief, *review, job.closing]
    return mask("\n\n".join(part.strip("\n") for part in parts) + "\n")


def _variables(job: AgentJob, context: JobContext) -> dict[str, str]:
    tools = ",".join(DEFAULT_TOOLS if job.role.tools is None else job.role.tools)
    ours = environment.of_caller(job.caller, job.role.name) | {"ORCHESTRATE_TOOLS": tools}
    caches = sandbox.variables(context) if job.executor.kind in CLIS else {}
    return environment.for_agent(context, caches | job.env | ours)
