"""Builds a home folder for one call of Gemini CLI: the user's login and settings, merged with ours.

Gemini CLI reads a turn limit and MCP servers only from its settings file, and we must not write the user's.
A separate home also keeps anything that one agent leaves there from reaching a later call.
"""

import json
import os
from pathlib import Path

from ....compiler.plan import Json
from ...sandbox.access import Rules, existing
from .. import jsonc
from ..cli_secrets import VERTEX, variables_named_in

KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
"""Gemini CLI also takes these from the user's `.env` file."""
_LOGIN = (".gemini/oauth_creds.json", ".gemini/google_accounts.json", ".gemini/gemini-credentials.json")
_SHARED = (".env", *_LOGIN, ".gemini/.env", ".gemini/GEMINI.md", ".gemini/installation_id")
"""The files in the user's home that the new home links to."""


def home_variables(home: Path) -> dict[str, str]:
    return {
        "GEMINI_CLI_HOME": str(home),
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GEMINI_SANDBOX": "false",
        "NO_BROWSER": "true",
    }


def own_variables() -> list[str]:
    """Returns the names and patterns of the secrets that Gemini CLI needs."""
    names = [*KEYS, "GEMINI_CLI_*", "GOOGLE_CLOUD_ACCESS_TOKEN", *VERTEX]
    return names + variables_named_in(json.dumps(user_settings()))


def user_settings() -> Json:
    """Leaves out the MCP servers. Raises ValueError, which names the file, if the settings are not valid."""
    path = _user_home() / ".gemini/settings.json"
    try:
        settings = jsonc.read(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise ValueError(f"{path} cannot be read: {error}.") from None
    return {key: value for key, value in settings.items() if not key.startswith("mcp")}


def prepare_home(home: Path, settings: Json, policy: str) -> None:
    (home / ".gemini/policies").mkdir(parents=True)
    (home / ".gemini/policies/role.toml").write_text(policy)
    (home / ".gemini/settings.json").write_text(json.dumps(jsonc.merged(user_settings(), settings)))
    for name in _SHARED:
        if (_user_home() / name).is_file():
            (home / name).symlink_to(_user_home() / name)


def sandbox_rules() -> Rules:
    """Lets Gemini CLI read the user's shared files, and write its login files so that it can renew them."""
    home = _user_home()
    readable = [home / ".gemini", *(home / name for name in _SHARED)]
    if "GOOGLE_GENAI_USE_VERTEXAI" in os.environ or "vertex-ai" in json.dumps(user_settings()):
        readable.append(Path.home() / ".config/gcloud")  # Vertex AI uses Google Cloud's login.
    writable = [home / name for name in _LOGIN]
    return existing("read", *readable) | existing("write", *writable)


def _user_home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
