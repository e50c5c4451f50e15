"""What an adapter is given, and what it gives back."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from ...compiler.capabilities import native_tools
from ...compiler.plan import McpServer
from ..model.jobs import AgentJob, Failure, Outage, Usage
from ..processes.process import Launch
from .job_context import JobContext

LONGEST_ANSWER = 8_000_000
"""Characters. The handoff is looked for in this much of the end of the output."""
_USES = {"read": ("files", "read_file"), "write": ("files", "write_file"), "shell": ("shell", "bash")}


class AgentCall(Struct, frozen=True, kw_only=True):
    job: AgentJob
    context: JobContext
    prompt: str
    env: dict[str, str]
    timeout: float
    session: str | None = None
    """An earlier reply's, to go on with that conversation."""
    spent: Usage = Usage()
    turns_used: int = 0
    """With `spent`: what that conversation has taken so far."""
    servers: dict[str, McpServer] = {}
    """For an agent CLI: the role's other tools. A `command` here needs no variable and no folder."""

    @property
    def model(self) -> str | None:
        return self.job.role.model or self.job.executor.model

    @property
    def turns_left(self) -> int:
        return self.job.role.max_iterations - self.turns_used

    def granted(self, tools: Mapping[str, Sequence[str]]) -> list[str]:
        """Of a CLI's tools, given under `read`, `write` and `shell`, those that the role may use."""
        return [tool for use, names in tools.items() if self.may(use) for tool in names]

    def served(self, form: str) -> list[str]:
        """The servers' tools, as a CLI names them whose `form` joins a server and a tool. `*` is any."""
        return [
            form.format(_word(name), tool)
            for name, server in self.servers.items()
            for tool in (("*",) if server.allow is None else map(_word, server.allow))
        ]

    def may(self, use: str) -> bool:
        """A repository's own `files` spec may leave writing out."""
        job = self.job
        name, tool = _USES[use]
        left_out = any(each.name == name and tool not in each.built_in for each in job.tools)
        is_of_use = use != "write" or job.role.access == "write" or bool(job.start.artifacts)
        return name in native_tools(job.role) and is_of_use and not left_out

    def file(self, name: str, text: str) -> Path:
        """A new file for the agent to read. The agent writes this folder too, so no link is followed."""
        path = self.context.temp / name
        path.unlink(missing_ok=True)
        path.write_text(text)
        return path

    def launch(self, program: str, *arguments: str) -> Launch:
        """The agent's program in the checkout, with the prompt on stdin.

        It is found on the user's PATH: the job's may start with a folder that agents can write.
        """
        found = None if "/" in program else shutil.which(program)
        return Launch(
            argv=(found or program, *arguments),
            folder=self.context.folder,
            env=self.env,
            timeout=self.timeout,
            idle_timeout=self.job.idle_timeout,
            stdin=self.prompt,
        )


class Reply(Struct, frozen=True, kw_only=True):
    text: str = ""
    """The final words, which should hold the handoff."""
    failure: Failure | None = None
    outage: Outage | None = None
    usage: Usage = Usage()
    """Of the whole conversation so far."""
    session: str | None = None
    """Set where the conversation can be resumed."""
    turns: int = 0
    """How often the model has answered in the whole conversation."""


def _word(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
