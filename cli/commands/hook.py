"""`orchestrate hook`: answers the hooks of the Claude Code plugin."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

import click

_ALLOW = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "permissionDecisionReason": "It only reads, inside the project, and no secret file.",
    }
}


@click.group()
def hook() -> None:
    """Answer Claude Code's hooks. The plugin calls this."""


@hook.command("pre-tool-use")
def pre_tool_use() -> None:
    """Allow a shell command that only reads the project.

    Takes Claude Code's event on stdin. On any doubt it prints nothing. It never denies, and exits 0.
    """
    # On any error the hook prints nothing, so Claude Code applies its usual permission rules.
    with suppress(Exception):
        _require_safe(json.load(sys.stdin.buffer))
        print(json.dumps(_ALLOW), flush=True)


def _require_safe(event: Any) -> None:
    from ..hook.errors import require
    from ..hook.read_only import require_read_only
    from ..hook.working_directory import WorkingDirectory

    require("ORCHESTRATE_RUN" not in os.environ, "a run's agent has the permissions of its role")
    require(event["hook_event_name"] == "PreToolUse" and event["tool_name"] == "Bash", "no shell command")
    require(not event["tool_input"].get("dangerouslyDisableSandbox"), "it asks to leave the sandbox")
    cwd = WorkingDirectory.of(event["cwd"], os.environ.get("CLAUDE_PROJECT_DIR"))
    require_read_only(event["tool_input"]["command"], cwd)
