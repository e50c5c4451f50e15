"""Reads the user's settings for Codex."""

import os
import tomllib
from pathlib import Path

from ....compiler.plan import Json
from ..cli_secrets import BEDROCK


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def user_settings() -> Json:
    return _read(codex_home() / "config.toml")


def own_secrets() -> list[str]:
    """Returns the names, or patterns, of the variables with which Codex logs in to the chosen provider."""
    names = ["CODEX_*"]
    # An administrator can choose or define the provider too.
    layers = [
        _read(Path("/etc/codex/config.toml")),
        user_settings(),
        _read(Path("/etc/codex/managed_config.toml")),
    ]
    chosen = "openai"
    for layer in layers:
        chosen = layer.get("model_provider", chosen)
    if "bedrock" in chosen:
        names.extend(BEDROCK)
    for layer in layers:
        provider: Json = layer.get("model_providers", {}).get(chosen, {})
        names.extend(provider.get("env_http_headers", {}).values())
        if "env_key" in provider:
            names.append(provider["env_key"])
    return names


def _read(path: Path) -> Json:
    try:
        return tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError):  # Codex itself reports a broken file.
        return {}
