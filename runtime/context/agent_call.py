"""The input of an executor's adapter (`AgentCall`) and its output (`Reply`)."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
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
    """The session of an earlier reply, if this call continues that conversation.

    The reply may be from an earlier job or process. The checkout then has the same path as before, and
    `prompt` holds only the news. An adapter that cannot continue it fails with the code `SESSION_LOST`.
    """
    conversation_folder: Path
    """Where an adapter can keep its history, or a home for its CLI. It exists, and starts out empty.

    It has the same path for the whole conversation, across jobs and a resume, unlike `context.temp`.
    The sandbox hides it, so an adapter whose program uses it must add a rule for it.
    """
    spent: Usage = Usage()
    """The tokens and cost of that conversation so far, in this job and earlier ones."""
    turns_used: int = 0
    """The turns that count against the role's limit so far. `turns_left` is always at least 1."""
    on_progress: Callable[["Reply"], None] = lambda reply: None
    """Call this after each of the model's answers, with the `session`, `usage` and `turns` so far.

    If the run is killed in mid-call, a resume continues that session, in the files as they were left.
    """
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
    """How a call ended. Set `usage`, `session` and `turns` on a failure or an outage too.

    An adapter only stops at a limit, with the code `OUT_OF_TURNS` or `OUT_OF_TIME`, and the runner then asks
    the session for its answer. After an outage, the engine waits and then continues the session.
    """

    text: str = ""
    """The agent's final message, which should contain the handoff."""
    failure: Failure | None = None
    outage: Outage | None = None
    usage: Usage = Usage()
    """The tokens and cost of the whole conversation so far: the call's `spent`, plus its own."""
    session: str | None = None
    """A short id by which the adapter can continue the conversation, or None if it cannot.

    It is None too if a first call ended before the prompt was saved, since the brief is not sent again.
    """
    turns: int = 0
    """The call's `turns_used`, plus how often the model answered in this call."""
    context_is_nearly_full: bool = False
    """There is too little room for more work, so the next job starts a new conversation."""


def _safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
