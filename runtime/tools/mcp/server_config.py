"""The variables, the token and the `allow` check of a user's MCP server, which all executors share."""

import os
from collections.abc import Collection

from ....compiler.plan import McpServer
from ....compiler.text.suggestions import did_you_mean
from ...model.jobs import AgentJob
from ...sandbox.environment import inherited

_USUAL = ("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER")


def variables(server: McpServer, job: AgentJob) -> dict[str, str]:
    """Returns a stdio server's environment: a few usual variables, and those that its spec names."""
    known = {**inherited(), **job.env}
    named = {name: known[name] for name in (*_USUAL, *server.env) if name in known}
    return named | {"ORCHESTRATE_RUN": job.caller.run, "ORCHESTRATE_TASK": job.caller.task}


def authorization(server: McpServer) -> dict[str, str]:
    token = os.environ.get(server.token_env or "")
    return {"Authorization": f"Bearer {token}"} if token else {}


def missing_tools_problem(name: str, server: McpServer, offered: Collection[str]) -> str | None:
    """Returns an error message if `allow` names a tool that the server does not have."""
    for tool in server.allow or ():
        if tool not in offered:
            return f"The MCP server `{name}` has no tool `{tool}`{did_you_mean(tool, offered)}"
    return None
