"""Any program as an agent: the brief on stdin, the handoff on stdout."""

import json

from ..processes.output import Stream, Tail
from ..processes.process import Process, with_output
from .call import LONGEST_ANSWER, Call, Reply


async def call(call: Call) -> Reply:
    call.env["ORCHESTRATE_HANDOFF_SCHEMA"] = str(call.file("schema.json", json.dumps(call.job.schema)))
    call.env["ORCHESTRATE_MODEL"] = call.model or ""
    log, answer, ending = call.site.log, Tail(LONGEST_ANSWER), Tail()
    out, err = Stream(log.write, answer.write, ending.write), Stream(log.write, ending.write)
    failure = await Process(call.launch(*call.job.executor.command), out, err).run()
    return Reply(failure=with_output(failure, ending.text)) if failure else Reply(text=answer.text)
