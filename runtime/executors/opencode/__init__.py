"""OpenCode, with permissions of its own and inside our sandbox, because its shell is unconfined."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...model.jobs import Failure
from ...sandbox import wrap_command
from ...sandbox.access import Rules, existing
from ...sandbox.home_folder import entries_of, paths_named_in, text_of
from .. import jsonc
from ..hidden_files import hide_files
from ..instructions import instruction_files
from .events import OpenCodeTranscript

_AGENT = "teamwright"
_TOOLS = {"read": ("read", "glob", "grep"), "write": ("edit",), "shell": ("bash",)}
_IGNORED = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore"
"""As OpenCode writes it."""
_CONFIG = "OPENCODE_CONFIG_CONTENT"


async def call(call: AgentCall) -> Reply:
    try:
        settings = jsonc.merged(jsonc.read(call.env.get(_CONFIG, "")), _settings(call))
    except ValueError as error:
        return Reply(failure=Failure("executor", f"{_CONFIG} cannot be read: {error}."))
    config = call.context.temp / "config"
    if not call.session:
        _mirror_settings(config)
    env = {
        _CONFIG: json.dumps(settings),
        "XDG_CONFIG_HOME": str(config),
        # The project's own settings can give denied tools back.
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        **_downloads(call.env),
    }
    launch = call.launch(*_argv(call))
    launch = replace(launch, argv=wrap_command(launch.argv, call.context, _rules()), env=call.env | env)
    # It runs the plugins that these name, even with the project's settings off and with `--pure`.
    with hide_files(call.context.folder, ".opencode", "opencode.json", "opencode.jsonc") as put_back:
        return await OpenCodeTranscript(call, launch, put_back).follow()


def logged_in() -> None:
    """It cannot tell: a key may be in its settings or in any provider's variable, or none be needed."""


def _argv(call: AgentCall) -> list[str]:
    # Without a title it spends a request on making one.
    options = {"dir": call.context.folder, "title": call.job.caller.task, "agent": _AGENT}
    options |= {"model": call.model, "session": call.session}
    return [
        *("opencode", "run", "--pure", "--format=json", "--print-logs", "--log-level=ERROR"),
        *(f"--{name}={value}" for name, value in options.items() if value),
    ]


def _settings(call: AgentCall) -> Json:
    return {
        # Only an agent's own permissions prevail over the user's.
        "agent": {_AGENT: {"mode": "primary", "permission": _permissions(call)}},
        "instructions": [str(path) for path in instruction_files(call.context.folder)],
        "mcp": {name: _server(server, call.timeout) for name, server in call.servers.items()},
        "share": "disabled",
        "snapshot": False,
        # Both run programs that files in the checkout choose, even for a role without a shell.
        "formatter": False,
        "lsp": False,
    }


def _permissions(call: AgentCall) -> Json:
    """The last match holds. None is `ask`, which would end the run without an answer."""
    allowed = dict.fromkeys((*call.served("{}_{}"), *call.granted(_TOOLS), "doom_loop"), "allow")
    edits = {"edit": {"*": "allow", ".git/*": "deny"}} if call.may("write") else {}
    temp = {f"{call.context.temp}/*": "allow"} if call.may("shell") else {}
    return {"*": "deny", **allowed, **edits, "external_directory": {"*": "deny", **temp}}


def _server(server: McpServer, timeout: float) -> Json:
    usual = {"enabled": True, "timeout": max(1, int(timeout * 1000))}
    if server.command:
        return usual | {"type": "local", "command": server.command}
    headers = {"Authorization": f"Bearer {{env:{server.token_env}}}"} if server.token_env else {}
    return usual | {"type": "remote", "url": server.url, "headers": headers, "oauth": False}


def _mirror_settings(mirror: Path) -> None:
    """OpenCode writes in its settings folder, so it gets copies of the files there, and links to the rest."""
    users = _folder("XDG_CONFIG_HOME", ".config")
    (mirror / "opencode").mkdir(parents=True)
    for path in (*users.glob("*"), *users.glob("opencode/*")):
        twin = mirror / path.relative_to(users)
        if path.parent.name == "opencode" and path.suffix in (".json", ".jsonc") and path.is_file():
            shutil.copyfile(path, twin)
        elif not twin.exists() and path.name != ".gitignore":
            twin.symlink_to(path)
    # It exits if it can neither find nor write one in each of these, and the sandbox lets it write none.
    for folder in (
        mirror / "opencode",
        Path.home() / ".opencode",
        _folder("OPENCODE_CONFIG_DIR", ".opencode"),
    ):
        with suppress(OSError), (folder / ".gitignore").open("x") as file:
            file.write(_IGNORED)
    (mirror / "opencode").chmod(0o500)  # Or it would install packages there, for every job.


def _downloads(env: dict[str, str]) -> dict[str, str]:
    """The user's cache holds code that runs unconfined, so a job has another, and only reads these there."""
    cache = _folder("XDG_CACHE_HOME", ".cache") / "opencode"
    has_list = (cache / "models.json").exists() and "OPENCODE_MODELS_PATH" not in env
    path = f"{env.get('PATH', os.defpath)}{os.pathsep}{cache / 'bin'}"
    return {"PATH": path} | ({"OPENCODE_MODELS_PATH": str(cache / "models.json")} if has_list else {})


def _rules() -> Rules:
    homes = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
    state = [_folder(variable, default) / "opencode" for variable, default in homes.items()]
    for folder in state:
        folder.mkdir(parents=True, exist_ok=True)
    settings = _folder("XDG_CONFIG_HOME", ".config") / "opencode"
    # Its settings may take a key or a prompt from a file elsewhere, as `{file:~/path}`.
    files = [Path(entry) for entry in entries_of(settings)]
    text = "\n".join(text_of(file) for file in files if file.suffix in (".json", ".jsonc"))
    named = [path for reference in re.findall(r"\{file:([^}]+)", text) for path in paths_named_in(reference)]
    return existing("read", settings, *files, *named) | existing("write", *state)


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)
