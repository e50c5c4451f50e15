"""Runs one attempt of an agent: builds the prompt, calls the executor's adapter and reads the handoff."""

import asyncio

from msgspec.structs import replace

from ...compiler.capabilities import CLIS
from ...compiler.errors import UserError
from ...compiler.plan import DEFAULT_TOOLS
from ...compiler.text.wording import fenced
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
"""How many times an agent is asked again for a valid handoff, if its conversation can be resumed."""
_REMINDER = (
    "Your handoff could not be used.\n\n{detail}\n\n"
    "Your work so far is kept, so do not redo it. Answer with one JSON object that fits the handoff's schema."
)


async def run_agent(job: AgentJob, context: JobContext, diff: str | None) -> Worked:
    cli = CLIS.get(job.executor.kind)
    if cli and (sandbox.is_on(context) or cli.sandbox == "own"):
        await private_files.prepare(context)
    conversation_folder = context.temp / "conversation"
    conversation_folder.mkdir(exist_ok=True)
    call = AgentCall(
        job=job,
        context=context,
        prompt=_prompt(job, diff),
        env=_variables(job, context),
        timeout=job.timeout,
        conversation_folder=conversation_folder,
    )
    if not cli:
        return await _converse(call)
    from ..tools.mcp.serving import servers  # Imported here to keep it out of start-up time.

    if problem := await asyncio.to_thread(_unchecked_problem, job, context):
        return Worked(failure=Failure("executor", f"{problem.cause} {problem.remedy}"))
    try:
        async with servers(call) as started:
            return await _converse(replace(call, servers=started))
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


async def _converse(call: AgentCall) -> Worked:
    """Calls the agent, and reminds it within the same time limit while its handoff is invalid."""
    job = call.job
    deadline = clock.now() + call.timeout
    reply = await _ask(call)
    worked = _outcome(reply, job)
    for _ in range(REMINDERS):
        if worked.failure is None or worked.failure.category != "handoff":
            break
        if not reply.session or reply.turns >= job.role.max_iterations:
            break
        reminder = replace(
            call,
            prompt=_REMINDER.format(detail=worked.failure.detail),
            timeout=deadline - clock.now(),
            session=reply.session,
            spent=reply.usage,
            turns_used=reply.turns,
        )
        reply = await _ask(reminder)
        worked = _combine(worked, _outcome(reply, job))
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
        return Worked(failure=replace(result, detail=mask(result.detail)), usage=reply.usage)
    return Worked(handoff=result, usage=reply.usage)


def _combine(earlier: Worked, reminder: Worked) -> Worked:
    """Keeps the usage and the tool calls of the conversation so far, which a failed reminder leaves out."""
    usage = max(earlier.usage, reminder.usage, key=lambda usage: usage.input_tokens)
    outage = replace(reminder.outage, acted=True) if reminder.outage else None
    return replace(reminder, usage=usage, outage=outage)
