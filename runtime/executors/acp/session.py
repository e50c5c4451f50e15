"""Starts the agent, opens or continues its session, sends one prompt, and turns the ending into a `Reply`."""

import asyncio
import json
import logging
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, cast

import acp
from acp import schema
from acp.core import ClientSideConnection
from msgspec.structs import replace
from pydantic import ValidationError

from ... import sandbox
from ...context.agent_call import AgentCall, Reply
from ...model.jobs import CUT_OFF, OUT_OF_TIME, OUT_OF_TURNS, REFUSED, SESSION_LOST, Failure
from ...processes import clock
from ...processes.masking import mask
from ...processes.output import Stream, Tail
from ...processes.process import Process, with_output
from ...sandbox import private_files
from ...tools.errors import Unavailable
from ...tools.mcp.listening import LONGEST_MESSAGE
from ...tools.mcp.serving import servers
from ..handoff import read_handoff
from ..hidden_files import hide_files
from .client import Client
from .launch import prepare_launch
from .outages import outage_of
from .permissions import note_on_limits
from .session_options import choose_model, mcp_servers

_GRACE = 2.0
"""Seconds that the agent gets to answer a cancel, and then again to save its session and exit."""
_FAILURE_OF_STOP_REASON = {
    "max_tokens": Failure("executor", "Its answer was cut off at the model's limit on tokens.", code=CUT_OFF),
    "refusal": Failure("executor", "The model refused to go on.", code=REFUSED),
    "max_turn_requests": Failure("executor", "It reached its own limit on turns.", code=OUT_OF_TURNS),
    "cancelled": Failure("executor", "It cancelled its own turn."),
}

# Without a handler, the SDK prints a traceback on the user's terminal for each notification it does not know.
logging.getLogger("acp").addHandler(logging.NullHandler())


async def converse(call: AgentCall) -> Reply:
    if sandbox.is_on(call.context):
        await private_files.prepare(call.context)
    call = replace(call, env=call.env | sandbox.variables(call.context) | call.job.env)
    client = Client(call)
    try:
        async with servers(call) as started:
            call = client.call = replace(call, servers=started)
            with hide_files(call.context.folder, *call.job.executor.hide) as put_back:
                return await _run(call, client, put_back)
    except Unavailable as error:
        return replace(client.progress, failure=Failure("executor", str(error)))


async def _run(call: AgentCall, client: Client, on_open: Callable[[], None]) -> Reply:
    launch = prepare_launch(call)
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_unix_connection(sock=ours, limit=LONGEST_MESSAGE)
    stderr = Tail()
    # We keep the time ourselves, so that the agent is asked to stop before it is killed.
    launch = replace(launch, channel=theirs.fileno(), timeout=call.timeout + 3 * _GRACE)
    process = Process(launch, Stream(call.context.log.write, stderr.write))
    agent = acp.connect_to_agent(cast("acp.Client", client), writer, reader)

    async def run_process() -> Failure | None:
        with theirs:  # Closing it ends the connection, once all that the agent wrote has been read.
            return await process.run()

    running = asyncio.create_task(run_process())
    talking = asyncio.create_task(_talk(call, agent, client, on_open))
    timer = asyncio.create_task(_stop_at_time_limit(call, client))
    with closing(writer):
        try:
            await asyncio.wait((talking, client.stop_reason), return_when=asyncio.FIRST_COMPLETED)
        finally:
            timer.cancel()
            try:
                await _cancel_turn(agent, client, talking)
                with suppress(OSError):
                    writer.write_eof()
                await asyncio.wait((running,), timeout=_GRACE)
            finally:
                talking.cancel()
                running.cancel()
                await asyncio.gather(talking, running, agent.close(), return_exceptions=True)

    if client.stop_reason.done() and not _finished_anyway(client, talking):
        client.finish_message()
        return replace(client.progress, failure=client.stop_reason.result())
    if reply := talking.result():
        return reply
    client.finish_message()
    failure = None if running.cancelled() else running.result()
    failure = failure or Failure("executor", "It ended before it finished its turn.")
    advice = sandbox.advice(stderr.text, call.context) if not client.prompted_session else ""
    return replace(client.progress, failure=with_output(failure, stderr.text + advice))


def _finished_anyway(client: Client, talking: "asyncio.Task[Reply | None]") -> bool:
    """Whether the agent gave its answer just as it reached a limit. The answer is then kept."""
    if client.stop_reason.result().code not in (OUT_OF_TIME, OUT_OF_TURNS) or talking.cancelled():
        return False
    reply = talking.result()
    return reply is not None and bool(reply.text)


async def _stop_at_time_limit(call: AgentCall, client: Client) -> None:
    await clock.sleep(call.timeout)
    client.stop(Failure("timeout", f"It ran out of time after {call.timeout:.4g} s.", code=OUT_OF_TIME))


async def _cancel_turn(agent: ClientSideConnection, client: Client, talking: "asyncio.Task[Any]") -> None:
    """Asks the agent to stop, if it is still at work, so that it leaves its session fit to continue."""
    if talking.done():
        return
    client.stop(Failure("executor", "It was cancelled."))
    if client.prompted_session:
        with suppress(OSError, TimeoutError):
            async with asyncio.timeout(_GRACE):
                await agent.cancel(session_id=client.prompted_session)
                await asyncio.wait((talking,))


async def _talk(
    call: AgentCall, agent: ClientSideConnection, client: Client, on_open: Callable[[], None]
) -> Reply | None:
    """Returns None if the connection is lost, because the way the process ended then says more."""
    try:
        session = await _open_session(call, agent, client)
        on_open()
        text = call.prompt if call.session else note_on_limits(call) + call.prompt
        client.prompted_session = session
        response = await agent.prompt(
            session_id=session, prompt=[schema.TextContentBlock(type="text", text=text)]
        )
    except OSError:
        return None
    except acp.RequestError as error:
        client.finish_message()
        message = f"{error} {json.dumps(error.data)}" if error.data else str(error)
        call.context.log.write(f"error: {message}\n")
        return _error_reply(call, client, message, error.code)
    except ValidationError as error:
        return replace(client.progress, failure=Failure("executor", f"It broke the protocol: {error}"))
    except Unavailable as error:
        return replace(client.progress, failure=Failure("executor", str(error)))

    answer = mask(client.finish_message())
    if failure := _FAILURE_OF_STOP_REASON.get(response.stop_reason):
        return replace(client.progress, failure=failure)
    # Copilot reports a provider's error as its last message, and then ends its turn as usual.
    if client.last_chunk.startswith("Error: ") and isinstance(read_handoff(answer, call.job.schema), Failure):
        return _error_reply(call, client, client.last_chunk.removeprefix("Error: "), None)
    return replace(client.progress, text=answer)


async def _open_session(call: AgentCall, agent: ClientSideConnection, client: Client) -> str:
    hello = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
    if hello.protocol_version != acp.PROTOCOL_VERSION:
        raise Unavailable(
            f"It speaks version {hello.protocol_version} of the Agent Client Protocol, and Teamwright "
            f"speaks version {acp.PROTOCOL_VERSION}. Install a release of the agent that does."
        )
    abilities = hello.agent_capabilities or schema.AgentCapabilities()
    can_resume = abilities.session_capabilities and abilities.session_capabilities.resume is not None
    options: dict[str, Any] = {"cwd": str(call.context.folder), "mcp_servers": mcp_servers(call, abilities)}
    if call.session:
        session = call.session
        # Loading replays the whole conversation to us, and resuming does not.
        reopen = agent.resume_session if can_resume else agent.load_session
        opened = await reopen(session_id=session, **options)
    else:
        opened = await agent.new_session(**options)
        session = opened.session_id
    client.can_continue = bool(can_resume or abilities.load_session)
    await choose_model(call, agent, session, opened.config_options or [])
    return session


def _error_reply(call: AgentCall, client: Client, message: str, code: int | None) -> Reply:
    is_reopening = call.session and not client.prompted_session
    # Before the prompt no provider was asked, and a session's id or a path could pass for an HTTP status.
    outage = outage_of(call.job.executor.name, message, code)
    if outage and (client.prompted_session or outage.kind == "login"):
        return replace(client.progress, outage=replace(outage, acted=client.used_a_tool))
    if is_reopening:
        failure = Failure("executor", f"It could not continue its session: {message}", code=SESSION_LOST)
        return replace(client.progress, failure=failure, session=None)
    return replace(client.progress, failure=Failure("executor", f"It reports an error: {message}"))
