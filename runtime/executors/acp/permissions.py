"""Decides by the role's tools which of an agent's tool calls are allowed.

An agent need not ask, and it describes its own calls. So this guides it, and only the sandbox holds it.
"""

import re
from collections.abc import Sequence

from msgspec import Struct

from ...context.agent_call import AgentCall

_PERMISSION_OF_KIND = {
    "read": "read",
    "search": "read",
    "edit": "write",
    "delete": "write",
    "move": "write",
    "execute": "shell",
    # A shell can reach the network and do whatever else the sandbox allows, so these add nothing to it.
    "fetch": "shell",
    None: "shell",
}


class ToolCall(Struct):
    """What the agent has said about one call so far. Each update holds only the fields that changed."""

    kind: str | None = None
    labels: set[str] = set()
    """Every name and title that the call has had."""
    summary: str = ""
    """The line that stands for the call in the log."""
    is_logged: bool = False


def is_allowed(tool_call: ToolCall, call: AgentCall) -> bool:
    if server := _server_of(tool_call, call):
        return _names_tool(tool_call, server, call.servers[server].allow)
    if tool_call.kind == "think":
        return True
    permission = _PERMISSION_OF_KIND.get(tool_call.kind)
    return permission is not None and call.may(permission)


def oversteps(tool_call: ToolCall, call: AgentCall) -> bool:
    """Whether a call that has already run went beyond the role's tools in a way that can outlast the job."""
    reaches_out = tool_call.kind in ("execute", "fetch") or _server_of(tool_call, call) is not None
    return reaches_out and not is_allowed(tool_call, call)


def note_on_limits(call: AgentCall) -> str:
    """Returns what to add to the brief, since the agent is offered its own tools whatever the role has."""
    limits: list[str] = []
    if not call.may("shell"):
        limits.append("run a command or fetch a page with your own tools")
    if not call.may("write"):
        limits.append("use your editing tools")
    for name, server in call.servers.items():
        if server.url and server.allow is not None:
            limits.append(f"call any tool of the MCP server `{name}` other than {list(server.allow)}")
    if not limits:
        return ""
    return "In this job, do not " + ", and do not ".join(limits) + ".\n\n"


def _server_of(tool_call: ToolCall, call: AgentCall) -> str | None:
    """Returns which of the role's MCP servers the call goes to, if any."""
    if tool_call.kind == "execute":  # The title is then a command, which the model chose.
        return None
    # The longest name comes first, so that a call to `desk_admin` is not taken for one to `desk`.
    for name in sorted(call.servers, key=len, reverse=True):
        if tool_call.kind in ("other", None) and _names_tool(tool_call, name, None):
            return name
        # Some agents guess a kind from the tool's name. A file's path must not pass for a server's name.
        allowed = call.servers[name].allow
        if allowed and _names_tool(tool_call, name, allowed):
            return name
    return None


def _names_tool(tool_call: ToolCall, server: str, tools: Sequence[str] | None) -> bool:
    """Whether a label names one of the server's tools. With None, any tool counts.

    The protocol has no field for this. Agents write `desk_file`, `desk-file`, `mcp__desk__file`,
    `desk: file` or `file (desk MCP Server)`.
    """
    if tools is not None and not tools:
        return False
    tool = r"[\w.-]+" if tools is None else "|".join(map(_any_spelling, tools))
    name = _any_spelling(server)
    pattern = rf"(mcp_+)?{name}(_+|-|: )({tool})(?![\w./-])|({tool}) \({name} MCP"
    return any(re.match(pattern, label, re.IGNORECASE) for label in tool_call.labels)


def _any_spelling(name: str) -> str:
    """Agents replace the punctuation in a name."""
    return re.sub(r"[\W_]", r"[\\W_]", name)
