"""What holds for a user's MCP server, whichever executor it serves."""

import os
from collections.abc import Collection

from ....compiler.plan import McpServer
from ....compiler.suggestions import did_you_mean
from ...model.jobs import AgentJob
from ...sandbox.environment import inherited

_USUAL = ("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER")


def variables(server: McpServer, job: AgentJob) -> dict[str, str]:
    known = {**inherited(), **job.env}
    named = {name: known[name] for name in (*_USUAL, *server.env) if name in known}
    return named | {"ORCHESTRATE_RUN": job.caller.run, "ORCHESTRATE_TASK": job.caller.task}


def authorization(server: McpServer) -> dict[str, str]:
    token = os.environ.get(server.token_env or "")
    return {"Authorization": f"Bearer {token}"} if token else {}


def missing_tools_problem(name: str, server: McpServer, offered: Collection[str]) -> str | None:
    """Says so if `allow` names a tool that the server does not have."""
    absent = next((tool for tool in server.allow or () if tool not in offered), None)
    return absent and f"The MCP server `{name}` has no tool `{absent}`{did_you_mean(absent, offered)}"
