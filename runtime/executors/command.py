"""Any program as an agent: the brief on stdin, the handoff on stdout."""

import json

from ..context.agent_call import LONGEST_ANSWER, AgentCall, Reply
from ..processes.output import Stream, Tail
from ..processes.process import Process, with_output


async def call(call: AgentCall) -> Reply:
    call.env["ORCHESTRATE_HANDOFF_SCHEMA"] = str(call.file("schema.json", json.dumps(call.job.schema)))
    call.env["ORCHESTRATE_MODEL"] = call.model or ""
    log, answer, ending = call.context.log, Tail(LONGEST_ANSWER), Tail()
    out, err = Stream(log.write, answer.write, ending.write), Stream(log.write, ending.write)
    failure = await Process(call.launch(*call.job.executor.command), out, err).run()
    return Reply(failure=with_output(failure, ending.text)) if failure else Reply(text=answer.text)
