"""One attempt of an agent: the prompt goes out, and a handoff comes back."""

import asyncio

from msgspec.structs import replace

from ...compiler.capabilities import CLIS
from ...compiler.errors import UserError
from ...compiler.plan import DEFAULT_TOOLS
from ...compiler.wording import fenced
from .. import executors, sandbox
from ..context.agent_call import AgentCall, Reply
from ..context.job_context import JobContext
from ..executors import health
from ..executors.handoff import read_handoff
from ..model.jobs import AgentJob, Failure, Worked
from ..processes import clock
from ..processes.masking import mask
from ..sandbox import environment, private_files
from ..tools.errors import Unavailable

REMINDERS = 2
"""How often a conversation that can be resumed is asked again for its handoff."""
_REMINDER = (
    "Your handoff could not be used.\n\n{detail}\n\n"
    "Your work so far is kept, so do not redo it. Answer with one JSON object that fits the handoff's schema."
)


async def run_agent(job: AgentJob, context: JobContext, diff: str | None) -> Worked:
    if job.executor.kind in CLIS and (sandbox.is_on(context) or CLIS[job.executor.kind].sandbox == "own"):
        await private_files.prepare(context)
    call = AgentCall(
        job=job, context=context, prompt=_prompt(job, diff), env=_variables(job, context), timeout=job.timeout
    )
    if job.executor.kind not in CLIS:
        return await _converse(call)
    from ..tools.mcp.serving import servers

    if user_error := await asyncio.to_thread(_error, job, context):
        return Worked(failure=Failure("executor", f"{user_error.cause} {user_error.remedy}"))
    try:
        async with servers(call) as found:
            return await _converse(replace(call, servers=found))
    except Unavailable as error:
        return Worked(failure=Failure("executor", mask(str(error))))


def _error(job: AgentJob, context: JobContext) -> UserError | None:
    """No shell runs unconfined, even without preflight. A CLI's own sandbox fails shut by itself."""
    kind, role = job.executor.kind, job.role
    if CLIS[kind].sandbox == "ours" and (error := health.sandbox_problem(kind, role, context.workspace)):
        return error
    match job.caller.item:
        case {"role": role.name}:  # Preflight does not know which roles a worklist's items will name.
            return executors.capability_problem(job.executor, role) or health.version_problem(kind, role)
        case _:
            return None


async def _converse(call: AgentCall) -> Worked:
    job, deadline = call.job, clock.now() + call.timeout
    reply = await _ask(call)
    worked = _outcome(reply, job)
    for _ in range(REMINDERS):
        can_go_on = reply.session and reply.turns < job.role.max_iterations
        if not (can_go_on and worked.failure and worked.failure.category == "handoff"):
            break
        call = replace(call, session=reply.session, spent=reply.usage, turns_used=reply.turns)
        prompt, left = _REMINDER.format(detail=worked.failure.detail), deadline - clock.now()
        reply = await _ask(replace(call, prompt=prompt, timeout=left))
        worked = _continued(worked, _outcome(reply, job))
    return worked


def _prompt(job: AgentJob, diff: str | None) -> str:
    review = [] if diff is None else ["## The change under review", fenced(diff, "diff")]
    parts = [job.brief, *review, job.closing]
    return mask("\n\n".join(part.strip("\n") for part in parts) + "\n")


def _variables(job: AgentJob, context: JobContext) -> dict[str, str]:
    tools = ",".join(DEFAULT_TOOLS if job.role.tools is None else job.role.tools)
    ours = environment.of_caller(job.caller, job.role.name) | {"ORCHESTRATE_TOOLS": tools}
    caches = sandbox.variables(context) if job.executor.kind in CLIS else {}
    return environment.for_agent(context, caches | job.env | ours)


async def _ask(call: AgentCall) -> Reply:
    call.context.log.write(f"--- prompt ---\n{call.prompt.rstrip()}\n--- {call.job.executor.name} ---\n")
    return await executors.adapter(call.job.executor.kind).call(call)


def _outcome(reply: Reply, job: AgentJob) -> Worked:
    if reply.outage:
        return Worked(outage=replace(reply.outage, detail=mask(reply.outage.detail)), usage=reply.usage)
    result = reply.failure or read_handoff(reply.text, job.schema)
    if isinstance(result, Failure):
        return Worked(failure=Failure(result.category, mask(result.detail)), usage=reply.usage)
    return Worked(handoff=result, usage=reply.usage)


def _continued(earlier: Worked, later: Worked) -> Worked:
    """A reminder that fails reports no usage and no tool call, yet the conversation before it had both."""
    usage = max(earlier.usage, later.usage, key=lambda usage: usage.input_tokens)
    return replace(later, usage=usage, outage=later.outage and replace(later.outage, acted=True))
