"""The adapter for OpenAI's Codex CLI. It runs `codex exec --json`, with the shell in Codex's own sandbox.

Start with `call`. `permissions.py` sets up that sandbox, `events.py` reads the output, `schema.py` adapts the
handoff's schema, and `settings.py` reads the user's settings.
"""

import json
from typing import cast

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...processes.probe import answer
from ...sandbox import private_files
from .. import health
from ..cli_secrets import cli_environment, withheld_from_gates
from ..handoff import last_json_object
from ..instructions import instructions
from ..prices import is_priced
from .events import CodexTranscript
from .permissions import has_network, permission_profile, writable_folders
from .schema import strict, without_filler
from .settings import own_secrets, user_settings

_FEATURES_OFF = ("multi_agent", "apps", "browser_use", "computer_use", "image_generation")
_SETTINGS = (
    'approval_policy="never"',
    "sandbox_workspace_write.exclude_slash_tmp=true",
    # A login shell would put the system's PATH ahead of the user's virtual environment.
    "allow_login_shell=false",
    # A snapshot of the shell would hold Codex's key, and give it back to each command.
    "features.shell_snapshot=false",
    'project_doc_fallback_filenames=["CLAUDE.md"]',
    # A role's `files` and `shell` grant neither web search nor these features.
    'web_search="disabled"',
    *(f"features.{name}=false" for name in _FEATURES_OFF),
)
_WITHOUT_SHELL = ("features.shell_tool=false", "features.view_image=false")


async def call(call: AgentCall) -> Reply:
    schema = strict(call.job.schema)
    # Codex's sandbox is always on, so its shell always needs caches that it may write.
    env = cli_environment(call, own_secrets()) | private_files.variables(call.context)
    call = replace(call, env=env)
    if _trusts_any_folder() and not call.session:
        # In a folder that we mark as untrusted, Codex does not read AGENTS.md either.
        call = replace(call, prompt=f"{instructions(call.context.folder)}\n\n{call.prompt}".lstrip())
    launch = call.launch(*_argv(call, json.dumps(schema) if schema else None))
    reply = await CodexTranscript(call, launch).follow()
    if schema and (handoff := last_json_object(reply.text)):
        return replace(reply, text=json.dumps(without_filler(handoff, call.job.schema, call.job.schema)))
    return reply


def logged_in() -> bool | None:
    """Returns None if the user has configured another provider, because `login status` ignores those."""
    if user_settings().get("model_provider", "openai") != "openai":
        return None
    status, text = answer(["codex", "login", "status"])
    if status == 0:
        return True
    return False if "Not logged in" in text else None


def knows_price(model: str | None) -> bool:
    """With no model named here or in the user's settings, Codex chooses one of OpenAI's."""
    model = model or user_settings().get("model")
    return not model or is_priced(model)


def sandbox_failure() -> str | None:
    status, text = answer(["codex", "sandbox", "/bin/sh", "-c", ":"])
    errors = [line for line in text.splitlines() if "bwrap" in line or "sandbox-exec" in line]
    return errors[-1] if status and errors else None


def _argv(call: AgentCall, schema: str | None) -> list[str]:
    # Without --ignore-rules, a command that the user's rules allow would run agents' code unsandboxed.
    argv = ["codex", "exec", "--json", "--skip-git-repo-check", "--ignore-rules", *_sandbox_options(call)]
    settings = [*_SETTINGS, _without_secrets(call)]
    if _trusts_any_folder():
        untrusted = {str(call.context.folder.resolve()): {"trust_level": "untrusted"}}
        settings.append(f"projects={_toml(untrusted)}")
    if not call.may("shell"):
        settings.extend(_WITHOUT_SHELL)
    if servers := _mcp_servers(call):
        settings.append(f"mcp_servers={_toml(servers)}")
    for setting in settings:
        argv += ["-c", setting]
    if call.model:
        argv.append(f"--model={call.model}")
    if schema:
        argv.append(f"--output-schema={call.file('strict-schema.json', schema)}")
    if call.session:
        argv += ["resume", call.session]
    return [*argv, "-"]


def _trusts_any_folder() -> bool:
    """An older Codex would load the settings in the checkout, and list it as trusted in the user's."""
    return not health.is_at_least("codex", "0.172.0")


def _sandbox_options(call: AgentCall) -> list[str]:
    if not call.may("shell"):
        return ["--sandbox", "read-only"]
    # Even a read-only role gets a writable sandbox, because tests need a temporary folder.
    if not health.is_tested_version("codex"):  # It would ignore a profile.
        folders = [f"--add-dir={path}" for path in writable_folders(call.context)]
        network = f"sandbox_workspace_write.network_access={_toml(has_network())}"
        return ["--sandbox", "workspace-write", "-c", network, *folders]
    profile = _toml(permission_profile(call.context))
    return ["-c", 'default_permissions="teamwright"', "-c", f"permissions.teamwright={profile}"]


def _without_secrets(call: AgentCall) -> str:
    """Returns the setting that keeps Codex's key from its shell, along with what the user keeps from it."""
    secrets = withheld_from_gates(call, call.env)
    users: Json = user_settings().get("shell_environment_policy", {})
    if "filters" in users:  # Codex does not accept this form together with `exclude`.
        filters = users["filters"] | dict.fromkeys(secrets, "exclude")
        return f"shell_environment_policy.filters={_toml(filters)}"
    return f"shell_environment_policy.exclude={_toml([*users.get('exclude', ()), *secrets])}"


def _mcp_servers(call: AgentCall) -> Json:
    """Returns settings that turn the user's MCP servers off and add the role's."""
    users: Json = user_settings().get("mcp_servers", {})
    servers: Json = {name: {"enabled": False} for name in users}
    for name, server in call.servers.items():
        # Codex would merge two servers that have the same name.
        unique_name = f"{name}_of_role" if name in users else name
        servers[unique_name] = _server_settings(server, call.timeout)
    return servers


def _server_settings(server: McpServer, timeout: float) -> Json:
    settings: Json = {}
    if server.command:
        settings = {"command": server.command[0], "args": server.command[1:]}
    settings |= {
        "url": server.url,
        "bearer_token_env_var": server.token_env,
        "enabled_tools": server.allow,
        "default_tools_approval_mode": "approve",
        "required": True,
        "startup_timeout_sec": 60,
        "tool_timeout_sec": timeout,
    }
    return {key: value for key, value in settings.items() if value is not None}


def _toml(value: object) -> str:
    """Writes a value as inline TOML. Except for tables, our values look the same in JSON."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    pairs = [f"{_toml(key)}={_toml(item)}" for key, item in cast("Json", value).items()]
    return "{" + ",".join(pairs) + "}"
