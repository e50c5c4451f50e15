"""The adapter for Anthropic's Claude Code. It runs `claude -p`, with the shell in Claude Code's own sandbox.

Start with `call`. `sandbox.py` sets up that sandbox, `guard.py` keeps edits inside the checkout, `events.py`
reads the output, `schema.py` adapts the handoff's schema, and `settings.py` reads the user's settings.
"""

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
from ...tools.mcp.listening import socket_folder
from ..cli_secrets import cli_environment, withheld_from_gates
from ..handoff import last_json_object
from ..instructions import instructions
from .events import ClaudeTranscript
from .sandbox import sandbox_settings
from .schema import plain
from .settings import own_secrets

_TOOLS = {"read": ("Read", "Glob", "Grep"), "write": ("Edit", "Write", "NotebookEdit"), "shell": ("Bash",)}
_GUARD = (sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")))
_VARIABLES = {
    # Otherwise `@path` in a brief would send that file to the model, from anywhere on the machine.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # Checkouts are reused, and an agent must not inherit the notes of the previous one.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "DISABLE_AUTOUPDATER": "1",
    # A first-level bash whose stdin is a socket reads ~/.bashrc, which often exports secrets.
    "SHLVL": "1",
}
_MOUNT_POINTS = (
    ".bash_profile",
    ".bashrc",
    ".claude/*",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
)


async def call(call: AgentCall) -> Reply:
    with socket_folder(call.context.temp) as temp, _without_mount_points(call.context.folder):
        env = cli_environment(call, own_secrets(call.env))
        call = replace(call, env=env | _VARIABLES | {"TMPDIR": temp, "CLAUDE_CODE_TMPDIR": temp})
        if not call.context.workspace.sandbox:
            call.env["CLAUDE_ENV_FILE"] = str(call.file("shell-start.sh", _shell_start(call)))
        return await ClaudeTranscript(call, call.launch(*_argv(call))).follow()


def logged_in() -> bool | None:
    """Returns None if the user has configured another provider, whose login Claude Code does not report."""
    _, text = answer(["claude", "auth", "status"])
    status = last_json_object(text) or {}
    return status.get("loggedIn") if status.get("apiProvider") == "firstParty" else None


def sandbox_failure() -> str | None:
    if sys.platform == "darwin":
        return None if seatbelt.works() else "sandbox-exec does not work"
    if missing := [f"`{program}`" for program in ("bwrap", "socat") if not shutil.which(program)]:
        return f"it needs {' and '.join(missing)}"
    return None if bubblewrap.works() else "`bwrap` may not make namespaces"


def _argv(call: AgentCall) -> list[str]:
    servers = {name: _server_settings(server) for name, server in call.servers.items()}
    options = {
        # The project's own settings can hold hooks, which run outside the sandbox.
        "setting-sources": "user",
        "settings": json.dumps(_settings(call)),
        "permission-mode": "acceptEdits" if call.may("write") else "dontAsk",
        "tools": ",".join(call.granted(_TOOLS)),
        "mcp-config": json.dumps({"mcpServers": servers}),
        "append-system-prompt-file": call.file("instructions.md", instructions(call.context.folder)),
        "max-turns": call.turns_left,
        "json-schema": json.dumps(plain(call.job.schema)),
        "model": call.model,
        "resume": call.session,
    }
    argv = ["claude", "-p", "--output-format=stream-json", "--verbose"]
    argv += ["--strict-mcp-config", "--disable-slash-commands"]
    argv += [f"--{name}={value}" for name, value in options.items() if value is not None]
    return argv


def _settings(call: AgentCall) -> Json:
    # The file tools work in the checkout without an entry, and an entry would let them reach everything.
    allowed = call.mcp_tool_names("mcp__{}__{}")
    if call.may("shell"):
        allowed.extend(_TOOLS["shell"])
    settings: Json = {"permissions": {"allow": allowed}}
    if call.may("shell") and call.context.workspace.sandbox:
        settings["sandbox"] = sandbox_settings(call.context, withheld_from_gates(call, call.env))
    if call.may("write"):
        # Only exit status 2 blocks a tool call, so a guard that crashes must exit with 2 as well.
        command = shlex.join((*_GUARD, str(call.context.folder)))
        guard = {"type": "command", "command": f"{command} || exit 2"}
        settings["hooks"] = {"PreToolUse": [{"matcher": "|".join(_TOOLS["write"]), "hooks": [guard]}]}
        settings["disableAllHooks"] = False
    return settings


def _shell_start(call: AgentCall) -> str:
    """Returns a script to run before each command. It withholds Claude Code's key where no sandbox does."""
    lines = [shlex.join(["unset", name]) for name in withheld_from_gates(call, call.env)]
    if users := call.env.get("CLAUDE_ENV_FILE"):
        lines.append(shlex.join([".", users]))
    return "\n".join(lines)


def _server_settings(server: McpServer) -> Json:
    if server.command:
        return {"command": server.command[0], "args": server.command[1:]}
    headers = {"Authorization": f"Bearer ${{{server.token_env}}}"} if server.token_env else {}
    return {"type": "http", "url": server.url, "headers": headers}


@contextmanager
def _without_mount_points(checkout: Path) -> Generator[None]:
    """Removes the empty, read-only files that the sandbox mounts over and leaves behind if it is killed.

    They would otherwise count as part of the agent's change.
    """
    before = _find_mount_points(checkout)
    try:
        yield
    finally:
        for path in _find_mount_points(checkout) - before:
            with suppress(OSError):
                status = path.lstat()
                inside = Path(os.path.realpath(path)).is_relative_to(checkout.resolve())
                writable = status.st_mode & 0o222
                if inside and status.st_size == 0 and not writable:
                    path.unlink()


def _find_mount_points(checkout: Path) -> set[Path]:
    found: set[Path] = set()
    for pattern in _MOUNT_POINTS:
        found.update(checkout.glob(pattern))
    return found
