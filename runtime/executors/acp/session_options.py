"""Gives a session the role's MCP servers and its model."""

from collections.abc import Sequence

from acp import schema
from acp.core import ClientSideConnection

from ...context.agent_call import AgentCall
from ...tools.errors import Unavailable
from ...tools.mcp.server_config import authorization
from .launch import has_placeholder


def mcp_servers(
    call: AgentCall, abilities: schema.AgentCapabilities
) -> list[schema.McpServerStdio | schema.HttpMcpServer]:
    found: list[schema.McpServerStdio | schema.HttpMcpServer] = []
    for name, server in call.servers.items():
        if server.url:
            if not (abilities.mcp_capabilities and abilities.mcp_capabilities.http):
                raise Unavailable(
                    f"It cannot reach the tool set `{name}`, because it takes no MCP server over HTTP. "
                    "Give that server a `command`, or choose another executor."
                )
            headers = [
                schema.HttpHeader(name=key, value=value) for key, value in authorization(server).items()
            ]
            found.append(schema.HttpMcpServer(type="http", name=name, url=server.url, headers=headers))
        elif not has_placeholder(call.job.executor, "mcp_config"):
            program, *arguments = server.command
            found.append(schema.McpServerStdio(name=name, command=program, args=arguments, env=[]))
    return found


async def choose_model(
    call: AgentCall, agent: ClientSideConnection, session: str, options: Sequence[object]
) -> None:
    """Raises `Unavailable` rather than let the agent work with another model than the one that was named."""
    if not call.model or has_placeholder(call.job.executor, "model"):
        return
    offered: list[str] = []
    for option in options:
        if not isinstance(option, schema.SessionConfigOptionSelect) or option.category != "model":
            continue
        for choice in _choices(option):
            if call.model in (choice.value, choice.name):
                await agent.set_config_option(config_id=option.id, session_id=session, value=choice.value)
                return
            offered.append(choice.value)
    raise Unavailable(
        f"It does not offer the model `{call.model}`. It offers {', '.join(offered) or 'no choice'}. "
        "Name one that it offers, or pass `{model}` in the `command` or `env` of its spec."
    )


def _choices(option: schema.SessionConfigOptionSelect) -> list[schema.SessionConfigSelectOption]:
    choices: list[schema.SessionConfigSelectOption] = []
    for entry in option.options:
        choices += entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry]
    return choices
