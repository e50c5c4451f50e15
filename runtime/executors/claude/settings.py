"""Reads the user's settings for Claude Code."""

import os
from collections.abc import Mapping
from pathlib import Path

from ...ecosystems.toolkit.user_files import text_of
from ..cli_secrets import BEDROCK, VERTEX, variables_named_in

_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": BEDROCK,
    "CLAUDE_CODE_USE_MANTLE": BEDROCK,
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": BEDROCK,
    "CLAUDE_CODE_USE_VERTEX": VERTEX,
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_*",),
}
"""The variable that chooses each cloud, and the secrets with which Claude Code logs in to it."""


def own_secrets(env: Mapping[str, str]) -> list[str]:
    """Returns the names, or patterns, of the variables that its provider needs or its settings name."""
    settings = _settings_text()
    names = ["ANTHROPIC_*", "CLAUDE_*", *variables_named_in(settings)]
    for switch, secrets in _CLOUDS.items():
        if env.get(switch, "0") not in ("", "0", "false") or f'"{switch}"' in settings:
            names.extend(secrets)
    return names


def lists_domains() -> bool:
    """Whether the user has chosen the hosts that its shell may reach."""
    return '"allowedDomains"' in _settings_text()


def _settings_text() -> str:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    files = [home / "settings.json", *(Path(folder, "managed-settings.json") for folder in _MANAGED_FOLDERS)]
    return "\n".join(text_of(file) for file in files)
