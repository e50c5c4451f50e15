"""Runs any program as an agent. It reads the brief on stdin and prints the handoff on stdout."""

import json

from ..context.agent_call import LONGEST_ANSWER, AgentCall, Reply
from ..processes.output import Stream, Tail
from ..processes.process import Process, with_output


async def call(call: AgentCall) -> Reply:
    call.env["ORCHESTRATE_HANDOFF_SCHEMA"] = str(call.file("schema.json", json.dumps(call.job.schema)))
    call.env["ORCHESTRATE_MODEL"] = call.model or ""
    log = call.context.log
    answer = Tail(LONGEST_ANSWER)
    last_output = Tail()
    stdout = Stream(log.write, answer.write, last_output.write)
    stderr = Stream(log.write, last_output.write)
    failure = await Process(call.launch(*call.job.executor.command), stdout, stderr).run()
    if failure:
        return Reply(failure=with_output(failure, last_output.text))
    return Reply(text=answer.text)
