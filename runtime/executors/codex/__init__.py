"""The adapter for OpenAI's Codex CLI. It runs `codex exec --json`, with the shell in Codex's own sandbox.

Start with `call`. `events.py` reads the output, and `schema.py` adapts the handoff's schema.
"""

import json
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from ....compiler.plan import Json, McpServer
from ...context.agent_call import AgentCall, Reply
from ...context.job_context import JobContext
from ...processes.probe import answer
from ...sandbox import private_files
from ...sandbox.access import existing, hidden_entry_by_entry
from ...sandbox.installs import of_program
from ...sandbox.rules import rules_for
from .. import health
from ..handoff import last_json_object
from .events import CodexTranscript, codex_home
from .schema import strict, without_filler

_FEATURES_OFF = ("multi_agent", "apps", "browser_use", "computer_use", "image_generation")
_SETTINGS = (
    'approval_policy="never"',
    "sandbox_workspace_write.exclude_slash_tmp=true",
    # A login shell would put the system's PATH ahead of the user's virtual environment.
    "allow_login_shell=false",
    'project_doc_fallback_filenames=["CLAUDE.md"]',
    # A role's `files` and `shell` grant neither web search nor these features.
    'web_search="disabled"',
    *(f"features.{name}=false" for name in _FEATURES_OFF),
)
_WITHOUT_SHELL = ("features.shell_tool=false", "features.view_image=false")


async def call(call: AgentCall) -> Reply:
    schema = strict(call.job.schema)
    launch = call.launch(*_argv(call, json.dumps(schema) if schema else None))
    # Codex's sandbox is always on, so its shell always needs caches that it may write.
    env = call.env | private_files.variables(call.context)
    env["TMPDIR"] = str(_shared_temp(call.context))
    reply = await CodexTranscript(call, replace(launch, env=env)).follow()
    if schema and (handoff := last_json_object(reply.text)):
        return replace(reply, text=json.dumps(without_filler(handoff, call.job.schema, call.job.schema)))
    return reply


def logged_in() -> bool | None:
    """Returns None if the user has configured another provider, because `login status` ignores those."""
    if _user_settings().get("model_provider", "openai") != "openai":
        return None
    status, text = answer(["codex", "login", "status"])
    if status == 0:
        return True
    return False if "Not logged in" in text else None


def sandbox_failure() -> str | None:
    status, text = answer(["codex", "sandbox", "/bin/sh", "-c", ":"])
    errors = [line for line in text.splitlines() if "bwrap" in line or "sandbox-exec" in line]
    return errors[-1] if status and errors else None


def _argv(call: AgentCall, schema: str | None) -> list[str]:
    # Without --ignore-rules, a command that the user's rules allow would run agents' code unsandboxed.
    argv = ["codex", "exec", "--json", "--skip-git-repo-check", "--ignore-rules", *_sandbox_options(call)]
    settings = list(_SETTINGS)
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


def _sandbox_options(call: AgentCall) -> list[str]:
    if not call.may("shell"):
        return ["--sandbox", "read-only"]
    # Even a read-only role gets a writable sandbox, because tests need a temporary folder.
    if not (call.context.workspace.sandbox and health.is_tested_version("codex")):
        folders = [f"--add-dir={path}" for path in _writable_folders(call.context)]
        return ["--sandbox", "workspace-write", *folders]
    profile = _toml(_permission_profile(call.context))
    return ["-c", 'default_permissions="teamwright"', "-c", f"permissions.teamwright={profile}"]


def _permission_profile(context: JobContext) -> Json:
    """Translates our sandbox rules to a profile, which also limits reads. An older Codex would ignore it."""
    users: Json = _user_settings().get("sandbox_workspace_write", {})
    roots = [Path(root) for root in users.get("writable_roots", ())]
    (codex_home() / "tmp").mkdir(parents=True, exist_ok=True)
    rules = rules_for(context, existing("write", _shared_temp(context), *roots))
    # Codex runs its own helpers in the sandbox.
    rules |= existing("read", *(codex_home() / name for name in ("tmp", "packages", "shell_snapshots")))
    rules |= existing("read", *of_program(Path(shutil.which("codex") or "codex")))
    # The contents of these folders change during a job, so they cannot be hidden entry by entry.
    rules |= existing("read", context.home, *context.hidden)
    paths = {":root": "read"}
    for path, access in hidden_entry_by_entry(rules).items():
        paths[str(path)] = "deny" if access == "none" else access
    return {"filesystem": paths, "network": {"enabled": users.get("network_access", False)}}


def _shared_temp(context: JobContext) -> Path:
    """Returns the one $TMPDIR that the Codex jobs of a run share.

    For each command, Codex puts mount points in every folder that it may write, and then removes them.
    It records in $TMPDIR which are in use, so jobs that share a cache must share that folder too.
    """
    folder = context.temp.with_name("codex")
    folder.mkdir(exist_ok=True)
    return folder


def _writable_folders(context: JobContext) -> Iterator[Path]:
    """`--add-dir` opens a whole folder, so this skips any that contains the user's files or the journal."""
    protected = (context.user_root.resolve(), context.home.resolve())
    for path, access in rules_for(context).items():
        if access == "write" and path.is_dir() and not any(inner.is_relative_to(path) for inner in protected):
            yield path


def _mcp_servers(call: AgentCall) -> Json:
    """Returns settings that turn the user's MCP servers off and add the role's."""
    users: Json = _user_settings().get("mcp_servers", {})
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


def _user_settings() -> Json:
    try:
        return tomllib.loads((codex_home() / "config.toml").read_text("utf-8"))
    except (OSError, ValueError):  # Codex itself reports a broken file.
        return {}
