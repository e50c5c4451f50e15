"""Google's Gemini CLI, under a policy of its own and inside our sandbox, because its shell is unconfined."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...model.jobs import Failure
from ...processes.probe import answer
from ...sandbox import wrap_command
from ..hidden_files import hide_files
from .events import GeminiTranscript
from .home import prepare_home, rules, variables

_TOOLS = {
    "read": ("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
    "write": ("write_file", "replace"),
    "shell": ("run_shell_command",),
}
_DENY, _ALLOW = 320, 330
"""Priorities: above what the user's settings allow, and below what they exclude."""
_NOT_LOGGED_IN = 41
_MENTION = re.compile(r"(?<!\\)@(?=\S)")
_ON_MENTIONS = "\nIn this message each \\@ stands for a plain at sign. Write it without the backslash.\n"


async def call(call: AgentCall) -> Reply:
    home = call.context.temp / "gemini"
    try:
        if not call.session:
            prepare_home(home, _settings(call), "\n".join(map(_rule, _policy(call))))
        own_paths = rules()
    except ValueError as error:
        return Reply(failure=Failure("executor", str(error)))
    launch = call.launch(*_argv(call))
    # With this variable, the checkout's settings are read whatever ours say.
    env = {name: value for name, value in call.env.items() if name != "GEMINI_CLI_TRUST_WORKSPACE"}
    launch = replace(
        launch,
        argv=wrap_command(launch.argv, call.context, own_paths),
        env=env | variables(home),
        stdin=_as_text(call.prompt),
    )
    # `--skip-trust` lets it load `.gemini/.env`, and the settings beside that if it is slow to start.
    with hide_files(call.context.folder, ".gemini") as put_back:
        return await GeminiTranscript(call, launch, home, put_back).follow()


def logged_in() -> bool | None:
    """There is no status command, but listing sessions needs a login. A new home has none to summarise."""
    with TemporaryDirectory() as home, suppress(ValueError):
        prepare_home(Path(home), {}, "")
        status, text = answer(["gemini", "--skip-trust", "--list-sessions"], variables(Path(home)))
        return False if status == _NOT_LOGGED_IN and re.search("must specify|Auth method", text) else None
    return None


def _argv(call: AgentCall) -> list[str]:
    options = {"model": call.model, "resume": call.session}
    return [
        *("gemini", "--output-format=stream-json", "--skip-trust", "--approval-mode=auto_edit"),
        *(f"--{name}={value}" for name, value in options.items() if value),
    ]


def _policy(call: AgentCall) -> Iterator[Json]:
    # This denies `exit_plan_mode` too, by which a model can turn every check off.
    yield {"toolName": "*", "decision": "deny", "priority": _DENY}
    allow = {
        "decision": "allow",
        "priority": _ALLOW,
        "allowRedirection": True,
        "allowCommandSubstitution": True,
    }
    yield from (allow | {"toolName": tool} for tool in call.granted(_TOOLS))
    yield from (allow | {"toolName": "*", "mcpName": name} for name in call.servers)


def _rule(keys: Json) -> str:
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def _settings(call: AgentCall) -> Json:
    return {
        "model": {"maxSessionTurns": call.turns_left},
        "context": {"fileName": ["GEMINI.md", "AGENTS.md", "CLAUDE.md"]},
        "policyPaths": [],
        "mcpServers": {name: _server(server) for name, server in call.servers.items()},
        # A `.env` in the checkout could send the key to another server.
        "advanced": {"ignoreLocalEnv": True},
        "security": {"folderTrust": {"enabled": True}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }


def _server(server: McpServer) -> Json:
    if server.command:
        return {"command": server.command[0], "args": server.command[1:]}
    headers = {"Authorization": f"Bearer ${{{server.token_env}}}"} if server.token_env else {}
    only = {} if server.allow is None else {"includeTools": server.allow}
    return {"httpUrl": server.url, "headers": headers, **only}


def _as_text(prompt: str) -> str:
    """Gemini CLI takes `@word` for a file to attach, and changes the white space around it."""
    escaped = _MENTION.sub(r"\\@", prompt)
    return prompt if escaped == prompt else escaped + _ON_MENTIONS
