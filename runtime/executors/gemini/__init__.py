"""The adapter for Google's Gemini CLI. It runs inside our sandbox, because it does not confine its shell.

Start with `call`. `home.py` builds the home folder with the role's settings and tool policy, `events.py`
reads the output, and `usage.py` counts the tokens.
"""

import json
import os
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...model.jobs import Failure
from ...processes.probe import answer
from ...sandbox import wrap_command
from ...sandbox.access import existing
from ...sandbox.environment import first_on_path
from ..cli_secrets import cli_environment
from ..hidden_files import hide_files
from ..prices import is_priced
from ..shell_wrapper import write_shell_wrapper
from .events import GeminiTranscript
from .home import KEYS, home_variables, own_variables, prepare_home, sandbox_rules, user_settings

_TOOLS = {
    "read": ("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
    "write": ("write_file", "replace"),
    "shell": ("run_shell_command",),
}
_DENY, _ALLOW = 320, 330
"""The priorities of our policy rules: above what the user's settings allow, and below what they exclude."""
_NOT_LOGGED_IN = 41
_MODEL_ALIAS = re.compile(r"auto(-.*)?|pro|flash(-lite)?")
_MENTION = re.compile(r"(?<!\\)@(?=\S)")
_ESCAPE_NOTE = "\nIn this message each \\@ stands for a plain at sign. Write it without the backslash.\n"


async def call(call: AgentCall) -> Reply:
    home = Path(mkdtemp(prefix="gemini-", dir=call.context.temp))
    try:
        policy = "\n".join(_rule_as_toml(rule) for rule in _policy(call))
        prepare_home(home, _settings(call), policy)
        extra_rules = sandbox_rules() | existing("write", call.conversation_folder)
        env = cli_environment(call, own_variables())
    except ValueError as error:
        return Reply(failure=Failure("executor", str(error)))
    # Gemini CLI keeps its chats here, and they must outlive this call's home.
    (home / ".gemini/tmp").symlink_to(call.conversation_folder)
    # This variable would make it read the checkout's settings, whatever ours say.
    env.pop("GEMINI_CLI_TRUST_WORKSPACE", None)
    # It runs the first `bash` on PATH. Its own redaction of variables would withhold `pass_env` too.
    env |= first_on_path(write_shell_wrapper(call, env, KEYS).parent, env=env)
    launch = call.launch(*_argv(call))
    launch = replace(
        launch,
        argv=wrap_command(launch.argv, call.context, extra_rules),
        env=env | home_variables(home),
        stdin=_escape_mentions(call.prompt),
        # On SIGTERM it erases the current prompt and all of its turns from the conversation.
        stop_signal=signal.SIGKILL,
    )
    # `--skip-trust` lets it load `.gemini/.env`, and the settings beside that if it is slow to start.
    with hide_files(call.context.folder, ".gemini") as put_back:
        return await GeminiTranscript(call, launch, put_back).follow()


def logged_in() -> bool | None:
    """Lists sessions, which needs a login, because Gemini CLI has no status command.

    It uses a new home, which has no sessions that Gemini CLI would ask a model to summarise.
    """
    with TemporaryDirectory() as home, suppress(ValueError):
        prepare_home(Path(home), {}, "")
        status, text = answer(["gemini", "--skip-trust", "--list-sessions"], home_variables(Path(home)))
        if status == _NOT_LOGGED_IN and re.search("must specify|Auth method", text):
            return False
    return None


def knows_price(model: str | None) -> bool:
    """With an alias, or with no model named anywhere, Gemini CLI chooses one of Google's."""
    model = model or os.environ.get("GEMINI_MODEL")
    with suppress(ValueError):  # The call reports settings that cannot be read.
        model = model or user_settings().get("model", {}).get("name")
    return not model or bool(_MODEL_ALIAS.fullmatch(model)) or is_priced(model)


def _argv(call: AgentCall) -> list[str]:
    argv = ["gemini", "--output-format=stream-json", "--skip-trust", "--approval-mode=auto_edit"]
    if call.model:
        argv.append(f"--model={call.model}")
    if call.session:
        argv.append(f"--resume={call.session}")
    return argv


def _policy(call: AgentCall) -> Iterator[Json]:
    # This denies `exit_plan_mode` too, by which a model can turn every check off.
    yield {"toolName": "*", "decision": "deny", "priority": _DENY}
    allow = {
        "decision": "allow",
        "priority": _ALLOW,
        "allowRedirection": True,
        "allowCommandSubstitution": True,
    }
    for tool in call.granted(_TOOLS):
        yield allow | {"toolName": tool}
    for name in call.servers:
        yield allow | {"toolName": "*", "mcpName": name}


def _rule_as_toml(keys: Json) -> str:
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def _settings(call: AgentCall) -> Json:
    return {
        "model": {"maxSessionTurns": call.turns_left},
        "context": {"fileName": ["GEMINI.md", "AGENTS.md", "CLAUDE.md"]},
        "policyPaths": [],
        "mcpServers": {name: _server_settings(server) for name, server in call.servers.items()},
        # A `.env` in the checkout could send the key to another server.
        "advanced": {"ignoreLocalEnv": True},
        "security": {"folderTrust": {"enabled": True}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }


def _server_settings(server: McpServer) -> Json:
    if server.command:
        return {"command": server.command[0], "args": server.command[1:]}
    headers = {"Authorization": f"Bearer ${{{server.token_env}}}"} if server.token_env else {}
    settings: Json = {"httpUrl": server.url, "headers": headers}
    if server.allow is not None:
        settings["includeTools"] = server.allow
    return settings


def _escape_mentions(prompt: str) -> str:
    """Escapes `@word`, which Gemini CLI would read as a file to attach, changing the spaces around it."""
    escaped = _MENTION.sub(r"\\@", prompt)
    return prompt if escaped == prompt else escaped + _ESCAPE_NOTE
