"""Runs the commands that specs name: a `run` stage, a checkout's setup, and the team's `notify`."""

import json
from pathlib import Path

from ...compiler.plan import Command, Json
from .. import sandbox
from ..context.agent_call import LONGEST_ANSWER
from ..context.job_context import JobContext
from ..executors.handoff import read_handoff
from ..model.jobs import CommandJob, Done, Failure, NotifyJob, Worked
from ..processes.log import Log
from ..processes.masking import masked
from ..processes.output import EXCERPT, Stream, Tail
from ..processes.process import Launch, Process, argv_of, with_output
from ..sandbox import environment
from ..sandbox.private_files import lasting_cache
from ..sandbox.run import run_sandboxed

LONGEST_STDOUT = 1_000_000
"""How many characters of stdout the default handoff holds."""
NOTIFY_TIMEOUT = 30


async def run_command(job: CommandJob, context: JobContext) -> Worked:
    stdout = Tail(LONGEST_STDOUT if job.schema is None else LONGEST_ANSWER)
    env = job.env | environment.of_caller(job.caller)
    failure = await run_sandboxed(job.command, context, env, job.timeout, job.idle_timeout, stdout.write)
    if failure is not None:
        return Worked(failure=failure)
    if job.schema is None:
        return Worked(handoff=_default_handoff(stdout))
    result = read_handoff(stdout.text, job.schema)
    if isinstance(result, Failure):
        return Worked(failure=result)
    return Worked(handoff=result)


def _default_handoff(stdout: Tail) -> Json:
    text = stdout.text
    if stdout.cut:
        # Much output is not a failure. But a partial list would mislead, so the handoff has no `lines`.
        note = f"The command printed over {LONGEST_STDOUT:,} characters, so only its log has them all."
        return {"status": "done", "summary": note, "stdout": f"[{note}]\n{text[-EXCERPT:]}"}
    lines = [line.removesuffix("\r") for line in text.split("\n") if line.strip()]
    summary = lines[-1][:200] if lines else "The command succeeded."
    return {"status": "done", "summary": summary, "stdout": text, "lines": lines}


async def run_setup_command(command: Command, context: JobContext, timeout: float) -> str | None:
    """Runs a setup or `derived` command. Returns a description of its failure, or None."""
    env = {"XDG_CACHE_HOME": str(lasting_cache(context))} if sandbox.is_on(context) else {}
    failure = await run_sandboxed(command, context, env, timeout)
    return failure.detail if failure else None


async def run_notify(job: NotifyJob, root: Path, log: Log) -> Done:
    """Runs the user's own command, so it is outside the sandbox and keeps its secret variables."""
    launch = Launch(
        argv=argv_of(job.command),
        folder=root,
        env=environment.inherited(),
        timeout=NOTIFY_TIMEOUT,
        stdin=json.dumps(masked(job.event)) + "\n",
    )
    tail = Tail()
    failure = await Process(launch, Stream(log.write, tail.write)).run()
    return Done(problem=with_output(failure, tail.text).detail if failure else "")
