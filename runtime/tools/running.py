"""Runs a command for a tool: confined like a gate, with what it prints kept for the model."""

from collections.abc import Mapping

from msgspec.structs import replace

from ...compiler.plan import Command
from ..context.agent_call import AgentCall
from ..context.job_context import JobContext
from ..processes.log import Log
from ..processes.output import Tail
from ..sandbox import environment
from ..sandbox.run import run_sandboxed
from .errors import ToolError
from .tool import LONGEST_RESULT

_CUT = "[Only the end of the output is shown.]\n"


class Recording(Log):
    """A job's log, which also keeps the end of what is written through it."""

    def __init__(self, context: JobContext) -> None:
        super().__init__(context.log.path)
        self._log, self._tail = context.log, Tail(LONGEST_RESULT - 1000)
        self.context = replace(context, log=self)

    def write(self, text: str) -> None:
        self._log.write(text)
        self._tail.write(text)

    @property
    def text(self) -> str:
        return (_CUT if self._tail.cut else "") + self._tail.text.strip("\n")


def variables(call: AgentCall) -> dict[str, str]:
    return call.job.env | environment.of_caller(call.job.caller, call.job.role.name)


async def output_of(command: Command, call: AgentCall, env: Mapping[str, str], timeout: float) -> str:
    """Both streams. A failure ends with how the command ended."""
    recording = Recording(call.context)
    if await run_sandboxed(
        command, recording.context, {**variables(call), **env}, timeout, call.job.idle_timeout
    ):
        raise ToolError(recording.text)
    return recording.text or "It succeeded, and printed nothing."
