"""Runs a tool's command in the same sandbox as a gate's, and keeps its output for the model."""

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
    """Wraps a job's log and keeps the end of what is written to it. Run a command with its `context`."""

    def __init__(self, context: JobContext) -> None:
        super().__init__(context.log.path)
        self._log = context.log
        self._tail = Tail(LONGEST_RESULT - 1000)
        self.context = replace(context, log=self)

    def write(self, text: str) -> None:
        self._log.write(text)
        self._tail.write(text)

    @property
    def text(self) -> str:
        text = self._tail.text.strip("\n")
        return _CUT + text if self._tail.cut else text


def variables(call: AgentCall) -> dict[str, str]:
    return call.job.env | environment.of_caller(call.job.caller, call.job.role.name)


async def output_of(command: Command, call: AgentCall, env: Mapping[str, str], timeout: float) -> str:
    """Returns stdout and stderr together. If the command fails, raises ToolError with them and the reason."""
    recording = Recording(call.context)
    env = {**variables(call), **env}
    failure = await run_sandboxed(command, recording.context, env, timeout, call.job.idle_timeout)
    if failure:
        raise ToolError(recording.text)
    return recording.text or "It succeeded, and printed nothing."
