"""The input of an executor's adapter (`AgentCall`) and its output (`Reply`)."""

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
"""How many characters at the end of a job's output are searched for the handoff."""
_PERMISSIONS = {"read": ("files", "read_file"), "write": ("files", "write_file"), "shell": ("shell", "bash")}
"""The tool set, and the tool in it, that stands for each permission."""


class AgentCall(Struct, frozen=True, kw_only=True):
    job: AgentJob
    context: JobContext
    prompt: str
    env: dict[str, str]
    timeout: float
    session: str | None = None
    """The session of an earlier reply, if this call continues that conversation."""
    spent: Usage = Usage()
    """The tokens and cost of that conversation so far."""
    turns_used: int = 0
    """The turns of that conversation so far."""
    servers: dict[str, McpServer] = {}
    """MCP servers that offer an agent CLI the role's other tools. They need no variables or folder."""

    @property
    def model(self) -> str | None:
        return self.job.role.model or self.job.executor.model

    @property
    def turns_left(self) -> int:
        return self.job.role.max_iterations - self.turns_used

    def granted(self, tools: Mapping[str, Sequence[str]]) -> list[str]:
        """Returns the CLI's tools that the role may use. `tools` has the keys `read`, `write` and `shell`."""
        granted: list[str] = []
        for permission, names in tools.items():
            if self.may(permission):
                granted.extend(names)
        return granted

    def mcp_tool_names(self, template: str) -> list[str]:
        """Returns the servers' tools as a CLI names them, such as with the template `mcp__{}__{}`.

        A server that allows all of its tools has the one tool `*`.
        """
        names: list[str] = []
        for name, server in self.servers.items():
            tools = ["*"] if server.allow is None else [_safe_name(tool) for tool in server.allow]
            names.extend(template.format(_safe_name(name), tool) for tool in tools)
        return names

    def may(self, permission: str) -> bool:
        """Whether the role may `read`, `write` or use the `shell` in this job."""
        job = self.job
        set_name, tool = _PERMISSIONS[permission]
        if set_name not in native_tools(job.role):
            return False
        if permission == "write" and job.role.access != "write" and not job.start.artifacts:
            return False
        # A repository's own `files` spec can leave a tool out, such as `write_file`.
        return all(tool in tool_set.built_in for tool_set in job.tools if tool_set.name == set_name)

    def file(self, name: str, text: str) -> Path:
        """Writes a file for the agent to read. It first removes any link that the agent left in its place."""
        path = self.context.temp / name
        path.unlink(missing_ok=True)
        path.write_text(text)
        return path

    def launch(self, program: str, *arguments: str) -> Launch:
        """Describes how to start the agent's program: in the checkout, with the prompt on stdin.

        The program is looked up on the user's PATH, because the job's may include a folder that agents write.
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
    """The agent's final message, which should contain the handoff."""
    failure: Failure | None = None
    outage: Outage | None = None
    usage: Usage = Usage()
    """The tokens and cost of the whole conversation so far."""
    session: str | None = None
    """What the adapter needs to resume the conversation, or None if it cannot."""
    turns: int = 0
    """How often the model has answered in the whole conversation."""


def _safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
