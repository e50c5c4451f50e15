"""The adapter for OpenCode. It runs inside our sandbox, because it does not confine its shell.

Start with `call`. OpenCode's own permissions restrict its tools. `events.py` reads the output, and
`keys.py` knows the variables of its providers.
"""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...ecosystems.toolkit.user_files import entries_of, text_of
from ...model.jobs import Failure
from ...sandbox import wrap_command
from ...sandbox.access import Rules, existing
from ...sandbox.home_folder import paths_named_in
from .. import jsonc
from ..cli_secrets import cli_environment, variables_named_in
from ..hidden_files import hide_files
from ..instructions import instruction_files
from ..shell_wrapper import write_shell_wrapper
from .events import OpenCodeTranscript
from .keys import key_variables

_AGENT = "teamwright"
_TOOLS = {"read": ("read", "glob", "grep"), "write": ("edit",), "shell": ("bash",)}
_GITIGNORE = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore"
"""The .gitignore that OpenCode writes in its settings folders."""
_CONFIG = "OPENCODE_CONFIG_CONTENT"
_SETTINGS_FILES = ("config.json", "opencode.json", "opencode.jsonc")


async def call(call: AgentCall) -> Reply:
    try:
        settings = jsonc.merged(jsonc.read(call.env.get(_CONFIG, "")), _settings(call))
    except ValueError as error:
        return Reply(failure=Failure("executor", f"{_CONFIG} cannot be read: {error}."))
    # Each call gets a new folder, because the agent may have changed an earlier one.
    config = Path(mkdtemp(prefix="config-", dir=call.context.temp))
    _mirror_settings(config)
    env = cli_environment(call, _own_variables(call))
    env |= _download_variables(env)
    # The settings in these variables may hold a key.
    settings["shell"] = str(write_shell_wrapper(call, env, [_CONFIG, "OPENCODE_AUTH_CONTENT"]))
    env |= {
        _CONFIG: json.dumps(settings),
        "XDG_CONFIG_HOME": str(config),
        # The project's own settings could allow the tools that we deny.
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    launch = call.launch(*_argv(call))
    launch = replace(launch, argv=wrap_command(launch.argv, call.context, _sandbox_rules()), env=env)
    # OpenCode runs the plugins that these name, even with the project's settings off and with `--pure`.
    with hide_files(call.context.folder, ".opencode", "opencode.json", "opencode.jsonc") as put_back:
        return await OpenCodeTranscript(call, launch, put_back).follow()


def logged_in() -> None:
    """OpenCode cannot tell. A key may be in its settings or a provider's variable, or may not be needed."""


def _argv(call: AgentCall) -> list[str]:
    options = {
        "dir": call.context.folder,
        "title": call.job.caller.task,  # Without a title, OpenCode spends a request on making one.
        "agent": _AGENT,
        "model": call.model,
        "session": call.session,
    }
    argv = ["opencode", "run", "--pure", "--format=json", "--print-logs", "--log-level=ERROR"]
    argv += [f"--{name}={value}" for name, value in options.items() if value]
    return argv


def _own_variables(call: AgentCall) -> list[str]:
    """Returns the variables that hold the provider's key, and those that the user's settings name."""
    folders = (
        _folder("XDG_CONFIG_HOME", ".config") / "opencode",
        _folder("OPENCODE_CONFIG_DIR", ".opencode"),
    )
    files = [folder / name for folder in folders for name in _SETTINGS_FILES]
    if "OPENCODE_CONFIG" in call.env:
        files.append(Path(call.env["OPENCODE_CONFIG"]))
    settings: Json = {}
    names: list[str] = []
    for text in (*map(text_of, files), call.env.get(_CONFIG, "")):
        names += variables_named_in(text)
        with suppress(ValueError):  # OpenCode reports settings that it cannot read.
            settings = jsonc.merged(settings, jsonc.read(text))
    model_list = _folder("XDG_CACHE_HOME", ".cache") / "opencode/models.json"
    return names + key_variables(call.model, settings, Path(call.env.get("OPENCODE_MODELS_PATH", model_list)))


def _settings(call: AgentCall) -> Json:
    return {
        # Only an agent's own permissions override the user's.
        "agent": {_AGENT: {"mode": "primary", "permission": _permissions(call)}},
        "instructions": [str(path) for path in instruction_files(call.context.folder)],
        "mcp": {name: _server_settings(server, call.timeout) for name, server in call.servers.items()},
        "share": "disabled",
        "snapshot": False,
        # Both run programs that files in the checkout choose, even for a role without a shell.
        "formatter": False,
        "lsp": False,
    }


def _permissions(call: AgentCall) -> Json:
    """OpenCode uses the last rule that matches. No rule is `ask`, which would end the run with no answer."""
    permissions: Json = {"*": "deny"}
    for tool in (*call.mcp_tool_names("{}_{}"), *call.granted(_TOOLS), "doom_loop"):
        permissions[tool] = "allow"
    if call.may("write"):
        permissions["edit"] = {"*": "allow", ".git/*": "deny"}
    outside_checkout = {"*": "deny"}
    if call.may("shell"):
        outside_checkout[f"{call.context.temp}/*"] = "allow"
    permissions["external_directory"] = outside_checkout
    return permissions


def _server_settings(server: McpServer, timeout: float) -> Json:
    common = {"enabled": True, "timeout": max(1, int(timeout * 1000))}
    if server.command:
        return common | {"type": "local", "command": server.command}
    headers = {"Authorization": f"Bearer {{env:{server.token_env}}}"} if server.token_env else {}
    return common | {"type": "remote", "url": server.url, "headers": headers, "oauth": False}


def _mirror_settings(mirror: Path) -> None:
    """Builds a private $XDG_CONFIG_HOME, because OpenCode writes in its settings folder.

    The mirror has copies of OpenCode's settings files, and links to everything else in the user's folder.
    """
    users = _folder("XDG_CONFIG_HOME", ".config")
    (mirror / "opencode").mkdir(parents=True)
    for path in (*users.glob("*"), *users.glob("opencode/*")):
        target = mirror / path.relative_to(users)
        if path.parent.name == "opencode" and path.suffix in (".json", ".jsonc") and path.is_file():
            shutil.copyfile(path, target)
        elif not target.exists() and path.name != ".gitignore":
            target.symlink_to(path)
    # OpenCode exits unless each of these folders has a .gitignore, and the sandbox stops it from writing one.
    for folder in (
        mirror / "opencode",
        Path.home() / ".opencode",
        _folder("OPENCODE_CONFIG_DIR", ".opencode"),
    ):
        with suppress(OSError), (folder / ".gitignore").open("x") as file:
            file.write(_GITIGNORE)
    (mirror / "opencode").chmod(0o500)  # Otherwise OpenCode installs packages there for every job.


def _download_variables(env: dict[str, str]) -> dict[str, str]:
    """Points OpenCode at the programs and the model list that it has downloaded to the user's cache.

    A job has its own cache and only reads the user's, because the user's holds code that runs unconfined.
    """
    cache = _folder("XDG_CACHE_HOME", ".cache") / "opencode"
    variables = {"PATH": f"{env.get('PATH', os.defpath)}{os.pathsep}{cache / 'bin'}"}
    if (cache / "models.json").exists() and "OPENCODE_MODELS_PATH" not in env:
        variables["OPENCODE_MODELS_PATH"] = str(cache / "models.json")
    return variables


def _sandbox_rules() -> Rules:
    """Lets OpenCode read its settings and write its login and sessions."""
    homes = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
    state = [_folder(variable, default) / "opencode" for variable, default in homes.items()]
    for folder in state:
        folder.mkdir(parents=True, exist_ok=True)
    settings = _folder("XDG_CONFIG_HOME", ".config") / "opencode"
    # Its settings may take a key or a prompt from a file elsewhere, as `{file:~/path}`.
    files = [Path(entry) for entry in entries_of(settings)]
    text = "\n".join(text_of(file) for file in files if file.suffix in (".json", ".jsonc"))
    named: list[Path] = []
    for reference in re.findall(r"\{file:([^}]+)", text):
        named.extend(paths_named_in(reference))
    return existing("read", settings, *files, *named) | existing("write", *state)


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)
