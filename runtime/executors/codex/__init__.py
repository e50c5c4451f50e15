"""OpenAI's Codex CLI, through `codex exec --json`, in Codex's own sandbox."""

import json
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path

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
    # None of these is among a role's `files` and `shell`.
    'web_search="disabled"',
    *(f"features.{name}=false" for name in _FEATURES_OFF),
)
_WITHOUT_SHELL = ("features.shell_tool=false", "features.view_image=false")


async def call(call: AgentCall) -> Reply:
    schema = strict(call.job.schema)
    launch = call.launch(*_argv(call, json.dumps(schema) if schema else None))
    # Its sandbox is always on, so its shell always needs caches that it may write.
    env = call.env | private_files.variables(call.context)
    env["TMPDIR"] = str(_shared_temp(call.context))
    reply = await CodexTranscript(call, replace(launch, env=env)).follow()
    if schema and (handoff := last_json_object(reply.text)):
        return replace(reply, text=json.dumps(without_filler(handoff, call.job.schema, call.job.schema)))
    return reply


def logged_in() -> bool | None:
    """`login status` knows nothing of a provider that the user has configured."""
    if _users_settings().get("model_provider", "openai") != "openai":
        return None
    status, text = answer(["codex", "login", "status"])
    return True if status == 0 else False if "Not logged in" in text else None


def sandbox_failure() -> str | None:
    status, text = answer(["codex", "sandbox", "/bin/sh", "-c", ":"])
    faults = [line for line in text.splitlines() if "bwrap" in line or "sandbox-exec" in line]
    return faults[-1] if status and faults else None


def _argv(call: AgentCall, schema: str | None) -> list[str]:
    narrower = () if call.may("shell") else _WITHOUT_SHELL
    # A rule that allows a command lets it out of the sandbox, where it would run what agents wrote.
    argv = ["codex", "exec", "--json", "--skip-git-repo-check", "--ignore-rules", *_sandbox(call)]
    argv += [word for setting in (*_SETTINGS, *narrower, *_servers(call)) for word in ("-c", setting)]
    if call.model:
        argv.append(f"--model={call.model}")
    if schema:
        argv.append(f"--output-schema={call.file('strict-schema.json', schema)}")
    return [*argv, *(("resume", call.session) if call.session else ()), "-"]


def _sandbox(call: AgentCall) -> list[str]:
    if not call.may("shell"):
        return ["--sandbox", "read-only"]
    # A reader may write too: with no temporary folder it could run no test.
    if not (call.context.workspace.sandbox and health.is_known("codex")):
        return ["--sandbox", "workspace-write", *(f"--add-dir={path}" for path in _writable(call.context))]
    return [
        "-c",
        'default_permissions="teamwright"',
        "-c",
        f"permissions.teamwright={_profile(call.context)}",
    ]


def _profile(context: JobContext) -> str:
    """Our rules as a permission profile, which limits reads as well. An older Codex would ignore it."""
    users: Json = _users_settings().get("sandbox_workspace_write", {})
    roots = [Path(root) for root in users.get("writable_roots", ())]
    (codex_home() / "tmp").mkdir(parents=True, exist_ok=True)
    rules = rules_for(context, existing("write", _shared_temp(context), *roots))
    # Codex runs its own helpers in the sandbox.
    rules |= existing("read", *(codex_home() / name for name in ("tmp", "packages", "shell_snapshots")))
    rules |= existing("read", *of_program(Path(shutil.which("codex") or "codex")))
    # What these hold comes and goes, so it cannot be listed entry by entry.
    rules |= existing("read", context.home, *context.hidden)
    paths = {":root": "read"}
    for path, access in hidden_entry_by_entry(rules).items():
        paths[str(path)] = "deny" if access == "none" else access
    filesystem = ",".join(f"{_toml(path)}={_toml(access)}" for path, access in paths.items())
    return f"{{filesystem={{{filesystem}}},network={{enabled={_toml(users.get('network_access', False))}}}}}"


def _shared_temp(context: JobContext) -> Path:
    """For each command, Codex puts mount points in every folder that it may write, and then removes them.

    It notes in $TMPDIR which are in use, so jobs that share a cache must share that folder too.
    """
    folder = context.temp.with_name("codex")
    folder.mkdir(exist_ok=True)
    return folder


def _writable(context: JobContext) -> Iterator[Path]:
    """Codex opens a folder whole, so one that holds the user's files or the journal stays shut."""
    shut = (context.user_root.resolve(), context.home.resolve())
    for path, access in rules_for(context).items():
        if access == "write" and path.is_dir() and not any(own.is_relative_to(path) for own in shut):
            yield path


def _servers(call: AgentCall) -> Iterator[str]:
    """The role's servers in place of the user's. Codex would merge two of one name."""
    users: Json = _users_settings().get("mcp_servers", {})
    tables = dict.fromkeys(users, "enabled=false")
    for name, server in call.servers.items():
        keys = _server(server, call.timeout).items()
        table = ",".join(f"{key}={_toml(value)}" for key, value in keys if value is not None)
        tables[f"{name}_of_role" if name in users else name] = table
    if tables:
        yield "mcp_servers={" + ",".join(f"{_toml(name)}={{{it}}}" for name, it in tables.items()) + "}"


def _server(server: McpServer, timeout: float) -> Json:
    start = {"command": server.command[0], "args": server.command[1:]} if server.command else {}
    return start | {
        "url": server.url,
        "bearer_token_env_var": server.token_env,
        "enabled_tools": server.allow,
        "default_tools_approval_mode": "approve",
        "required": True,
        "startup_timeout_sec": 60,
        "tool_timeout_sec": timeout,
    }


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _users_settings() -> Json:
    try:
        return tomllib.loads((codex_home() / "config.toml").read_text("utf-8"))
    except (OSError, ValueError):  # Codex says what is wrong with it.
        return {}
