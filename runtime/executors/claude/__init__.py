"""Anthropic's Claude Code, through `claude -p`, with its shell in Claude Code's own sandbox."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...processes.probe import answer
from ...sandbox import bubblewrap, seatbelt
from ...sandbox.access import hidden_entry_by_entry
from ...sandbox.rules import rules_for
from ...tools.mcp.listening import socket_folder
from ..handoff import last_json_object
from ..instructions import instructions
from .events import ClaudeTranscript
from .schema import plain

_TOOLS = {"read": ("Read", "Glob", "Grep"), "write": ("Edit", "Write", "NotebookEdit"), "shell": ("Bash",)}
_GUARD = (sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")))
_VARIABLES = {
    # Or `@path` in a brief would send that file to the model, from anywhere on the machine.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # An agent inherits nothing from the last one in this folder.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_MOUNT_POINTS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile"),
    *(".ripgreprc", ".vscode", ".zprofile", ".zshrc", ".claude/*"),
)


async def call(call: AgentCall) -> Reply:
    with socket_folder(call.context.temp) as temp, _without_mount_points(call.context.folder):
        env = call.env | _VARIABLES | {"TMPDIR": temp, "CLAUDE_CODE_TMPDIR": temp}
        return await ClaudeTranscript(call, replace(call.launch(*_argv(call)), env=env)).follow()


def logged_in() -> bool | None:
    status = last_json_object(answer(["claude", "auth", "status"])[1]) or {}
    return status.get("loggedIn") if status.get("apiProvider") == "firstParty" else None


def sandbox_failure() -> str | None:
    if sys.platform == "darwin":
        return None if seatbelt.works() else "sandbox-exec does not work"
    if missing := [f"`{program}`" for program in ("bwrap", "socat") if not shutil.which(program)]:
        return f"it needs {' and '.join(missing)}"
    return None if bubblewrap.works() else "`bwrap` may not make namespaces"


def _argv(call: AgentCall) -> list[str]:
    options = {
        # The project's own settings can hold hooks, which run outside the sandbox.
        "setting-sources": "user",
        "settings": json.dumps(_settings(call)),
        "permission-mode": "acceptEdits" if call.may("write") else "dontAsk",
        "tools": ",".join(call.granted(_TOOLS)),
        "mcp-config": json.dumps({"mcpServers": {name: _server(it) for name, it in call.servers.items()}}),
        "append-system-prompt-file": call.file("instructions.md", instructions(call.context.folder)),
        "max-turns": call.turns_left,
        "json-schema": json.dumps(plain(call.job.schema)),
        "model": call.model,
        "resume": call.session,
    }
    return [
        *("claude", "-p", "--output-format=stream-json", "--verbose"),
        *("--strict-mcp-config", "--disable-slash-commands"),
        *(f"--{name}={value}" for name, value in options.items() if value is not None),
    ]


def _settings(call: AgentCall) -> Json:
    # Only the status 2 blocks a call, so a hook that crashes must give that too.
    guard = {"type": "command", "command": f"{shlex.join((*_GUARD, str(call.context.folder)))} || exit 2"}
    hooks = {"PreToolUse": [{"matcher": "|".join(_TOOLS["write"]), "hooks": [guard]}]}
    return {
        "sandbox": _sandbox(call),
        # The file tools need no entry in the checkout, and one would open the rest of the machine to them.
        "permissions": {"allow": [*call.served("mcp__{}__{}"), *call.granted({"shell": _TOOLS["shell"]})]},
        **({"hooks": hooks, "disableAllHooks": False} if call.may("write") else {}),
    }


def _sandbox(call: AgentCall) -> Json:
    if not (call.context.workspace.sandbox and call.may("shell")):
        return {}
    context = call.context
    rules = rules_for(context)
    if "link" in rules.values():  # Its sandbox drops the links in a hidden folder.
        rules = hidden_entry_by_entry(rules, context.home.resolve(), *context.hidden)
    keys = {"denyRead": "none", "allowRead": "read", "allowWrite": "write"}
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {
            key: [str(path) for path in rules if rules[path] == access] for key, access in keys.items()
        },
    }


def _server(server: McpServer) -> Json:
    if server.command:
        return {"command": server.command[0], "args": server.command[1:]}
    headers = {"Authorization": f"Bearer ${{{server.token_env}}}"} if server.token_env else {}
    return {"type": "http", "url": server.url, "headers": headers}


@contextmanager
def _without_mount_points(checkout: Path) -> Generator[None]:
    """The sandbox makes empty files to mount over, and leaves them if it is killed. They are no change."""

    def present() -> set[Path]:
        return {path for name in _MOUNT_POINTS for path in checkout.glob(name)}

    before = present()
    try:
        yield
    finally:
        for path in present() - before:
            with suppress(OSError):
                status = path.lstat()
                inside = Path(os.path.realpath(path)).is_relative_to(checkout.resolve())
                if inside and not status.st_size and not status.st_mode & 0o222:
                    path.unlink()
